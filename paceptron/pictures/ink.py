"""Tells ink from paper, whatever the paper's colour, its ruling, and the light that falls on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from paceptron.arrays import Floats, Indices
from paceptron.pictures.morphology import Levels, bounds, closed, dilated, eroded

Box = tuple[float, float, float, float]

FAINTEST = 2.5  # grey levels of 255
GRAIN_DEVIATIONS = 3.5
FLAT = 6  # grey levels by which compression may stir a flat background


@dataclass(frozen=True, eq=False)
class Ink:
    grey: Levels  # turned so that ink is dark
    depth: Levels  # how much darker than its paper each pixel is
    grain: float  # the depth that bare paper reaches

    @cached_property
    def sharpness(self) -> Levels:
        """High at the edge of a stroke, and low at the edge of a stain or a soft shadow."""
        return dilated(self.depth, 2) - eroded(self.depth, 2)


def find_ink(grey: Levels, light: bool, radius: float, tight: bool) -> Ink:
    """Ink is what is darker (or, if `light`, lighter) than its surroundings and narrower than twice `radius`.

    So a shadow or a table counts as paper, even with a hard edge. What runs along the picture's edge or
    right across it is not ink either, unless the picture is cropped so `tight` that the digit does that.
    """
    grey = 255 - grey if light else grey
    paper = closed(grey, min(round(radius), (min(grey.shape) - 1) // 2), bounded=tight)
    depth = paper - grey
    if not light:
        # Ink takes away a share of the light, so it is shallower in a shadow.
        depth *= np.minimum((paper.max() + 40) / (paper + 40), 2)
    # The lower quantiles, because up to half of a picture may be ink.
    low, usual = np.quantile(depth[::2, ::2], [0.08, 0.4]).tolist()
    depth = np.maximum(depth - np.float32(usual), 0)
    grain = max(GRAIN_DEVIATIONS * (usual - low), FAINTEST)
    grain = min(grain, max(float(depth.max()) / 2, FAINTEST)) if tight else grain
    return Ink(grey, depth if tight else unruled(depth, grain), grain)


def plain_ink(grey: Levels) -> tuple[Ink, bool] | None:
    """The ink of a drawing in one shade on a flat background, and whether it is the lighter of the two."""
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    paper = np.sort(rim)[len(rim) // 2]
    bare = np.mean(np.abs(rim - paper) < FLAT)
    if bare < 0.85:
        return None
    light = bool(grey.mean() > paper)
    depth = np.maximum(grey - paper if light else paper - grey, 0)
    marked = np.count_nonzero(np.abs(grey - paper) > FLAT)
    if not marked or np.count_nonzero(depth > depth.max() / 2) < marked / 4:
        return None
    if bare < 1 and (unruled(depth, FLAT) != depth).any():
        return None
    return Ink(255 - grey if light else grey, depth, FAINTEST), light


def unpadded(image: Image.Image) -> Image.Image:
    """A grey picture without the flat margin that was added to it, if there is one."""
    grey = np.asarray(image, dtype=np.int16)
    for corner in (grey[0, 0], grey[-1, -1]):
        differs = np.abs(grey - corner) > FLAT
        if not differs.any():
            break
        left, top, right, bottom = bounds(differs)
        inner = differs[top:bottom, left:right]
        # A solid rectangle is a photo, unless it is as narrow as a 1.
        if (
            min(inner.shape) > max(24, max(inner.shape) / 3)
            and inner.size < grey.size
            and inner.mean() > 0.85
        ):
            return image.crop((left + 1, top + 1, right - 1, bottom - 1))
    return image


def placing(box: Box, shape: tuple[int, ...]) -> Floats:
    """The matrix that takes (x, y, 1) in a view of this shape to the picture, of which it shows `box`."""
    left, top, right, bottom = box
    return np.array([[(right - left) / shape[1], 0, left], [0, (bottom - top) / shape[0], top], [0, 0, 1]])


def view(image: Image.Image, box: Box, scale: float) -> Levels:
    """Part of a picture, rescaled in floating point so that a hair-thin line is not rounded away."""
    left, top, right, bottom = box[0], box[1], min(box[2], image.width), min(box[3], image.height)
    size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    resample = Image.Resampling.BICUBIC if scale > 1 else Image.Resampling.BILINEAR
    return np.asarray(image.convert("F").resize(size, resample, (left, top, right, bottom))).clip(0, 255)


# Limits on the search for the lines of ruled paper.
MAX_SLOPE = 0.4
PROBES = 32  # places at which a line is looked for
MAX_MISSES = 3
MAX_LINES = 4000


def unruled(depth: Levels, grain: float) -> Levels:
    """The ink's depth without the lines. Strokes stay where they are darker than a line, or cross it."""
    slack = 1 + max(depth.shape) // 300  # for paper that is not quite flat
    near = dilated(depth, slack)
    upright = _level_lines(near.T, grain, slack).T
    if depth.shape[1] > 2 * depth.shape[0]:  # in a strip cut close around a number, a 1 crosses the picture
        upright[upright > 0.6 * depth.max()] = 0
    ruling = _level_lines(near, grain, slack) + upright
    if not ruling.any():
        return depth
    kept = np.where(depth > 1.25 * dilated(ruling, slack) + grain / 2, depth, 0)
    crossing: Levels = np.minimum(depth, dilated(kept, 2 * slack + 1))
    return crossing


def _level_lines(depth: Levels, grain: float, slack: int) -> Levels:
    """A picture of just the lines that run from left to right, each at its usual depth."""
    height, width = depth.shape
    tilts = np.arange(0, MAX_SLOPE * min(width, 2 * height), 2 * slack)
    slopes = np.repeat(np.concatenate([tilts, -tilts[1:]]) / width, height)
    middles = np.resize(np.arange(height), len(slopes))
    # A line may leave through the top or the bottom. There it can neither be seen nor missed.
    framed = np.pad(depth, ((1, 1), (0, 0)), constant_values=np.nan)

    def rows(columns: Indices) -> Indices:
        exact: Floats = middles[:, None] + slopes[:, None] * (columns - width / 2)
        return np.clip(exact.round().astype(np.intp) + 1, 0, height + 1)

    probes = np.linspace(0, width - 1, PROBES).astype(np.intp)
    misses = np.zeros(len(slopes), dtype=np.intp)
    for columns in probes.reshape(-1, 8).T:
        misses += (framed[rows(columns), columns] < grain / 2).sum(axis=1)
        slopes, middles, misses = (values[misses <= MAX_MISSES] for values in (slopes, middles, misses))
    lines = np.zeros(framed.shape, dtype=np.float32)
    if len(slopes):
        seen = np.sort(framed[rows(probes), probes], axis=1)
        counts = np.isfinite(seen).sum(axis=1)
        faint, usual = (seen[np.arange(len(seen)), counts * tenths // 10] for tenths in (1, 6))
        # A line is about as dark all along. A stroke with grain before and after it is not.
        # And a long stem stops short of an edge.
        ends = framed[rows(probes[[0, -1]]), probes[[0, -1]]]
        stops = (ends < 0.15 * usual[:, None]).any(axis=1)
        even = np.flatnonzero((faint > 0.3 * usual) & (counts > 0.6 * PROBES) & ~stops)
        even = even[np.argsort(-faint[even])[:MAX_LINES]]
        slopes, middles, columns = slopes[even], middles[even], np.arange(width)
        np.maximum.at(lines.ravel(), (rows(columns) * width + columns).ravel(), usual[even].repeat(width))
    return lines[1:-1]
