"""Copies of real 8x8 digits as a slightly different hand would have written them."""

import numpy as np
from scipy import ndimage, special

from paceptron.arrays import Floats

FINE = 32  # the side of the bitmaps that the data set was counted from
# Standard deviations: of shifts, stretches and shears, of bends, and of the strokes' weight.
SPREAD = 0.085
WAVE = 0.04
WEIGHT = 0.07


def distorted(X: Floats, copies: int, rng: np.random.Generator) -> Floats:
    """(n_rows, 64) to (n_rows * copies, 64), from 0 to 16, with each row's copies together."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, FINE)] * 2, indexing="ij")
    affine, waves = [x, y, np.ones_like(x)], [x * y, np.cos(3 * y), np.sin(3 * y)]
    moves = np.concatenate([SPREAD * np.array(affine), WAVE * np.array(waves)])
    # The data set's digits always reach the top and the bottom, so those rows move only sideways.
    freedom = np.array([1.3 * (1 - y**2), np.ones_like(x)])
    rows = []
    for relief in _reliefs(X.reshape(-1, 8, 8) / 16):
        shifts = np.tensordot(rng.normal(size=(copies, 2, len(moves))), moves, axes=1) * freedom
        sources = (shifts + np.array([y, x]) + 1) * (FINE - 1) / 2
        moved = ndimage.map_coordinates(relief, sources.swapaxes(0, 1), order=1, mode="nearest")
        rows.append(_blocks(moved > rng.normal(0.5, WEIGHT, (copies, 1, 1))).reshape(copies, 64) * 16)
    return np.vstack(rows)


def _reliefs(grids: Floats) -> Floats:
    """Smooth 32x32 surfaces that, cut at a height of one half, give bitmaps with about these grids.

    Moving an 8x8 grid itself would blur it, so what moves is a likely bitmap behind it.
    """
    enlarge = ndimage.zoom(np.eye(8), (FINE / 8, 1), order=3, mode="reflect", grid_mode=True)
    heights = grids.copy()
    for _ in range(20):
        heights += (grids - _blocks(special.expit(20 * (enlarge @ heights @ enlarge.T - 0.5)))) / 2
    reliefs: Floats = enlarge @ heights @ enlarge.T
    return reliefs


def _blocks(bitmaps: np.ndarray) -> Floats:
    shares: Floats = bitmaps.reshape(-1, 8, FINE // 8, 8, FINE // 8).mean(axis=(2, 4))
    return shares
