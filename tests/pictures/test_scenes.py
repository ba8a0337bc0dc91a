"""Each kind of photo and drawing gives the right digit."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from sklearn.datasets import load_digits

from tests.pictures.hands import HARD_HANDS
from tests.pictures.scenes import SCENES, hard_shadow, jpeg, page, photo, saved, shares
from tests.pictures.writing import WAYS, digit_in, pen_of, printed, read, text_in, writer


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.__name__)
def test_scene(scene):
    number = SCENES.index(scene)
    rng = np.random.default_rng(number)
    digits = [(3 * number + step) % 10 for step in range(3)]
    pictures = [read(scene(writer(digit, rng), rng)) for digit in digits]
    assert [digit_in(picture.grid) for picture in pictures] == digits


def test_twelve_megapixel_photo():
    rng = np.random.default_rng(0)
    ink = page(writer(5, rng), rng, size=(800, 600), pen=(2, 3))
    picture = read(jpeg(photo(ink, rng, hard_shadow(ink.shape, rng)).resize((4000, 3000))))
    assert (digit_in(picture.grid), picture.warnings) == (5, [])


def test_a_line_of_one_pixel_survives_in_a_huge_canvas():
    image = Image.new("1", (6000, 5000), 1)
    ImageDraw.Draw(image).line([(2000, 1000), (4000, 1000), (2700, 4000)], fill=0)
    assert digit_in(read(saved(image)).grid) == 7


@pytest.mark.parametrize("digit", range(10))
def test_print_with_and_without_a_margin(digit):
    image = printed(digit)
    tight = image.crop(ImageOps.invert(image).getbbox())
    for form in (image, tight, ImageOps.invert(tight)):
        picture = read(saved(form))
        assert (digit_in(picture.grid), picture.warnings) == (digit, [])


@pytest.mark.parametrize(("digit", "lines"), [(digit, lines) for digit in WAYS for lines in WAYS[digit]])
def test_ways_to_write_with_a_mouse(digit, lines):
    picture = read(saved(ImageOps.invert(ImageOps.expand(pen_of(lines)(180, 14), 40))))
    assert (digit_in(picture.grid), picture.warnings) == (digit, [])


def test_a_picture_of_eight_by_eight_is_the_grid():
    grid = load_digits().images[3]
    grey = Image.fromarray((grid * 255 / grid.max()).round().astype(np.uint8))
    for form in (grey, ImageOps.invert(grey)):
        assert np.abs(read(saved(form)).grid - grid).max() <= 1


MISREAD = pytest.param("a 4 with a small head", marks=pytest.mark.xfail(reason="read as 9", strict=True))


@pytest.mark.parametrize("pen", [2, 7])
@pytest.mark.parametrize("hand", [MISREAD if hand in MISREAD.values else hand for hand in HARD_HANDS])
def test_hard_hands(hand, pen):
    digit, lines = HARD_HANDS[hand]
    assert text_in(saved(ImageOps.expand(pen_of(lines)(160, pen), 40))) == str(digit)


@pytest.mark.parametrize(("digit", "lines"), [(1, ["0,0 0,100"]), (4, ["10,0 0,45 55,45", "42,0 42,100"])])
def test_a_stem_nearly_as_tall_as_the_picture_is_no_ruling(digit, lines):
    ink = shares(ImageOps.expand(pen_of(lines)(200, 4), (70, 5)))
    assert text_in(jpeg(photo(ink, np.random.default_rng(0)))) == str(digit)
