"""The rows that a version was fitted on, as hashes. It is too easily right on those for them to test it."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Mask
from paceptron.model.schema import UNSEEN, Schema

Hashes = NDArray[np.uint64]

# Matches are put down to chance unless it would give so many with less than this probability.
SURPRISE = 0.005


def row_hashes(X: Floats) -> Hashes:
    """64 bits for each row of values, mixed column by column as in SplitMix64. Stored versions depend on it."""
    hashes = np.zeros(len(X), np.uint64)
    for column in X.T:
        alike = np.where(np.isnan(column), np.inf, column) + 0.0  # so that gaps are equal, and -0 is 0
        hashes += alike.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
        hashes ^= hashes >> np.uint64(31)
    return hashes


def _feature_hashes(schema: Schema, X: Floats) -> Hashes:
    if schema.category_columns:  # Training reads a category too rare to keep as a gap.
        X = X.copy()
        codes = X[:, schema.category_columns]
        X[:, schema.category_columns] = np.where(codes == UNSEEN, np.nan, codes)
    return row_hashes(X)


@dataclass(frozen=True, eq=False)
class FittedRows:
    hashes: Hashes  # sorted, each once
    common: Mask  # for each, whether separate cases of the training table had those features
    chance: Floats  # a scalar: about how often a new case has the features of a row that is not common
    # A scalar: whether the table had repeats that may have been copies, though `common` takes them for cases.
    doubtful: Mask = field(default_factory=lambda: np.array(False))

    @classmethod
    def of(cls, schema: Schema, fitted: Floats, cases: Floats, doubtful: bool) -> "FittedRows":
        """`cases` are all rows of the table that may be separate cases, fitted on or not."""
        hashes = np.unique(_feature_hashes(schema, fitted))
        seen, counts = np.unique(_feature_hashes(schema, cases), return_counts=True)
        # Good and Turing's estimate of how often a new case equals one that was seen once.
        chance = min(2 * np.count_nonzero(counts == 2) / len(cases), 0.99)
        return cls(hashes, np.isin(hashes, seen[counts > 1]), np.array(chance), np.array(doubtful))

    def among(self, schema: Schema, X: Floats) -> tuple[Mask, Mask]:
        """The rows of `X` that were surely fitted on, and those that may have been.

        New cases can equal old ones, and leaving those out would change the population that a bound is for.
        So a match is sure only if its features are not common, and chance does not explain so many.
        """
        hashes = _feature_hashes(schema, X)
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        matches: Mask = self.hashes[places] == hashes
        telling, none = matches & ~self.common[places], np.zeros(len(X), bool)
        if _surprising(int(telling.sum()), len(X), float(self.chance)):
            return telling, matches
        return none, matches if self.doubtful else none


def _surprising(events: int, rows: int, chance: float) -> bool:
    """Whether so many events have a probability below `SURPRISE`, by Chernoff's bound."""
    if events <= chance * rows:
        return False
    if chance == 0:
        return True
    parts = (events, chance), (rows - events, 1 - chance)
    return sum(count * math.log(count / rows / share) for count, share in parts if count) > -math.log(
        SURPRISE
    )
