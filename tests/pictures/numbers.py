"""Renders a line of digits in each kind of picture. A scene takes a `write` for each digit, and a generator."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

from tests.pictures.scenes import hard_shadow, jpeg, photo, placed, rules, saved, shares, specked

HEIGHT = 80
FONTS = sorted(
    path
    for path in Path(matplotlib.get_data_path(), "fonts/ttf").glob("DejaVu*.ttf")
    if "Display" not in path.name  # These have no digits.
)
SMALL_SIZES = (10, 12, 14, 16, 20, 24)


def small_print(text: str, font: Path, size: int, spacing: float = 0) -> bytes:
    """A line of type, with `spacing` pixels added after each character."""
    face = ImageFont.truetype(font, size)
    image = Image.new("L", (size * (len(text) + 2), 2 * size), 255)
    for place, character in enumerate(text):
        left = size + face.getlength(text[:place]) + place * spacing
        ImageDraw.Draw(image).text((left, size), character, font=face, anchor="lm")
    return saved(image)


def in_a_line(writes, rng, gaps=(6, 40), slant=0.0):
    """The digits' ink, each pushed up to a gap from those before it. Below 0 they overlap."""
    pen, line, end = int(rng.integers(3, 9)), np.zeros((2 * HEIGHT, 200 * len(writes) + 200), np.uint8), 0
    for write in writes:
        ink = ImageOps.expand(write(int(HEIGHT * rng.uniform(0.8, 1.1)), pen), (60, 0))
        shear = (1, slant, -slant * ink.height / 2, 0, 1, 0)
        ink = ink.transform(ink.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR)
        ink = np.asarray(ink.crop(ink.getbbox()))
        top, (rows, columns) = (len(line) - len(ink)) // 2 + int(rng.integers(-6, 7)), np.nonzero(ink > 60)
        left, gap = end + 50, int(rng.integers(*gaps))
        if end:
            near = ndimage.maximum_filter(line > 60, 2 * max(gap, 0) + 1)
            while left > end - 20 and not near[rows + top, columns + left - 1].any():
                left -= 1
            left += min(gap, 0)
        place = line[top : top + len(ink), left : left + ink.shape[1]]
        np.maximum(place, ink, out=place)
        end = left + ink.shape[1]
    image = Image.fromarray(line)
    return image.crop(image.getbbox())


def on_a_page(ink, rng):
    return shares(placed(ink, (ink.width + int(rng.integers(40, 200)), int(rng.integers(200, 400))), rng))


def drawing(writes, rng):
    return saved(ImageOps.invert(ImageOps.expand(in_a_line(writes, rng), 60)))


def paper(writes, rng):
    return jpeg(photo(on_a_page(in_a_line(writes, rng), rng), rng))


def cramped(writes, rng):
    return jpeg(photo(on_a_page(in_a_line(writes, rng, gaps=(4, 9)), rng), rng))


def italic(writes, rng):
    return jpeg(photo(on_a_page(in_a_line(writes, rng, (6, 20), rng.uniform(0.2, 0.45)), rng), rng))


def sloping(writes, rng):
    ink = in_a_line(writes, rng).rotate(rng.uniform(-25, 25), Image.Resampling.BILINEAR, expand=True)
    return jpeg(photo(shares(ImageOps.expand(ink, 50)), rng))


def ruled(writes, rng):
    ink = on_a_page(in_a_line(writes, rng), rng)
    return jpeg(photo(ink, rng, rules(ink.shape, rng, squared=rng.random() < 0.5)))


def shaded(writes, rng):
    ink = specked(on_a_page(in_a_line(writes, rng), rng), rng)
    return jpeg(photo(ink, rng, hard_shadow(ink.shape, rng)))


def strip(writes, rng):
    """A small cut-out with little or no margin."""
    ink = ImageOps.expand(in_a_line(writes, rng, gaps=(10, 40)), tuple(rng.integers(0, 10, 4).tolist()))
    return jpeg(photo(shares(ink), rng).reduce(2))


def edge_to_edge(writes, rng):
    ink = ImageOps.expand(in_a_line(writes, rng), (int(rng.integers(1, 8)), int(rng.integers(10, 60))))
    return jpeg(photo(shares(ink), rng))


def far_away(writes, rng):
    ink = in_a_line(writes, rng, gaps=(10, 40)).reduce(2)
    return jpeg(photo(shares(placed(ink, (1000, 750), rng)), rng))


def touching(writes, rng):
    return jpeg(photo(on_a_page(in_a_line(writes, rng, gaps=(-5, -1)), rng), rng))


NUMBER_SCENES = [drawing, paper, cramped, italic, sloping, ruled, shaded, strip, edge_to_edge, far_away]
