"""Features as scaled numbers, which a halfspace and the envelope of the training rows both work on."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paceptron.arrays import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class Encoder:
    """Fills gaps, spreads categories one-hot, and scales. Each array has one entry an input."""

    column: Indices  # the feature that the input comes from
    category: Floats  # the category that it stands for, or NaN for a number
    fill: Floats  # what stands in for a missing number
    offset: Floats
    scale: Floats

    @cached_property
    def _numbers_only(self) -> bool:
        return bool(np.isnan(self.category).all())

    def __call__(self, X: Floats) -> Floats:
        """(n_rows, n_features) to (n_rows, n_inputs)."""
        if not self._numbers_only:
            X = X[:, self.column]
            X = np.where(np.isnan(self.category), X, self.category == X)
        Z = X - self.offset
        if math.isnan(Z.sum()):
            Z = np.where(np.isnan(Z), self.fill - self.offset, Z)
        Z /= self.scale
        return Z

    def unseen(self, X: Floats, Z: Floats) -> Mask | None:
        """Where `X` has a category that its encoding `Z` has no input for. None if there are no categories."""
        if self._numbers_only:
            return None
        unseen = np.zeros(X.shape, bool)
        for column in np.unique(self.column[~np.isnan(self.category)]):
            unseen[:, column] = ~np.isnan(X[:, column]) & ~Z[:, self.column == column].any(axis=1)
        return unseen
