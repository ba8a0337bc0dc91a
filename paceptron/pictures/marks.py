"""Connected marks of ink: how much each looks like a digit, which make up one digit, and which stand in a line."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from paceptron.arrays import Floats, Indices, Mask
from paceptron.pictures.ink import Ink
from paceptron.pictures.morphology import bounds, dilated, eroded, labelled, outline, thickness

MAX_MARKS = 24
MAX_LENGTH = 5
RIM_POINTS = 300

REACH = 0.2  # the widest gap between a digit's strokes, as a share of its size
LEAST_HEIGHT = 0.45  # of a digit, as a share of its neighbour's

MAX_SPACE = 2.5  # between neighbours, in heights
MAX_SLOPE = 1.1
LEVEL = 12  # degrees of slope that do a digit's reading no harm


@dataclass(frozen=True, eq=False)
class Mark:
    mask: Mask  # of the whole view
    left: int
    top: int
    right: int
    bottom: int
    pen: float  # the width of its strokes

    @classmethod
    def of(cls, mask: Mask) -> "Mark":
        left, top, right, bottom = bounds(mask)
        return cls(mask, left, top, right, bottom, thickness(mask[top:bottom, left:right]))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def size(self) -> int:
        return max(self.width, self.height)

    @property
    def middle(self) -> Floats:
        return np.array([(self.left + self.right) / 2, (self.top + self.bottom) / 2])

    @cached_property
    def patch(self) -> Mask:
        """The mask within its box, with a pixel of paper all round."""
        return np.pad(self.mask[self.top : self.bottom, self.left : self.right], 1)

    @cached_property
    def rim(self) -> NDArray[np.int16]:
        """(2, n_points): the rows and columns of points spread over its outline."""
        points = np.argwhere(outline(self.patch)) + np.array([self.top - 1, self.left - 1])
        return np.ascontiguousarray(points[:: 1 + len(points) // RIM_POINTS].T, dtype=np.int16)

    @cached_property
    def length(self) -> float:
        """The length of all its strokes over its size: 1 for a plain 1, and about 3 for an 8."""
        return float(np.count_nonzero(self.mask) / self.pen / self.size)

    def edges_reached(self, within: float) -> int:
        """How many of the view's four edges the mark comes near, `within` being a share of the view."""
        rows, columns = self.mask.shape
        gaps = self.left / columns, self.top / rows, 1 - self.right / columns, 1 - self.bottom / rows
        return sum(gap <= within for gap in gaps)

    def is_margin(self) -> bool:
        """Whether it keeps to the rim of the view, as a line, a frame or the edge of a page does."""
        rows, columns = self.mask.shape
        rim = min(rows, columns) // 7
        inner = self.mask[rim : rows - rim, rim : columns - rim]
        return bool(np.count_nonzero(inner) < 0.05 * np.count_nonzero(self.mask))

    def is_rule(self) -> bool:
        return self.size > 6 * min(self.width, self.height) and self.is_margin()

    def holds_square(self, share: float) -> bool:
        """Whether it has a solid part as broad as this share of its size."""
        return bool(eroded(self.patch, int(share * self.size / 2)).any())

    def encloses(self, other: "Mark") -> bool:
        sideways = self.left < other.left and other.right < self.right
        return sideways and self.top < other.top and other.bottom < self.bottom


def find_marks(mask: Mask, ink: Ink, most: int = MAX_MARKS) -> list[Mark]:
    """The marks with most ink. Hairline breaks, as in a pencil stroke, do not part a mark."""
    labels: Indices = labelled(dilated(mask, 1))[mask]
    if len(labels) and labels.max() == 1:
        return [Mark.of(mask)]
    weights = np.bincount(labels, ink.sharpness[mask] * ink.depth[mask])
    marks = []
    for label in np.argsort(-weights)[:most]:
        if weights[label] > weights.max() / 400:
            own = np.zeros_like(mask)
            own[mask] = labels == label
            marks.append(Mark.of(own))
    # A box or a ring that was drawn around a digit is left out.
    return [
        mark
        for mark in marks
        if not any(mark.encloses(o) and o.height > max(0.4 * mark.height, 4 * o.pen) for o in marks)
    ]


def _area(mark: Mark) -> tuple[slice, slice]:
    """A mark's box, with some paper all round."""
    margin = mark.size // 3 + 2
    return np.s_[
        max(mark.top - margin, 0) : mark.bottom + margin, max(mark.left - margin, 0) : mark.right + margin
    ]


def distinctness(mark: Mark, ink: Ink) -> float:
    """The share of the paper around a mark that has another shade. The inside of a 0 has the paper's own."""
    area = _area(mark)
    mask, grey = mark.mask[area], ink.grey[area]
    around = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    depth = ink.depth[area][mask]
    core = depth >= depth.mean() - 0.01
    return float(np.mean(np.abs(around - grey[mask][core].mean()) > 0.35 * depth[core].mean()))


def likeness(mark: Mark, ink: Ink) -> float:
    """How much a mark looks like the digit that was meant: sharp, large, upright, central, made of strokes."""
    rows, columns = mark.mask.shape
    area = _area(mark)
    mask = mark.mask[area]
    rim = outline(mask)
    sharpness = ink.sharpness[area][rim].mean() if rim.any() else 0
    off_centre = np.hypot((mark.left + mark.right) / columns - 1, (mark.top + mark.bottom) / rows - 1)
    return float(
        sharpness
        * distinctness(mark, ink) ** 1.5
        * mark.height**0.75
        * min(1.5 * mark.height / mark.width, 1)
        * min(mark.size / mark.pen / 6, 1) ** 2
        * (0.6 if eroded(mask, mark.size // 9 + 1).any() else 1)
        * np.exp(-1.2 * off_centre**2)
        * min(MAX_LENGTH / mark.length, 1) ** 2
        * (0.2 if mark.is_margin() else 1)
    )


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
    """The degrees by which a line falls, or 0 if that is too little to undo, or it has too few digits to tell."""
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
