"""The last step: all the ink in a picture, held against the ink that was read.

Each earlier step drops whatever it takes for no digit. This one looks at the picture afresh, so it does not
matter which step dropped a mark, or why.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from paceptron.arrays import Floats, Mask
from paceptron.pictures.grouping import LEAST_HEIGHT, is_sign_of
from paceptron.pictures.ink import FLAT, Ink, find_ink, placing
from paceptron.pictures.marks import Mark, distinctness, find_marks
from paceptron.pictures.morphology import blurred, cropped, dilated, labelled
from paceptron.pictures.search import Sighting, overview

SIDES = (64, 640)  # of a square with as many pixels as this look has
FAINTEST_WRITING = 0.08  # as a share of the digits' depth
LEAST_SIZE = 6  # pixels in which a mark can show strokes


def leaves_writing(page: Image.Image, seen: Sighting, read: list[tuple[Mark, Floats]]) -> bool:
    """Whether any ink that could be writing lies outside the marks that were read.

    Each of those comes with the matrix that takes its pixels to the page's.
    """
    bands = [overview(band, SIDES) for band in page.split()]
    shape = bands[0].shape
    to_view = np.linalg.inv(placing((0, 0, *page.size), shape))
    digits = [_placed(mark, to_view @ to_page, shape) for mark, to_page in read]
    known = np.logical_or.reduce([digit.mask for digit in digits])
    pen = float(np.median([digit.pen for digit in digits]))
    if seen.plain:
        depth = np.max([np.abs(band - np.median(band[[0, -1]])) for band in bands], axis=0)
        inks = [Ink(255 - depth, depth, 2 * FLAT)]
    else:
        grey = blurred(bands[0], 1)
        inks = [find_ink(grey, light, 1.5 * pen + 4, tight=False) for light in (seen.light, not seen.light)]
    usual = float(np.quantile(inks[0].depth[known], 0.85))
    for ink in inks:
        for mark in _marks_outside(known, ink, max(FAINTEST_WRITING * usual, 1.5 * ink.grain), pen):
            digit = min(digits, key=lambda digit: np.abs(digit.middle - mark.middle).sum())
            depths = ink.depth[mark.mask]
            clear = seen.plain or bool(depths.max() > 0.45 * usual and depths.mean() > 3 * ink.grain)
            # Paper between dark strokes looks like light ink, so less is believed of the other shade.
            if ink is not inks[0]:
                if clear and mark.length > 1.4 and _is_digit_sized(mark, digit):
                    return True
            elif _could_be_writing(mark, digit, clear, seen.plain):
                return True
    return False


def _placed(mark: Mark, matrix: Floats, shape: tuple[int, ...]) -> Mark:
    """A mark in another view, which has this shape."""
    back = np.linalg.inv(matrix)[:2].ravel().tolist()
    mask = np.array(Image.fromarray(mark.mask).transform((shape[1], shape[0]), Image.Transform.AFFINE, back))
    # Sampling alone would miss a stroke that is finer than the new pixels.
    x, y = (matrix[:2, :2] @ (np.argwhere(mark.mask).T[::-1] + 0.5) + matrix[:2, 2:]).astype(np.intp)
    mask[y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)] = True
    return Mark.of(mask)


def _marks_outside(known: Mask, ink: Ink, faintest: float, pen: float) -> Iterator[Mark]:
    # Under half as dark as a stroke nearby is that stroke's blur.
    strokes = ink.depth > np.maximum(0.45 * dilated(ink.depth, round(pen / 2) + 1), faintest)
    for mark in find_marks(strokes & ~dilated(known, 1 + int(pen / 4)), ink):
        if distinctness(mark, ink) > 0.7:
            yield mark


def _could_be_writing(mark: Mark, digit: Mark, clear: bool, plain: bool) -> bool:
    """Whether a mark is more than a speck, a stain, a line of the page or a box around the nearest digit."""
    beside = mark.left > digit.middle[0] or mark.right < digit.middle[0]
    level = max(abs(mark.top - digit.top), abs(mark.bottom - digit.bottom)) < 0.2 * digit.height + 1
    if beside and level and mark.pen < 3 * digit.pen:
        return True
    if not clear or mark.encloses(digit):
        return False
    if is_sign_of(digit, mark):
        return True
    at_edge = mark.edges_reached(0.01) or (mark.is_margin() and mark.size > 0.5 * digit.height)
    if mark.length < 1.4 and (at_edge or mark.size > 1.5 * digit.height):
        return False
    if _is_digit_sized(mark, digit) and digit.height < 4 * mark.pen:  # print too small to show strokes
        return True
    if mark.size <= max(2.6 * mark.pen, LEAST_SIZE):  # A disc is twice as large as its pen.
        return False
    # A photo has specks that lie together, and crumbs of ruled lines.
    crumb = mark.length < 1.4 and mark.size < 0.2 * digit.height
    return plain or (not crumb and _longest_piece(mark) > 3.5 * mark.pen)


def _longest_piece(mark: Mark) -> int:
    pieces = labelled(mark.patch)
    return int(max(max(cropped(pieces == piece).shape) for piece in range(1, pieces.max() + 1)))


def _is_digit_sized(mark: Mark, digit: Mark) -> bool:
    return mark.height > LEAST_HEIGHT * digit.height and mark.pen < 2 * digit.pen
