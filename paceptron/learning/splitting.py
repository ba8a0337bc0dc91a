"""The one split into training and held-out rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import train_test_split

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput
from paceptron.guarantees.independence import independent_rows

HELD_OUT = 0.4
MIN_CLASS_ROWS = 4


@dataclass(frozen=True, eq=False)
class Split:
    train: Indices
    test: Indices
    notes: tuple[str, ...]


def split(X: Floats, y: Indices, seed: int) -> Split:
    """Hold out 40% of each class. The only row of a class goes to training."""
    rows, notes = independent_rows(X, y)
    counts = np.bincount(y[rows])
    if np.count_nonzero(counts >= MIN_CLASS_ROWS) < 2:
        raise InvalidInput(
            f"Training needs two classes with at least {MIN_CLASS_ROWS} distinct rows each, and the largest "
            f"classes have {' and '.join(map(str, np.sort(counts)[::-1][:2]))}.",
            advice="Add rows, or check {target}.",
        )
    alone = counts[y[rows]] == 1
    shared = rows[~alone]
    size = max(int(np.ceil(HELD_OUT * len(shared))), np.count_nonzero(counts > 1))
    train, test = train_test_split(shared, test_size=size, stratify=y[shared], random_state=seed)
    return Split(np.concatenate([train, rows[alone]]), test, notes)
