"""A close look at a mark that the survey found: its exact strokes, which may turn out to be several digits."""

import numpy as np
from PIL import Image

from paceptron.arrays import Mask
from paceptron.pictures.grouping import grouped
from paceptron.pictures.ink import Box, Ink, find_ink, view
from paceptron.pictures.line import is_peer
from paceptron.pictures.marks import Mark, find_marks
from paceptron.pictures.morphology import blurred, dilated
from paceptron.pictures.search import Sighting

CLOSE_SIZE = 128  # of a digit in the close look
SMALL_PRINT = 32  # pixels of height below which blur may join digits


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
