"""Connected marks of ink, and how much each looks like a digit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.pictures.ink import Ink
from paceptron.pictures.morphology import bounds, dilated, eroded, labelled, outline, thickness

MAX_MARKS = 24
MAX_LENGTH = 5
RIM_POINTS = 300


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
        """Of all its strokes, in sizes: 1 for a plain 1, and about 3 for an 8."""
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
    # A box or a ring that was drawn around a digit.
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
