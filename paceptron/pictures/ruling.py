"""Removes the lines of ruled and squared paper: straight lines that cross the whole picture."""

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.pictures.morphology import Levels, dilated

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
