"""Which marks make up one digit, such as a 5 and its loose bar, and which are neighbours."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from paceptron.pictures.marks import Mark

REACH = 0.2  # the widest gap between a digit's strokes, as a share of its size
LEAST_HEIGHT = 0.45  # of a digit, as a share of its neighbour's


def grouped(main: Mark, marks: list[Mark]) -> list[Mark]:
    """`main`, then the other marks of about its height, each with its loose strokes but without specks or signs.

    The narrowest gaps are closed first, so a stroke between two digits goes to the nearer one.
    """
    others = [mark for mark in marks if mark is not main]
    digits = [main, *(mark for mark in others if mark.height > LEAST_HEIGHT * main.height)]
    small = [mark for mark in others if mark not in digits]
    gap_to_close = cache(_gap_to_close)
    while True:
        joins = [
            (gap, place, part)
            for place, digit in enumerate(digits)
            for part in digits[place + 1 :] + small
            if (gap := gap_to_close(digit, part)) is not None
        ]
        if not joins:
            # A bold comma is half as tall as a digit.
            return [digits[0], *(one for one in digits[1:] if not any(is_sign_of(by, one) for by in digits))]
        _, place, part = min(joins, key=lambda join: join[0])
        digits[place] = Mark.of(digits[place].mask | part.mask)
        (small if part in small else digits).remove(part)


def _gap_to_close(digit: Mark, part: Mark) -> int | None:
    """How far a mark is from a digit, if it is one of that digit's strokes."""
    reach = max(REACH * digit.size, min(4 * digit.pen, min(digit.mask.shape) / 16))
    if part.size <= max(0.15 * digit.size, 2.5 * part.pen):
        reach /= 3
    if min(_shared_width(digit, part), _shared_height(digit, part)) < -reach:
        return None
    gaps = np.abs(digit.rim[:, :, None] - part.rim[:, None]).max(axis=0).min(axis=1)
    if gaps.min() > reach + 0.5 or _is_line_beside(digit, part) or is_sign_of(digit, part):
        return None
    if _are_neighbours(digit, part) and not _close_a_loop(digit, part, gaps):
        return None
    return int(gaps.min())


def is_sign_of(digit: Mark, mark: Mark) -> bool:
    """Whether a small mark stands beside a digit where a minus, a point or a comma would."""
    height = digit.height
    if mark.height > 0.55 * height or not 0.06 * height < mark.size < height or mark.pen > 2 * digit.pen:
        return False
    if not -0.8 * height < _shared_width(digit, mark) < mark.width / 2 + 1:
        return False
    top, bottom = (mark.top - digit.top) / height, (mark.bottom - digit.top) / height
    flat = mark.width > 1.4 * mark.height
    if bottom < 0.8:
        return flat and top > 0.3 and mark.right <= digit.left + 1
    return 0.65 < top < 1.05 and bottom > 0.9 and not (flat and mark.width > 2.5 * mark.pen + 2)


def _close_a_loop(digit: Mark, part: Mark, gaps: NDArray[np.int16]) -> bool:
    """Whether two marks all but meet in two places, as the halves of a broken 0 do."""
    height = digit.height + part.height - _shared_height(digit, part)
    width = digit.width + part.width - _shared_width(digit, part)
    rows = digit.rim[0, gaps < 0.08 * height]
    return bool(width < 0.9 * height and np.diff(rows).max(initial=0) > 0.3 * height)


def _shared_width(one: Mark, other: Mark) -> int:
    return min(one.right, other.right) - max(one.left, other.left)


def _shared_height(one: Mark, other: Mark) -> int:
    return min(one.bottom, other.bottom) - max(one.top, other.top)


def _are_neighbours(one: Mark, other: Mark) -> bool:
    """Whether two marks stand side by side, as two digits do."""
    short, tall = sorted((one, other), key=lambda mark: mark.height)
    if short.height < LEAST_HEIGHT * tall.height:
        return False
    overlap = _shared_width(one, other) / min(one.width, other.width)
    if _shared_height(one, other) < 0.6 * short.height:  # on a slope, or else the halves of a broken digit
        return overlap < 0.25 and min(one.length, other.length) > 1.8
    if short.height > 0.8 * tall.height:  # even if they overlap, as slanted digits do
        return True
    # The arm of a 4, the head of a 9 and the flag of a 1 hang to the left of a plain stem.
    if short.left < tall.left and tall.length < 1.6 and short.bottom < tall.bottom - 0.2 * tall.height:
        return False
    return overlap < 0.5 and short.width < 1.5 * short.height


def _is_line_beside(digit: Mark, part: Mark) -> bool:
    """Whether a mark is an underline, or what is left of a form's cell."""
    if part.width > 1.3 * (max(part.bottom, digit.bottom) - min(part.top, digit.top)):
        return True
    # In a tight crop the bar of a 5 lies in the margin too.
    is_bar = part.height < part.width < 0.8 * digit.size
    is_tight = digit.edges_reached(0.02) > 1 or (
        is_bar and digit.edges_reached(0.1) > 3 * part.edges_reached(0.01)
    )
    return part.is_margin() and not digit.is_margin() and not is_tight
