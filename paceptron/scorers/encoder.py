"""Features as scaled numbers, which a halfspace and the envelope of the training rows both work on."""

import math
from dataclasses import dataclass, field, replace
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
    # The share of training rows that have the input's category, and 0 for a number. Format 1 did not keep it.
    mix: Floats = field(default_factory=lambda: np.empty(0))

    def with_mix(self, X: Floats) -> "Encoder":
        """The same, knowing how often each category comes in these rows."""
        inputs = zip(self.column, self.category, strict=True)
        return replace(self, mix=np.array([np.mean(X[:, column] == category) for column, category in inputs]))

    def typical_rows(self, count: int) -> Floats:
        """Encoded rows with every number at its mean, and with the categories in their mix."""
        rows, rng = np.zeros((count, len(self.column))), np.random.default_rng(0)
        for column in np.unique(self.column[~np.isnan(self.category)]):
            inputs = np.flatnonzero(self.column == column)
            drawn = np.searchsorted(
                self.mix[inputs].cumsum(), rng.permutation((np.arange(count) + 0.5) / count)
            )
            rows[:, inputs] = drawn[:, None] == np.arange(len(inputs))  # past the last one is a gap
        return rows

    @cached_property
    def _numbers_only(self) -> bool:
        return bool(np.isnan(self.category).all())

    def __call__(self, X: Floats) -> Floats:
        """(n_rows, n_features) to (n_rows, n_inputs)."""
        if not self._numbers_only:
            X = X[:, self.column]
            X = np.where(np.isnan(self.category), X, self.category == X)
        Z = X - self.offset
        if math.isnan(np.vdot(Z, Z)):  # the quickest way to ask whether there is any gap
            Z = np.where(np.isnan(Z), self.fill - self.offset, Z)
        Z /= self.scale
        return Z

    def unseen(self, X: Floats, Z: Floats) -> Mask | None:
        """Where `X` has a category that its encoding `Z` has no input for. None if there are no categories."""
        if self._numbers_only:
            return None
        inputs = ~np.isnan(self.category)
        columns = self.column[inputs]
        unseen = np.zeros(X.shape, bool)
        unseen[:, columns] = ~np.isnan(X[:, columns])
        rows, hits = Z[:, inputs].nonzero()
        unseen[rows, columns[hits]] = False
        return unseen
