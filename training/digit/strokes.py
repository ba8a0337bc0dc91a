"""Generated handwriting: a skeleton with its points shaken, bent, slanted, and drawn with some pen."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from paceptron.arrays import Floats, Mask
from training.digit.skeletons import FORMS

HEIGHT = 56
STEPS = 5  # straight pieces between two points of a skeleton
# Standard deviations, as shares of the digit: of each point, and of bends that move many points together.
SHAKE = 0.045
BEND = 0.1
LONG_STEMS = 0.3  # the share of 4s, 7s and 9s that have a small head on a long stem


def handwriting(digit: int, rng: np.random.Generator) -> list[Floats]:
    """The pen's paths for one digit, each (n_points, 2) as x and y, from 0 to about 1."""
    form = FORMS[digit][rng.integers(len(FORMS[digit]))]
    skeleton = " ".join(choices[rng.integers(len(choices))] for choices in form)
    long_stem = digit in (4, 7, 9) and rng.random() < LONG_STEMS
    return written(skeleton, rng, rng.uniform(0.5, 0.9) if long_stem else 1)


def written(skeleton: str, rng: np.random.Generator, head: float = 1) -> list[Floats]:
    """A skeleton in some hand. Its upper part is shrunk to `head` times its size, and the rest drawn out."""
    points, splines, ends = _parsed(skeleton)
    # A plain 1 has so few points that shaking them as much would make a bracket of it.
    care = 0.4 if len(points) <= 3 else rng.uniform(0.4, 1.4)
    path = splines @ (points + rng.normal(0, SHAKE * care, points.shape))
    x, y = path.T
    bends = np.column_stack([2 * x * y, 2 * x * x, 2 * y * y, np.sin(6 * y) / 3])
    path += bends @ rng.normal(0, BEND * care, (4, 2))
    path[:, 0] *= 0.66 * head * rng.lognormal(0, 0.22)
    path[:, 1] = head * path[:, 1] + 2.5 * (1 - head) * np.maximum(path[:, 1] - 0.1, 0)
    path = path @ np.array([[1, rng.normal(-0.03, 0.13)], [rng.normal(-0.12, 0.2), 1]])
    path -= path.min(axis=0)
    return np.split(path / path[:, 1].max(), ends)


def drawn(paths: list[Floats], height: int, pen: int) -> Mask:
    """The paths at `height` pixels to their unit, with a round pen that is `pen` pixels wide."""
    width = max(path[:, 0].max() for path in paths) * height
    image = Image.new("1", (int(width) + 2 * pen + 2, height + 2 * pen + 2))
    draw = ImageDraw.Draw(image)
    for path in paths:
        points = (path * height + pen).tolist()
        draw.line(points, fill=1, width=pen)
        for point in points if pen > 2 else ():
            draw.circle(point, (pen - 1) / 2, fill=1)
    return np.asarray(image)


def inked(paths: list[Floats], rng: np.random.Generator) -> Mask:
    """The paths in anything from a fine pen to a marker."""
    return drawn(paths, HEIGHT, round(rng.triangular(1, 4, 14)))


def stroke(digit: int, rng: np.random.Generator) -> Mask:
    return inked(handwriting(digit, rng), rng)


@cache
def _parsed(skeleton: str) -> tuple[Floats, Floats, list[int]]:
    """A skeleton's points, the matrix that takes them to points along its curves, and where each curve ends."""
    points: list[list[int]] = []
    curves: list[list[int]] = [[]]
    for word in skeleton.split():
        if word in "/|":
            curves.append(curves[-1][-1:] if word == "/" else [])
        else:
            curves[-1].append(len(points))
            points.append([int(number) for number in word.split(",")])
    blocks = [_spline(np.eye(len(points))[curve]) for curve in curves]
    return np.array(points) / 100 - 0.5, np.vstack(blocks), np.cumsum([len(b) for b in blocks])[:-1].tolist()


def _spline(points: Floats) -> Floats:
    """A Catmull-Rom curve through the rows of `points`."""
    slopes = np.gradient(points, axis=0)
    t = (np.arange(STEPS) / STEPS)[:, None, None]
    pieces = (
        (1 - t) ** 2 * ((1 + 2 * t) * points[:-1] + t * slopes[:-1])
        + t**2 * ((3 - 2 * t) * points[1:] - (1 - t) * slopes[1:])
    )  # fmt: skip
    return np.vstack([*pieces.swapaxes(0, 1), points[-1]])
