"""From a decoded picture to its grid and its warnings."""

import numpy as np
from PIL import Image

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput
from paceptron.model.warnings import Caution
from paceptron.pictures.doubts import doubts
from paceptron.pictures.grid import to_grid
from paceptron.pictures.ink import FAINTEST, unpadded
from paceptron.pictures.search import Sighting, close_look, survey
from paceptron.pictures.sheet import find_sheet

MIN_SIDE = 3
RED_AGAINST_GREEN = (0.5, -0.5, 0, 128)
BLUE_AGAINST_YELLOW = (-0.25, -0.25, 0.5, 128)


def read_digit(image: Image.Image) -> tuple[Floats, list[Caution]]:
    if min(image.size) < max(MIN_SIDE, max(image.size) / 400):
        raise InvalidInput("The picture is too small or too narrow to show a digit. Send a larger one.")
    if image.size == (8, 8):
        return _as_grid(np.asarray(image.convert("L"), dtype=float)), []
    grey = unpadded(_grey(image))
    grey, seen = _on_sheet(grey) or (grey, survey(grey))
    if seen is None:
        raise _no_ink()
    digit = close_look(grey, seen)
    return to_grid(digit.mask), doubts(seen, digit)


def _on_sheet(grey: Image.Image) -> tuple[Image.Image, Sighting] | None:
    """A sheet with clear ink on it. A blank rectangle may be the inside of a 0, or a card beside the digit."""
    sheet = find_sheet(grey)
    if sheet is None or (seen := survey(sheet)) is None:
        return None
    clear = seen.ink.depth[seen.digit.mask].mean() > max(2 * seen.ink.grain, 4 * FAINTEST)
    return (sheet, seen) if clear and not seen.digit.is_margin() else None


def _grey(image: Image.Image) -> Image.Image:
    """Brightness, or a colour contrast where that is far stronger, as for red ink on green."""

    def spread(grey: Image.Image) -> int:
        return int(np.ptp(np.asarray(grey.reduce(1 + max(grey.size) // 512))))

    brightness = image.convert("L")
    colour = max((image.convert("L", mix) for mix in (RED_AGAINST_GREEN, BLUE_AGAINST_YELLOW)), key=spread)
    return colour if spread(colour) > 1.5 * spread(brightness) + 10 else brightness


def _as_grid(grey: Floats) -> Floats:
    """A picture of 8x8 pixels is a grid already. As in the data set, its outer columns are paper."""
    ink = np.abs(grey - np.median(grey[:, [0, -1]]))
    if ink.max() < FAINTEST:
        raise _no_ink()
    grid: Floats = (ink * 16 / ink.max()).round()
    return grid


def _no_ink() -> InvalidInput:
    return InvalidInput("The picture shows no ink. Send one digit that stands out from its background.")
