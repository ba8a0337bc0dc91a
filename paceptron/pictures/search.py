"""A survey of the whole picture, for the mark that is most like a digit and for others like it."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product

import numpy as np
from PIL import Image

from paceptron.arrays import Mask
from paceptron.pictures.grouping import grouped
from paceptron.pictures.ink import Ink, find_ink, plain_ink, view
from paceptron.pictures.line import is_peer
from paceptron.pictures.marks import MAX_MARKS, Mark, find_marks, likeness
from paceptron.pictures.morphology import Levels, blurred, dilated

# Sides of a square with as many pixels as the survey has.
SURVEY_SIDES = (96, 400)
DRAWING_SIDES = (84, 224)
MAX_LINE_MARKS = 100
# For a pen, a marker and a tight crop: half the widest stroke as a share of the shorter side, and `tight`.
LOOKS = ((0.04, False), (0.22, False), (0.4, True))
LEVELS = (0.45, 0.2, 0.08)  # shares of the darkest ink, which may be a blot beside a faint digit


@dataclass(frozen=True, eq=False)
class Sighting:
    digit: Mark
    marks: list[Mark]  # all that were seen with it
    ink: Ink
    light: bool
    tight: bool
    score: float
    plain: bool = False  # a drawing, whose ink is not in doubt

    @cached_property
    def company(self) -> list[Mark]:
        """The digit with its loose strokes, then the other marks that seem to be digits."""
        marks = self.marks
        if len(marks) == MAX_MARKS:
            strokes = self.ink.depth > self.ink.depth[self.digit.mask].min() - 0.01
            found = find_marks(strokes, self.ink, MAX_LINE_MARKS)
            marks = [mark for mark in found if not self.digit.mask[mark.mask].any()]
        digit, *others = grouped(self.digit, marks)
        return [digit, *(mark for mark in others if is_peer(mark, digit, self.ink))]

    @cached_property
    def writing(self) -> Mask:
        """The ink of all the company."""
        return reduce(operator.or_, (mark.mask for mark in self.company))


def glance(image: Image.Image) -> Sighting | None:
    """The digit in a drawing on a flat background, which needs no search. None for any other picture."""
    plain = plain_ink(overview(image, DRAWING_SIDES))
    if plain is None:
        return None
    ink, light = plain
    marks = find_marks(ink.depth > np.maximum(0.45 * dilated(ink.depth, 3), 0.25 * ink.depth.max()), ink)
    if not marks or any(_may_be_sheet(mark) for mark in marks[:3]):
        return None
    digit = max(marks[:6], key=lambda mark: likeness(mark, ink)) if len(marks) > 1 else marks[0]
    if digit.is_margin():  # it may be a dark line beside a faint digit
        return None
    return Sighting(digit, marks, ink, light, tight=True, score=math.inf, plain=True)


def _may_be_sheet(mark: Mark) -> bool:
    solid = mark.patch.mean() > 0.7 and mark.width > mark.height / 2
    return mark.size > 16 and bool(solid or mark.holds_square(0.33))


def survey(image: Image.Image) -> Sighting | None:
    """The mark most like a digit, among dark and light ink, fine and broad pens, and strong and faint strokes."""
    grey = blurred(overview(image, SURVEY_SIDES), 1)
    return max(_sightings(grey), key=lambda seen: seen.score, default=None)


def overview(image: Image.Image, sides: tuple[int, int]) -> Levels:
    side = math.sqrt(image.width * image.height)
    scale = min(max(side, sides[0]), sides[1]) / side
    return view(image, (0, 0, *image.size), min(scale, 4 * sides[1] / max(image.size)))


def _sightings(grey: Levels) -> Iterator[Sighting]:
    for light, (radius, tight) in product((False, True), LOOKS):
        ink = find_ink(grey, light, radius * min(grey.shape), tight)
        peak = float(ink.depth.max())
        if peak < 1.5 * ink.grain:
            continue
        for level in sorted({max(peak * share, ink.grain) for share in LEVELS[: 1 if tight else None]}):
            marks = find_marks(ink.depth > level, ink)
            # The holes of a spiral binding must not crowd out a fainter digit.
            taller = [mark for mark in marks[6:] if mark.height > 2 * marks[5].size]
            for mark in marks[:6] + taller[:2]:
                if odds := _odds(mark, light, tight):
                    if mark.pen > 1.4 * radius * min(grey.shape):  # its broader parts were taken for paper
                        odds /= 2
                    yield Sighting(mark, marks, ink, light, tight, odds * likeness(mark, ink))


def _odds(mark: Mark, light: bool, tight: bool) -> float:
    """Dark ink is commoner than light, and what reaches the edge is seldom the digit, unless it fills the picture."""
    odds, edges = 0.6 if light else 1, mark.edges_reached(0.04)
    if not tight:
        # A whole digit near the edges must beat its own darkest piece, which is clear of them.
        winding = 2.2 < mark.length < 4 and mark.height > 0.7 * len(mark.mask) and not mark.is_margin()
        return odds * (0.8 if winding else 0.5) ** edges
    # Ruled lines reach every edge too, but they are fine, and a shadow is one straight band.
    bold = edges == 4 and mark.pen > mark.size / 20 and mark.length > 1.5
    return odds * (1.2 if bold else 0.5) * mark.width * mark.height / mark.mask.size if edges >= 2 else 0
