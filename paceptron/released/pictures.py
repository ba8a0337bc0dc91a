"""Release 1.0's signatures for the steps of reading a picture, which then held a single digit."""

from PIL import Image

from paceptron.arrays import Floats
from paceptron.model.answers import Caution
from paceptron.pictures import search
from paceptron.pictures.doubts import scene_doubts, shape_doubts
from paceptron.pictures.marks import Mark, grouped
from paceptron.pictures.reader import read_digits


def read_digit(image: Image.Image) -> tuple[Floats, list[Caution]]:
    picture = read_digits(image)
    return picture.grid, picture.warnings


def doubts(seen: search.Sighting, digit: Mark) -> list[Caution]:
    return [*scene_doubts(seen), *shape_doubts(digit)]


def find_sheet(image: Image.Image) -> Image.Image | None:
    found = search.find_sheet(image)
    return found[0] if found else None


def gathered(digit: Mark, marks: list[Mark]) -> Mark:
    return grouped(digit, marks)[0]
