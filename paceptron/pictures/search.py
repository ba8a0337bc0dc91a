"""Finding the digits: a survey of the picture, a close look at each mark, and the search for a sheet to survey."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product

import numpy as np
from PIL import Image

from paceptron.arrays import Floats, Mask
from paceptron.pictures.ink import Box, Ink, find_ink, plain_ink, view
from paceptron.pictures.marks import MAX_MARKS, Mark, find_marks, grouped, is_peer, likeness
from paceptron.pictures.morphology import Levels, blurred, dilated, eroded, labelled, outline, surroundings

# Sides of a square with as many pixels as the survey has.
SURVEY_SIDES = (96, 400)
DRAWING_SIDES = (84, 224)
MAX_LINE_MARKS = 100
# For a pen, a marker and a tight crop: half the widest stroke as a share of the shorter side, and `tight`.
LOOKS = ((0.04, False), (0.22, False), (0.4, True))
LEVELS = (0.45, 0.2, 0.08)  # shares of the darkest ink, which may be a blot beside a faint digit

CLOSE_SIZE = 128  # of a digit in the close look
SMALL_PRINT = 32  # pixels of height below which blur may join digits


@dataclass(frozen=True, eq=False)
class Sighting:
    """A mark that may be a digit, with the ink and the settings under which it was found."""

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
    """The whole picture, scaled to have as many pixels as a square whose side is within `sides`."""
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
    """A weight for how likely a mark is to be the digit, from its shade and its place.

    Dark ink is commoner than light, and what reaches the edge is seldom the digit, unless it fills the picture.
    """
    odds, edges = 0.6 if light else 1, mark.edges_reached(0.04)
    if not tight:
        # A whole digit near the edges must beat its own darkest piece, which is clear of them.
        winding = 2.2 < mark.length < 4 and mark.height > 0.7 * len(mark.mask) and not mark.is_margin()
        return odds * (0.8 if winding else 0.5) ** edges
    # Ruled lines reach every edge too, but they are fine, and a shadow is one straight band.
    bold = edges == 4 and mark.pen > mark.size / 20 and mark.length > 1.5
    return odds * (1.2 if bold else 0.5) * mark.width * mark.height / mark.mask.size if edges >= 2 else 0


def close_look(image: Image.Image, seen: Sighting, rough: Mark) -> list[tuple[Mark, Box]]:
    """The digits in `rough` from left to right, each with the part of the image that its mask covers.

    The paper is judged just beside their strokes.
    """
    rows, columns = rough.mask.shape
    size = max(rough.height, rough.width / 4)
    box = (
        max(rough.left - size / 2, 0),
        max(rough.top - size / 2, 0),
        min(rough.right + size / 2, columns),
        min(rough.bottom + size / 2, rows),
    )
    across, down = image.width / columns, image.height / rows
    zoom = CLOSE_SIZE / size
    part = box[0] * across, box[1] * down, box[2] * across, box[3] * down
    grey = view(image, part, zoom / across)
    as_seen: list[tuple[Mark, Box]] = [(rough, (0, 0, *image.size))]

    def zoomed(mask: Mask) -> Mask:
        return np.asarray(Image.fromarray(mask).resize(grey.shape[::-1], box=box))

    known = zoomed(dilated(rough.mask, 1))
    if not known.any():
        return as_seen
    taken = zoomed(seen.writing & ~rough.mask)
    pen = rough.pen * zoom
    ink = find_ink(blurred(grey, 1 + min(int(pen / 4), 3)), seen.light, 1.5 * pen + 4, seen.tight)
    usual = float(np.quantile(ink.depth[known], 0.85))
    # Half as dark as the nearest stroke is that stroke's edge, however hard the pen was pressed there.
    edge = 0.5 * dilated(ink.depth, round(pen / 2) + 1)
    faintest = np.maximum(np.where(dilated(known, 6), 0.22, 0.35) * usual, min(ink.grain, usual / 2))
    strokes = ink.depth > np.maximum(edge, faintest)
    if taken.any():
        strokes &= known | ~dilated(taken, round(pen) + 2)
    marks = [
        mark
        for mark in find_marks(strokes, ink)
        if (mark.mask & known).any() or ink.depth[mark.mask].max() > 0.7 * usual
    ]
    if not marks:
        return as_seen
    main, *others = grouped(max(marks, key=lambda mark: np.count_nonzero(mark.mask & known)), marks)
    digits = [main, *(mark for mark in others if known[mark.mask].mean() > 0.5 and is_peer(mark, main, ink))]
    if len(digits) == 1 and main.size < 0.6 * rough.size * zoom:
        return as_seen
    if rough.height * down < SMALL_PRINT:
        digits = [piece for mark in digits for piece in _parted(mark, ink)]
    return [(mark, part) for mark in sorted(digits, key=lambda mark: mark.middle[0])]


def _parted(mark: Mark, ink: Ink) -> list[Mark]:
    """The digits of a wide mark, if only blur joins them: a join is then fainter than their strokes."""
    if mark.width < 0.95 * mark.height:
        return [mark]
    for level in np.quantile(ink.depth[mark.mask], [0.1, 0.2, 0.3, 0.4, 0.5]):
        cores = find_marks(mark.mask & (ink.depth > level), ink)
        tall = [core for core in cores if core.height > 0.8 * mark.height and core.width > 0.35 * mark.height]
        if len(tall) > 1:
            pieces = _shared_out(mark, tall)
            # Half of a 0 is as tall as a digit, but is one short stroke.
            if all(piece.length > 1.5 for piece in pieces):
                return [digit for piece in pieces for digit in _parted(piece, ink)]
    return [mark]


def _shared_out(mark: Mark, cores: list[Mark]) -> list[Mark]:
    """Each core with the ink of the mark that is nearest to it along the strokes."""
    pieces, free = [core.mask.copy() for core in cores], mark.mask.copy()
    for piece in pieces:
        free &= ~piece
    while any((dilated(piece, 2) & free).any() for piece in pieces):
        for piece in pieces:
            piece |= dilated(piece, 2) & free
            free &= ~piece
    return [Mark.of(piece) for piece in pieces]


SIDE = 160  # about how many pixels across the picture is while a sheet is looked for
SHEET_LEVELS = (0.15, 0.35, 0.55, 0.75)  # between the darkest grey and the lightest
TILTS = np.radians(np.arange(-20, 21, 2))
TRIM = 0.04  # of each side, for a sheet that is not quite a rectangle


def find_sheet(image: Image.Image) -> tuple[Image.Image, Floats] | None:
    """The inside of the largest solid rectangle that stands clear of the picture's edges, if there is one.

    It comes with the matrix that takes its pixels to the picture's.
    """
    factor = 1 + max(image.size) // SIDE
    grey = np.asarray(image.reduce(factor))
    if min(grey.shape) < SIDE / 4:
        return None
    masks = [grey > grey.min() + level * np.ptp(grey) for level in SHEET_LEVELS]
    found = [sheet for mask in masks for side in (mask, ~mask) if (sheet := _rectangle(side)) is not None]
    if not found:
        return None
    corners = max(found, key=lambda sheet: sheet[0])[1] * factor
    height, width = (round(np.hypot(*(corners[end] - corners[0]))) for end in (1, 3))
    inside = image.transform(
        (width, height), Image.Transform.QUAD, corners.ravel().tolist(), Image.Resampling.BILINEAR
    )
    axes = [(corners[3] - corners[0]) / width, (corners[1] - corners[0]) / height, corners[0]]
    return inside, np.vstack([np.column_stack(axes), [0, 0, 1]])


def _rectangle(mask: Mask) -> tuple[int, Floats] | None:
    """The area and corners (anticlockwise from top left) of the largest inner part, if it is a sheet."""
    labels = labelled(dilated(eroded(mask, 1), 1))
    areas = np.bincount(labels.ravel())
    areas[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = 0
    # Of two like cards or boxes, reading one alone would hide that there are several digits.
    if areas.max() < 0.04 * mask.size or np.count_nonzero(areas > areas.max() / 2) > 1:
        return None
    part = labels == areas.argmax()
    filled = part.cumsum(axis=1).astype(bool) & part[:, ::-1].cumsum(axis=1).astype(bool)[:, ::-1]
    area = int(np.count_nonzero(filled))
    turns = [np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]) for tilt in TILTS]
    rim = np.argwhere(outline(filled))[:, ::-1] + 0.5
    turn = min(turns, key=lambda turn: float(np.ptp(rim @ turn, axis=0).prod()))
    low, sides = (rim @ turn).min(axis=0), np.ptp(rim @ turn, axis=0)
    # An ellipse fills 0.79 of its box, a 1 is narrow, and a square 0 is hollow.
    if area < 0.92 * sides.prod() or sides.min() < sides.max() / 3 or mask[filled].mean() < 0.7:
        return None
    # A cell of squared paper has more of the same paper just beyond its lines.
    beyond = surroundings(filled)
    if np.count_nonzero(mask & beyond) > np.count_nonzero(beyond) / 2:
        return None
    shares = np.array([[TRIM, TRIM], [TRIM, 1 - TRIM], [1 - TRIM, 1 - TRIM], [1 - TRIM, TRIM]])
    return area, (low + shares * sides) @ turn.T
