"""What is not one digit gets a warning or a refusal."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from sklearn.datasets import load_sample_image

from paceptron.errors import InvalidInput
from tests.pictures.hands import LETTERS
from tests.pictures.scenes import edge_lined, hard_shadow, jpeg, photo, rules, saved, specked
from tests.pictures.writing import codes, printed, read

BLANK = np.zeros((400, 480), dtype=np.float32)


@pytest.mark.parametrize("text", ["12", "11", "47", "2024", "3 8", "5\n8", "hello"])
def test_several_digits(text):
    assert "several_digits" in codes(saved(printed(text, (320, 280))))


def test_digits_that_touch():
    both = np.minimum(printed("8"), np.roll(printed("5"), 44, axis=1))
    assert "several_digits" in codes(saved(Image.fromarray(both)))


def test_digits_on_two_cards():
    table = Image.new("L", (480, 300), 60)
    table.paste(printed(3), (50, 80))
    table.paste(printed(8), (270, 80))
    assert codes(saved(table))


@pytest.mark.parametrize(("text", "cause"), [("-", "wider"), (".", "blot")])
def test_marks_that_are_no_digit(text, cause):
    (warning,) = read(saved(printed(text))).warnings
    assert warning["code"] == "not_a_digit"
    assert cause in warning["message"]


def test_most_letters_draw_a_warning():
    assert np.mean([bool(codes(saved(printed(letter)))) for letter in LETTERS]) > 0.6


def test_a_digit_out_of_focus_draws_none():
    assert not codes(jpeg(printed(5).filter(ImageFilter.GaussianBlur(4))))


def scribble(rng):
    image = Image.new("L", (300, 260), 255)
    ImageDraw.Draw(image).line(rng.uniform(40, 230, (20, 2)).tolist(), fill=0, width=5)
    return image


NO_DIGIT = {
    "scribble": scribble,
    "paper": lambda rng: photo(BLANK, rng),
    "shadow": lambda rng: photo(BLANK, rng, hard_shadow(BLANK.shape, rng)),
    "fold": lambda rng: photo(
        BLANK, rng, hard_shadow(BLANK.shape, rng) * hard_shadow(BLANK.shape, rng), grain=2
    ),
    "ruled": lambda rng: photo(BLANK, rng, rules(BLANK.shape, rng)),
    "squared": lambda rng: photo(BLANK, rng, rules(BLANK.shape, rng, squared=True)),
    "specks": lambda rng: photo(specked(BLANK, rng), rng),
    "edge": lambda rng: photo(edge_lined(BLANK, rng), rng),
    "noise": lambda rng: Image.fromarray(rng.integers(0, 256, (300, 300), dtype=np.uint8)),
    "chequers": lambda _: Image.fromarray((np.indices((320, 320)) // 8).sum(axis=0) % 2 == 0),
    "gradient": lambda _: Image.linear_gradient("L"),
    "temple": lambda _: Image.fromarray(load_sample_image("china.jpg")),
    "flower": lambda _: Image.fromarray(load_sample_image("flower.jpg")),
}


@pytest.mark.parametrize(
    ("kind", "seed"), [*((kind, 0) for kind in NO_DIGIT), *(("fold", seed) for seed in range(1, 8))]
)
def test_no_digit_is_never_answered_silently(kind, seed):
    try:
        doubts = codes(jpeg(NO_DIGIT[kind](np.random.default_rng(seed))))
    except InvalidInput:
        doubts = {"refused"}
    assert doubts


@pytest.mark.parametrize("size", [(90, 90), (8, 8), (3, 500)])
@pytest.mark.parametrize("colour", ["white", "black", "teal", (0, 0, 0, 0)])
def test_no_ink(size, colour):
    with pytest.raises(InvalidInput, match="no ink"):
        read(saved(Image.new("RGBA", size, colour)))


@pytest.mark.parametrize("size", [(1, 1), (1, 400), (60_000, 20)])
def test_no_room_for_a_digit(size):
    with pytest.raises(InvalidInput, match="too small or too narrow"):
        read(saved(Image.new("L", size)))
