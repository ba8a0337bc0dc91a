"""The digit model's recipe: a lifted perceptron, fitted on real rows, distorted copies and generated strokes."""

from itertools import chain

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.learning.recipe import Candidate, Lift, Recipe
from paceptron.pictures.grid import to_grid
from training.digit.distortion import distorted
from training.digit.strangers import stranger
from training.digit.strokes import stroke

COPIES = 20  # of each real row
STROKES = 30_000
STRANGERS = 6_000


def augment(X: Floats, y: Indices, rng: np.random.Generator) -> tuple[Floats, Indices, Indices]:
    """The data set has 13 writers from one country. Copies vary their hands, and strokes add other shapes.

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


LIFT = Lift(centres=1024, gamma=0.16, clustered=True)
RECIPE = Recipe([Candidate(step=4, passes=6, lift=LIFT)], folds=3, augment=augment)
