"""Digits for the tests to render, and what the shipped model makes of them."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from paceptron.limits import Limits
from paceptron.pictures import read_picture
from paceptron.readers.picture import PictureInput
from paceptron.store import Store
from training.digit.strokes import drawn

# Straight pieces, as a mouse draws them, in a box 100 high. Training has not seen these.
WAYS = {
    0: [
        ["50,0 24,12 15,50 24,88 50,100 76,88 85,50 76,12 50,0", "76,12 24,88"],
        ["50,0 24,12 15,50 24,88 50,100 76,88 85,50 76,12 50,0"],
    ],
    1: [
        ["50,0 50,100"],
        ["70,0 35,100"],
        ["15,45 55,0 55,100"],
        ["30,20 52,0 52,100", "25,100 80,100"],
        ["28,22 55,0 55,100"],
    ],
    2: [
        ["20,20 45,0 72,12 70,45 40,90 15,98 10,80 35,72 85,98"],
        ["18,22 30,4 55,0 76,12 76,36 15,100 85,100"],
    ],
    3: [["20,10 48,0 74,10 72,34 42,47 76,58 80,84 50,100 18,90"]],
    4: [["25,0 15,55 85,55", "68,10 68,100"], ["65,100 65,0 10,68 88,68"]],
    5: [["25,8 22,45 55,40 78,58 74,88 48,100 18,90", "38,2 88,0"]],
    6: [["70,0 38,16 18,55 24,90 50,100 78,86 78,60 50,48 20,64"]],
    7: [["15,0 80,0 40,100"], ["15,0 80,0 40,100", "30,52 88,52"]],
    8: [["50,46 24,30 26,8 50,0 74,8 76,30 50,46 20,64 22,90 50,100 78,90 80,64 50,46"]],
    9: [
        ["78,10 50,0 22,12 20,36 48,46 78,28 78,8 76,100"],
        ["78,10 50,0 22,12 20,36 48,48 78,32 78,8 80,70 62,98 35,100 18,85"],
    ],
}


def printed(text, size=(160, 140)):
    """Black on white, in Pillow's own font."""
    image = Image.new("L", size, 255)
    middle = (size[0] / 2, size[1] / 2)
    ImageDraw.Draw(image).text(middle, str(text), font=ImageFont.load_default(100), anchor="mm")
    return image


def heic(name):
    """These were saved once by pillow-heif, from `printed` digits."""
    return (Path(__file__).parent / "heic" / f"{name}.heic").read_bytes()


def ink_of(text):
    return ImageOps.invert(printed(text))


def pen_of(lines):
    """A `write` function for a scene."""
    paths = [np.array([point.split(",") for point in line.split()], dtype=int) / 100 for line in lines]
    paths = [path - np.vstack(paths).min(axis=0) for path in paths]
    return lambda height, pen: Image.fromarray(drawn(paths, height, pen)).convert("L")


def writer(digit, rng):
    return pen_of(WAYS[digit][rng.integers(len(WAYS[digit]))])


def read(content):
    return read_picture(content, Limits().max_pixels)


@cache
def model():
    return Store.open(None).load("digit")


def digit_in(grid):
    return model().predict(np.reshape(grid, (1, 64))).records()[0]["prediction"]


def answer(content, **options):
    return model().predict(PictureInput(content, model().schema, Limits(), "mine"), **options).records()[0]


def text_in(content):
    record = answer(content)
    return record.get("text", str(record["prediction"]))


def codes(content):
    return {warning["code"] for warning in answer(content)["warnings"]}
