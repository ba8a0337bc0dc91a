"""The folds of cross-validation, inside the training rows."""

import numpy as np

from paceptron.arrays import Indices

ALWAYS_FITTED = -1  # in place of a fold


def deal_folds(y: Indices, folds: int, rng: np.random.Generator, groups: Indices | None = None) -> Indices:
    """A fold for each row, with classes spread evenly. The only row of a class is always fitted on.

    With `groups`, whole groups are dealt, each as if it were its first row.
    """
    if groups is not None:
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        return deal_folds(y[first], folds, rng)[group_of]
    order = np.lexsort((rng.random(len(y)), y))
    fold = np.empty_like(y)
    fold[order] = np.arange(len(y)) % folds
    return np.where(np.bincount(y)[y] == 1, ALWAYS_FITTED, fold)
