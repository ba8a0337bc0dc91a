"""The digit model's recipe: a lifted perceptron, fitted on real rows, distorted copies and generated strokes."""

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.learning.recipe import Candidate, Lift, Recipe
from paceptron.pictures.grid import to_grid
from training.digit.distortion import distorted
from training.digit.strokes import stroke

COPIES = 20  # of each real row
STROKES = 24_000


def augment(X: Floats, y: Indices, rng: np.random.Generator) -> tuple[Floats, Indices, Indices]:
    """The data set has 13 writers from one country. Copies vary their hands, and strokes add other shapes."""
    origins = np.repeat(np.arange(len(X)), COPIES)
    digits = np.arange(STROKES) % 10
    strokes = np.array([to_grid(stroke(digit, rng)).ravel() for digit in digits.tolist()])
    # The data set's digits are not all as upright and as evenly inked as the reader makes a picture's.
    strokes[::3] = distorted(strokes[::3], 1, rng)
    return (
        np.vstack([distorted(X, COPIES, rng), strokes]),
        np.concatenate([y[origins], digits]),
        np.concatenate([origins, np.full(STROKES, -1)]),
    )


LIFT = Lift(centres=1024, gamma=0.16, clustered=True)
RECIPE = Recipe(
    [Candidate(step=12, passes=6, lift=LIFT), Candidate(step=2, passes=6, lift=LIFT, relaxed=True)],
    folds=3,
    augment=augment,
)
