"""The shipped digit model: a lifted perceptron, fitted on real rows, distorted copies and generated strokes."""

from itertools import chain

import numpy as np
from scipy import ndimage, special
from sklearn.datasets import load_digits

from paceptron.arrays import Floats, Indices
from paceptron.learning.recipe import Candidate, Lift, Recipe
from paceptron.model.rows import Dataset
from paceptron.model.schema import LABEL_COLUMN, Feature, Schema
from paceptron.pictures.grid import to_grid
from training.digit.strangers import stranger
from training.digit.strokes import stroke

COPIES = 20  # of each real row
STROKES = 30_000
STRANGERS = 6_000

LIFT = Lift(centres=1024, gamma=0.16, clustered=True)


def digit() -> Dataset:
    data = load_digits()
    features = tuple(Feature(name, minimum=0, maximum=16) for name in data.feature_names)
    layout = (*data.feature_names, LABEL_COLUMN)
    return Dataset(
        Schema(features, tuple(range(10)), layouts=(layout,), takes_pictures=True),
        data.data,
        data.target,
        "Handwritten digits by 13 writers, as 8x8 grids of ink: the test part of UCI's Optical Recognition "
        "of Handwritten Digits, by E. Alpaydin and C. Kaynak.",
    )


def augment(X: Floats, y: Indices, rng: np.random.Generator) -> tuple[Floats, Indices, Indices]:
    """Extra training rows: distorted copies of the real ones, generated digits, and marks that are no digit.

    The data set has 13 writers from one country, so copies vary their hands and generated digits add other shapes.
    Marks that are no digit take every label in turn, which teaches the model to be unsure of them.
    """
    origins = np.repeat(np.arange(len(X)), COPIES)
    labels = np.arange(STROKES + STRANGERS) % 10
    marks = chain(
        (stroke(digit, rng) for digit in labels[:STROKES].tolist()), (stranger(rng) for _ in range(STRANGERS))
    )
    grids = np.array([to_grid(mark).ravel() for mark in marks])
    # The data set's digits are not all as upright and as evenly inked as the reader makes a picture's.
    uneven = np.flatnonzero(rng.random(STROKES) < 0.5)
    grids[uneven] = distorted(grids[uneven], 1, rng)
    return (
        np.vstack([distorted(X, COPIES, rng), grids]),
        np.concatenate([y[origins], labels]),
        np.concatenate([origins, np.full(len(grids), -1)]),
    )


RECIPE = Recipe([Candidate(step=4, passes=6, lift=LIFT)], folds=3, augment=augment)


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
