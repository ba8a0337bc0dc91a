"""Reasons to doubt what was read: ink that is not one digit, and ink that was left unread."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from paceptron.arrays import Floats, Mask
from paceptron.model.answers import Caution
from paceptron.pictures.ink import FLAT, Ink, find_ink, placing
from paceptron.pictures.marks import LEAST_HEIGHT, MAX_LENGTH, Mark, distinctness, find_marks, is_sign_of
from paceptron.pictures.morphology import blurred, cropped, dilated, labelled, outline, surroundings
from paceptron.pictures.search import Sighting, overview

LINE = Caution(
    code="several_digits",
    message="The picture holds a line of digits. The prediction is one of them, and `text` has them all.",
)
UNREAD = Caution(
    code="unread_ink",
    message="The picture seems to hold more digits or marks than were read. "
    "Check the answer against it, or send one line, large and with its digits apart.",
)
NOT_ONE_LINE = Caution(
    code="several_digits", message="The picture holds several lines of digits, or one that is too long."
)
TOUCHING = Caution(
    code="several_digits",
    message="The ink looks like digits that touch, and was read as one. Write them apart.",
)
NOT_A_DIGIT = "The ink {}, so it may not be a digit. Send upright digits on a plain background."
LOW_SCORE = 200  # a sighting's score; a typical digit's is about 3,000
TINY_PRINT = 12  # pixels of height below which even a lone wide mark may be two digits


def shape_doubts(digit: Mark) -> list[Caution]:
    """What one digit's strokes give reason to doubt."""
    touching = digit.width > 0.95 * digit.height and digit.length > max(4.2 * digit.height / digit.size, 2)
    signs = {
        "is far wider than it is tall": digit.width > 1.6 * digit.height,
        "is a blot with no strokes": digit.size < 2.8 * digit.pen or digit.holds_square(0.4),
        "has more strokes than a digit has": digit.length > MAX_LENGTH,
    }
    return [TOUCHING, *_first_of(signs)] if touching else _first_of(signs)


def holds_a_pair(line: list[tuple[Mark, Floats]]) -> bool:
    """Whether a line is print, with a mark that has room for two of its digits.

    Each mark comes with the matrix that takes its pixels to the page's.
    """
    heights = [mark.height * to_page[1, 1] for mark, to_page in line]
    *others, widest = sorted(_breadth(mark) * to_page[1, 1] for mark, to_page in line)
    if max(heights) < TINY_PRINT and widest > 0.95 * max(heights):
        return any(mark.length > 1.5 for mark, _ in line)  # A dash is wide too.
    even = bool(others) and max(heights) < 1.05 * min(heights) + 1
    return bool(even and widest > max(0.85 * min(heights), 1.4 * np.median(others)))


def _breadth(mark: Mark) -> int:
    """The width of a mark's widest row. Unlike its box, that is no wider for a slant."""
    rows = mark.patch[mark.patch.any(axis=1)]
    return int(rows.shape[1] - (rows.argmax(axis=1) + rows[:, ::-1].argmax(axis=1)).min())


def scene_doubts(seen: Sighting) -> list[Caution]:
    """What gives reason to doubt that the survey found writing at all."""
    usual = float(seen.ink.depth[seen.digit.mask].mean())
    signs = {
        "is a blot with no strokes": seen.digit.size < 2.8 * seen.digit.pen,
        "is a line at the edge": all(mark.is_rule() for mark in seen.company),
        "is blurred, or looks like light and shade": not seen.plain and _is_shading(seen, usual),
        "hardly stands out from the background": _is_lost(seen, usual),
    }
    return _first_of(signs)


def _is_lost(seen: Sighting, depth: float) -> bool:
    """Whether a mark is hardly darker than the paper's grain, or much else is as dark."""
    elsewhere = seen.ink.depth[~dilated(seen.writing, 4)]
    faint = depth < (6 if seen.score < LOW_SCORE else 1.7) * seen.ink.grain
    return bool(faint or np.count_nonzero(elsewhere > depth / 2) > 0.06 * seen.ink.depth.size)


def _is_shading(seen: Sighting, depth: float) -> bool:
    """Whether a mark is a streak with a shadow's soft edges, or a bright sliver between unlike shades."""
    rim = outline(seen.digit.mask)
    around = seen.ink.grey[surroundings(seen.company[0].mask)]
    # A winding stroke is no shadow, so it may be further out of focus.
    least_sharpness = 0.7 if seen.digit.length < 1.8 else 0.4
    soft = rim.any() and seen.ink.sharpness[rim].mean() < least_sharpness * depth
    return bool(soft or (seen.light and around.size and np.ptp(np.quantile(around, [0.2, 0.8])) > depth))


def _first_of(signs: dict[str, bool]) -> list[Caution]:
    shown = [sign for sign, shows in signs.items() if shows]
    return [Caution(code="not_a_digit", message=NOT_A_DIGIT.format(sign)) for sign in shown[:1]]


# The search for unread ink scales the picture to have as many pixels as a square with a side in this range.
SIDES = (64, 640)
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
