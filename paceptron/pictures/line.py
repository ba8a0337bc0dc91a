"""Finds the line of digits that a digit stands in."""

import math

import numpy as np
from PIL import Image

from paceptron.arrays import Mask
from paceptron.pictures.grouping import LEAST_HEIGHT
from paceptron.pictures.ink import Ink
from paceptron.pictures.marks import Mark

MAX_SPACE = 2.5  # between neighbours, in heights
MAX_SLOPE = 1.1
LEVEL = 12  # degrees of slope that do a digit's reading no harm


def is_peer(mark: Mark, digit: Mark, ink: Ink) -> bool:
    """Whether a mark was written as the digit was: about as tall and as dark, and with such a pen."""
    depth = ink.depth[mark.mask].mean() / ink.depth[digit.mask].mean()
    height = mark.height / digit.height
    if height < LEAST_HEIGHT or depth < 0.5 or mark.height < 2.5 * mark.pen or mark.pen > 3 * digit.pen:
        return False
    # A wide mark with many strokes may be close print, which a closer look will part.
    if mark.width > mark.height * max(mark.length, 1.5) and mark.length < 1.6:
        return False
    runs_out = mark.top <= 1 or mark.bottom >= len(mark.mask) - 1
    if not (mark.is_margin() or (runs_out and mark.length < 1.3)):
        return True
    # A 1 at the edge ends about where the digit does. A line of a form runs on, out of the picture.
    overhang = max(digit.top - mark.top, mark.bottom - digit.bottom) / digit.height
    return bool(overhang < (0.15 if runs_out else 0.5) and depth > 0.6 and mark.pen > 0.6 * digit.pen)


def line_through(digit: Mark, peers: list[Mark]) -> list[Mark]:
    """The digit and its neighbours, and theirs, from left to right."""
    line, rest = [digit], list(peers)
    for direction in (1, -1):
        while following := [mark for mark in rest if _follows(line[-1], mark, direction)]:
            # A mark straight ahead comes before a nearer one in the line below.
            line.append(min(following, key=lambda mark: np.abs(mark.middle - line[-1].middle) @ (1, 2)))
            rest.remove(line[-1])
        line.reverse()
    return line


def _follows(last: Mark, mark: Mark, direction: int) -> bool:
    across, down = mark.middle - last.middle
    height = max(last.height, mark.height)
    space = abs(across) - (last.width + mark.width) / 2
    in_line = abs(down) < max(0.5 * height, min(MAX_SLOPE * abs(across), 1.2 * height))
    return bool(across * direction > 0 and space < MAX_SPACE * height and in_line)


def slope_of(line: list[Mark]) -> float:
    """How many degrees a line falls, if its digits are to be turned back. Two digits show too little."""
    across, down = line[-1].middle - line[0].middle
    degrees = math.degrees(math.atan2(down, across))
    return degrees if len(line) > 2 and abs(degrees) > LEVEL else 0


def turned(mask: Mask, degrees: float) -> Mask:
    """A mask turned anticlockwise."""
    if not degrees:
        return mask
    # Doubled first, so that sampling cannot miss a thin stroke.
    doubled = Image.fromarray(mask.repeat(2, axis=0).repeat(2, axis=1))
    return np.asarray(doubled.rotate(degrees, expand=True))
