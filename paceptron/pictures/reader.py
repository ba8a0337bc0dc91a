"""From a decoded picture to its grids and its warnings."""

from itertools import chain

import numpy as np
from PIL import Image

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput
from paceptron.pictures.doubts import (
    LINE,
    NOT_ONE_LINE,
    TOUCHING,
    UNREAD,
    holds_a_pair,
    leaves_writing,
    scene_doubts,
    shape_doubts,
)
from paceptron.pictures.grid import to_grid
from paceptron.pictures.ink import FAINTEST, Box, placing, unpadded
from paceptron.pictures.marks import Mark, line_through, slope_of, turned
from paceptron.pictures.picture import Picture, one_of_each
from paceptron.pictures.search import Sighting, close_look, find_sheet, glance, survey

MAX_DIGITS = 40
CLEAR_SIZE = 48  # pixels at which a drawn digit needs no closer look
MIN_SIDE = 3
RED_AGAINST_GREEN = (0.5, -0.5, 0, 128)
BLUE_AGAINST_YELLOW = (-0.25, -0.25, 0.5, 128)


def read_digits(image: Image.Image) -> Picture:
    if min(image.size) < max(MIN_SIDE, max(image.size) / 400):
        raise InvalidInput("The picture is too small or too narrow to show a digit. Send a larger one.")
    if image.size == (8, 8):
        return Picture(_as_grid(np.asarray(image.convert("L"), dtype=float)), [])
    page, grey, to_page, seen = _find_writing(image)
    digit, *peers = seen.company
    line = line_through(digit, peers)
    found = {rough: _digits_in(grey, seen, rough) for rough in line[: MAX_DIGITS + 1]}
    too_long = sum(map(len, found.values())) > MAX_DIGITS
    if too_long:
        found = {digit: _digits_in(grey, seen, digit)[:1]}
    slope = slope_of(line)
    read = [(mark, to_page @ placing(box, mark.mask.shape)) for mark, box in chain(*found.values())]
    digits = {mark: Picture(to_grid(turned(mark.patch, slope)), shape_doubts(mark)) for mark, _ in read}
    clearest = digits[max((mark for mark, _ in found[digit]), key=lambda mark: mark.length * mark.size)]
    doubts = [*scene_doubts(seen), *chain(*(one.warnings for one in digits.values()))]
    if too_long or len(line) < len(seen.company):
        doubts = [UNREAD, NOT_ONE_LINE, *doubts]
    elif TOUCHING in doubts or holds_a_pair(read) or leaves_writing(page, seen, read):
        doubts = [UNREAD, *doubts]
    if len(digits) == 1:
        return Picture(clearest.grid, one_of_each(doubts))
    return Picture(clearest.grid, one_of_each([*doubts, LINE]), list(digits.values()))


def _find_writing(image: Image.Image) -> tuple[Image.Image, Image.Image, Floats, Sighting]:
    """The page, the part of it that is written on, the matrix from that part to the page, and what was seen."""
    grey = _grey(image)
    if seen := glance(grey):
        return image, grey, np.eye(3), seen
    page = unpadded(grey)
    grey, to_page, seen = _on_sheet(page) or (page, np.eye(3), survey(page))
    if seen is None:
        raise _no_ink()
    return page, grey, to_page, seen


def _digits_in(grey: Image.Image, seen: Sighting, rough: Mark) -> list[tuple[Mark, Box]]:
    # A wide mark may be several digits that stand close.
    if seen.plain and rough.size > CLEAR_SIZE and rough.width <= rough.height:
        return [(rough, (0, 0, *grey.size))]
    return close_look(grey, seen, rough)


def _on_sheet(grey: Image.Image) -> tuple[Image.Image, Floats, Sighting] | None:
    """The sheet in the picture, its matrix and its sighting, or None if there is no sheet with clear ink on it.

    A blank rectangle may be the inside of a 0, or a card beside the digit.
    """
    sheet = find_sheet(grey)
    if sheet is None or (seen := survey(sheet[0])) is None:
        return None
    clear = seen.ink.depth[seen.digit.mask].mean() > max(2 * seen.ink.grain, 4 * FAINTEST)
    return (*sheet, seen) if clear and not seen.digit.is_margin() else None


def _grey(image: Image.Image) -> Image.Image:
    """Brightness, or a colour contrast where that is far stronger, as for red ink on green."""

    def spread(grey: Image.Image) -> int:
        return int(np.ptp(np.asarray(grey.reduce(1 + max(grey.size) // 512))))

    brightness = image.convert("L")
    needed = 1.5 * spread(brightness) + 10
    if needed >= 255:
        return brightness
    colour = max((image.convert("L", mix) for mix in (RED_AGAINST_GREEN, BLUE_AGAINST_YELLOW)), key=spread)
    return colour if spread(colour) > needed else brightness


def _as_grid(grey: Floats) -> Floats:
    """The grid of a picture of 8x8 pixels. As in the data set, its outer columns are taken for paper."""
    ink = np.abs(grey - np.median(grey[:, [0, -1]]))
    if ink.max() < FAINTEST:
        raise _no_ink()
    grid: Floats = (ink * 16 / ink.max()).round()
    return grid


def _no_ink() -> InvalidInput:
    return InvalidInput("The picture shows no ink. Send digits that stand out from their background.")
