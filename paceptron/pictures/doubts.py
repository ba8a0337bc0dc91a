"""Signs that a picture does not show one digit."""

import numpy as np

from paceptron.model.warnings import Caution
from paceptron.pictures.marks import MAX_LENGTH, Mark
from paceptron.pictures.morphology import dilated, eroded, outline, surroundings
from paceptron.pictures.search import Sighting

SEVERAL = "The picture seems to hold several digits or marks, and only one was read. Crop it to one digit."
NOT_A_DIGIT = "The ink {}, so it may not be a digit. Send one upright digit on a plain background."
LOW_SCORE = 200  # of a sighting; a typical digit's is about 3,000


def doubts(seen: Sighting, digit: Mark) -> list[Caution]:
    found: list[Caution] = []
    touching = digit.width > 0.95 * digit.height and digit.length > max(4.2 * digit.height / digit.size, 2)
    # The survey joined two digits, and the close look kept one.
    halved = seen.whole.width / seen.whole.height > max(1, 1.7 * digit.width / digit.height)
    if touching or halved or _has_company(seen):
        found.append({"code": "several_digits", "message": SEVERAL})
    if oddity := _oddity(seen, digit):
        found.append({"code": "not_a_digit", "message": NOT_A_DIGIT.format(oddity)})
    return found


def _has_company(seen: Sighting) -> bool:
    digit, depth = seen.whole, seen.ink.depth
    return any(
        mark.height > max(0.5 * digit.height, 0.5 * mark.width, 3 * mark.pen)
        and not (mark.mask & digit.mask).any()
        and not mark.is_rule()
        and depth[mark.mask].mean() > 0.5 * depth[digit.mask].mean()
        for mark in seen.marks
    )


def _is_shading(seen: Sighting, depth: float) -> bool:
    """Whether a mark has a shadow's soft edges, or is a bright sliver between unlike shades."""
    rim = outline(seen.digit.mask)
    around = seen.ink.grey[surroundings(seen.whole.mask)]
    soft = rim.any() and seen.ink.sharpness[rim].mean() < 0.7 * depth
    return bool(soft or (seen.light and around.size and np.ptp(np.quantile(around, [0.2, 0.8])) > depth))


def _oddity(seen: Sighting, digit: Mark) -> str | None:
    depth = seen.ink.depth
    usual = depth[seen.digit.mask].mean()
    elsewhere = depth[~dilated(seen.whole.mask, 4)]
    faint = usual < (6 if seen.score < LOW_SCORE else 1.7) * seen.ink.grain
    signs = {
        "is far wider than it is tall": digit.width > 1.6 * digit.height,
        "is a blot with no strokes": any(mark.size < 2.8 * mark.pen for mark in (digit, seen.digit))
        or eroded(digit.mask, digit.size // 5).any(),
        "has more strokes than a digit has": digit.length > MAX_LENGTH,
        "is a line at the edge": seen.digit.is_rule(),
        "is blurred, or looks like light and shade": _is_shading(seen, usual),
        "hardly stands out from the background": faint
        or np.count_nonzero(elsewhere > usual / 2) > 0.06 * depth.size,
    }
    return next((sign for sign, shows in signs.items() if shows), None)
