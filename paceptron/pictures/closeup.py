"""A close look at a mark that the survey found: its exact strokes, which may turn out to be several digits."""

import numpy as np
from PIL import Image

from paceptron.arrays import Mask
from paceptron.pictures.grouping import grouped
from paceptron.pictures.ink import find_ink, view
from paceptron.pictures.line import is_peer
from paceptron.pictures.marks import Mark, find_marks
from paceptron.pictures.morphology import blurred, dilated
from paceptron.pictures.search import Sighting

CLOSE_SIZE = 128  # of a digit in the close look


def close_look(image: Image.Image, seen: Sighting, rough: Mark) -> list[Mark]:
    """The digits in `rough` from left to right, with the paper judged just beside their strokes."""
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
    grey = view(image, (box[0] * across, box[1] * down, box[2] * across, box[3] * down), zoom / across)

    def zoomed(mask: Mask) -> Mask:
        return np.asarray(Image.fromarray(mask).resize(grey.shape[::-1], box=box))

    known = zoomed(dilated(rough.mask, 1))
    if not known.any():
        return [rough]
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
        return [rough]
    main, *others = grouped(max(marks, key=lambda mark: np.count_nonzero(mark.mask & known)), marks)
    digits = [main, *(mark for mark in others if known[mark.mask].mean() > 0.5 and is_peer(mark, main, ink))]
    if len(digits) == 1 and main.size < 0.6 * rough.size * zoom:
        return [rough]
    return sorted(digits, key=lambda mark: mark.middle[0])
