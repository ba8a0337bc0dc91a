"""Signs that some ink is not one digit."""

import numpy as np

from paceptron.arrays import Floats
from paceptron.model.warnings import Caution
from paceptron.pictures.marks import MAX_LENGTH, Mark
from paceptron.pictures.morphology import dilated, outline, surroundings
from paceptron.pictures.search import Sighting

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
LOW_SCORE = 200  # of a sighting; a typical digit's is about 3,000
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
