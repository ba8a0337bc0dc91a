"""A line of digits is read whole, and one digit is not taken for a line."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.pictures.numbers import NUMBER_SCENES
from tests.pictures.scenes import jpeg, photo, saved, shares
from tests.pictures.writing import answer, codes, pen_of, printed, text_in, writer

ZERO = "70,0 44,12 35,50 44,88 70,100 96,88 105,50 96,12 70,0"


def drawing(lines, margin=40):
    return ImageOps.expand(pen_of(lines)(120, 6), margin)


@pytest.mark.parametrize("scene", NUMBER_SCENES, ids=lambda scene: scene.__name__)
def test_scene(scene):
    rng = np.random.default_rng(NUMBER_SCENES.index(scene))
    digits = rng.integers(10, size=4)
    assert text_in(scene([writer(digit, rng) for digit in digits], rng)) == "".join(map(str, digits))


def test_the_answer_to_a_line():
    whole = answer(saved(printed("2977", (320, 140))), probabilities=True, explain=True)
    assert (whole["id"], whole["text"]) == ("mine", "2977")
    assert [warning["code"] for warning in whole["warnings"]] == ["several_digits"]
    assert [digit["prediction"] for digit in whole["digits"]] == [2, 9, 7, 7]
    assert (whole["prediction"], whole["grid"]) in [(d["prediction"], d["grid"]) for d in whole["digits"]]
    for digit in whole["digits"]:
        assert digit.keys() == whole.keys() - {"id", "text", "digits"}
        assert digit["probabilities"][str(digit["prediction"])] == pytest.approx(digit["confidence"])
        assert not digit["warnings"]


def test_one_digit_has_no_text():
    assert not answer(saved(printed(7))).keys() & {"text", "digits"}


def test_a_line_repeats_the_doubts_about_its_digits():
    whole = answer(saved(printed("3K5", (320, 140))))
    assert [bool(digit["warnings"]) for digit in whole["digits"]] == [False, True, False]
    assert "low_confidence" in [warning["code"] for warning in whole["warnings"]]


@pytest.mark.parametrize("on_paper", [False, True])
@pytest.mark.parametrize(("lines", "text"), [(["0,0 0,100", ZERO], "10"), ([ZERO, "140,0 140,100"], "01")])
def test_a_one_at_the_edge(lines, text, on_paper):
    ink = drawing(lines, margin=(0, 30))
    assert text_in(jpeg(photo(shares(ink), np.random.default_rng(0))) if on_paper else saved(ink)) == text


def test_the_side_of_a_cell_is_no_one():
    ink = shares(drawing([ZERO]))
    ink[25:, 4:10] = 1
    assert text_in(jpeg(photo(ink, np.random.default_rng(0)))) == "0"


LOOSE_FOUR = ["15,0 5,55 50,55", "62,0 62,100"]
LOOSE_FIVE = ["15,8 12,45 45,40 68,58 64,88 38,100 8,90", "28,2 78,0"]


def moved(lines, right):
    points = [[point.split(",") for point in line.split()] for line in lines]
    return [" ".join(f"{int(x) + right},{y}" for x, y in line) for line in points]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (LOOSE_FOUR, "4"),
        (LOOSE_FIVE, "5"),
        (LOOSE_FIVE + moved(LOOSE_FOUR, 85), "54"),
        (LOOSE_FOUR + moved(LOOSE_FIVE, 75), "45"),
        (["0,0 0,100", "35,40 18,50 14,75 22,96 40,100 56,85 55,52 35,40"], "10"),
        (["40,0 0,100", "60,0 20,100"], "11"),
    ],
)
def test_strokes_go_to_their_own_digit(lines, text):
    assert text_in(saved(drawing(lines))) == text


def test_of_two_lines_one_is_read():
    whole = answer(saved(printed("723\n456", (320, 300))))
    assert whole["text"] in ("723", "456")
    assert "than were read" in whole["warnings"][0]["message"]


@pytest.mark.parametrize("text", ["3.54", "- 354", "3,54", "-354"])
def test_a_point_or_a_sign_is_not_dropped_silently(text):
    whole = answer(saved(printed(text, (320, 140))))
    assert whole["text"] == "354"
    assert "than were read" in whole["warnings"][0]["message"]


def test_the_longest_line():
    def line(text):
        return saved(printed(text, (2600, 140)).resize((1300, 70), Image.Resampling.BOX))

    assert text_in(line("2345678923" * 4)) == "2345678923" * 4
    assert "text" not in answer(line("2345678923" * 4 + "4"))
    assert "several_digits" in codes(line("2345678923" * 4 + "4"))
