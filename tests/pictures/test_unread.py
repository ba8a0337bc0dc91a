"""Small print is read, and ink that is left unread draws a warning."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.pictures import scenes
from tests.pictures.numbers import FONTS, SMALL_SIZES, small_print
from tests.pictures.scenes import jpeg, photo, saved, shares
from tests.pictures.writing import answer, codes, read, text_in, writer

SANS = next(font for font in FONTS if font.stem == "DejaVuSans")


@pytest.mark.parametrize("font", FONTS, ids=lambda font: font.stem)
@pytest.mark.parametrize("spacing", [0, -1])
def test_small_print_loses_no_digit_silently(font: Path, spacing: int) -> None:
    rng = np.random.default_rng(FONTS.index(font))
    for size in SMALL_SIZES:
        text = "".join(map(str, rng.integers(10, size=8)))
        line = small_print(text, font, size, spacing)
        assert len(text_in(line)) == len(text) or "unread_ink" in codes(line), (text, size)


@pytest.mark.parametrize(("size", "spacing"), [(12, 0), (14, -1), (16, -1), (20, -1.5), (24, -2)])
def test_close_print_is_read_whole(size: int, spacing: float) -> None:
    line = small_print("1234567890", SANS, size, spacing)
    assert text_in(line) == "1234567890"
    assert "unread_ink" not in codes(line)


@pytest.mark.parametrize("size", [14, 24, 60])
@pytest.mark.parametrize("text", ["-7", ".5", "-354", "3.54", "3,54", "12:30"])
def test_signs_in_print(text: str, size: int) -> None:
    line = small_print(text, SANS, size)
    assert text_in(line) == "".join(filter(str.isdigit, text))
    assert "unread_ink" in codes(line)


@pytest.mark.parametrize("size", [14, 18])
def test_a_bold_comma_is_no_one(size: int) -> None:
    font = next(font for font in FONTS if font.stem == "DejaVuSansMono-BoldOblique")
    line = small_print("31,026", font, size)
    assert text_in(line) == "31026"
    assert "unread_ink" in codes(line)


def beside_354(text: str, at: tuple[int, int], size: int, ink: str, paper: str = "white") -> Image.Image:
    image = Image.new("RGB", (520, 320), paper)
    draw = ImageDraw.Draw(image)
    draw.text((200, 150), "354", "black", ImageFont.load_default(100), "mm")
    draw.text(at, text, ink, ImageFont.load_default(size), "mm")
    return image


def on_a_card() -> Image.Image:
    image = beside_354("78", (410, 150), 100, "black", "#999")
    card = (90, 70, 310, 230)
    image.paste(beside_354("", (0, 0), 10, "black").crop(card), card)
    return image


MORE_WRITING = {
    "small": beside_354("1278", (400, 270), 16, "black"),
    "raised": beside_354("2", (305, 115), 36, "black"),
    "in a corner": beside_354("11", (480, 290), 40, "black"),
    "faint": beside_354("7", (320, 150), 100, "#ccc"),
    "light": beside_354("7", (320, 150), 100, "white", "grey"),
    "off the card": on_a_card(),
}


@pytest.mark.parametrize("on_paper", [False, True])
@pytest.mark.parametrize("kind", MORE_WRITING)
def test_writing_that_is_left_out(kind: str, on_paper: bool) -> None:
    image = MORE_WRITING[kind]
    content = (
        jpeg(photo(1 - shares(image.convert("L")), np.random.default_rng(0))) if on_paper else saved(image)
    )
    whole = answer(content)
    assert whole["text"] == "354"
    assert whole["warnings"][0]["code"] == "unread_ink"


def test_a_colour_as_bright_as_its_paper() -> None:
    assert "unread_ink" in codes(saved(beside_354("7", (320, 150), 100, "red", "#008200")))


def test_an_underline_and_compression_are_no_writing() -> None:
    image = beside_354("", (0, 0), 10, "black", "orange")
    ImageDraw.Draw(image).line((100, 205, 300, 205), "black", 4)
    assert codes(saved(image, "JPEG", quality=30)) == {"several_digits"}


@pytest.mark.parametrize("scene", ["specks", "shadow", "edge_line", "squared", "boxed", "note", "cardboard"])
def test_what_is_no_writing_seldom_draws_the_warning(scene: str) -> None:
    rng = np.random.default_rng(0)
    pictures = [read(getattr(scenes, scene)(writer(digit, rng), rng)) for digit in range(5)]
    assert sum(bool(picture.warnings) for picture in pictures) <= 1
