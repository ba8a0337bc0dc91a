"""Prints how rendered pictures are read: python -m tests.pictures.measure [PICTURES_OF_EACH]."""

import sys

import numpy as np
from PIL import Image

from paceptron.errors import InvalidInput
from tests.pictures.hands import LETTERS
from tests.pictures.numbers import FONTS, NUMBER_SCENES, SMALL_SIZES, small_print, touching
from tests.pictures.scenes import SCENES, saved
from tests.pictures.writing import answer, printed, writer
from training.digit.strokes import drawn, handwriting


def hand(digit, rng):
    """A `write` function in a generated hand, which is far less tidy than a `writer`."""
    paths = handwriting(digit, rng)
    return lambda height, pen: Image.fromarray(drawn(paths, height, pen)).convert("L")


def one_digit(scene, rng):
    digit = rng.integers(10)
    return scene(writer(digit, rng), rng), str(digit)


def number(scene, rng):
    digits = rng.integers(10, size=rng.integers(2, 7))
    return scene([hand(digit, rng) for digit in digits], rng), "".join(map(str, digits))


def outcome(content, text):
    """Whether a picture was read rightly, whether it drew a warning or a refusal, and whether for unread ink."""
    try:
        record = answer(content)
    except InvalidInput:
        return False, True, False
    codes = [warning["code"] for warning in record["warnings"]]
    return record.get("text", str(record["prediction"])) == text, bool(codes), "unread_ink" in codes


def report(name, outcomes):
    right, warned, unread = np.mean(outcomes, axis=0)
    shares = f"{right:.3f} right, {warned:.3f} warned, {unread:.3f} of unread ink"
    print(f"{name:16} {len(outcomes):4} pictures, {shares}", flush=True)


def main(count=10):
    groups = {
        "digits": (one_digit, SCENES),
        "numbers": (number, NUMBER_SCENES),
        "touching": (number, [touching]),
    }
    for name, (render, scenes) in groups.items():
        outcomes = []
        for seed, scene in enumerate(scenes):
            rng = np.random.default_rng([1, seed])
            outcomes += [outcome(*render(scene, rng)) for _ in range(count)]
            report(scene.__name__, outcomes[-count:])
        report(f"ALL {name}", outcomes)
    for size in SMALL_SIZES:
        lines = [small_print("1234567890", font, size) for font in FONTS]
        report(f"print, {size} px", [outcome(line, "1234567890") for line in lines])
    report("ALL letters", [outcome(saved(printed(letter)), letter) for letter in LETTERS])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
