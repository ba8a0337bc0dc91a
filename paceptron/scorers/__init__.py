"""Rows to scores. A model has one scorer, and knows it only by this interface."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput

# Rows are scored in blocks of about this many numbers, so that memory does not follow rows times width.
BLOCK_CELLS = 2**18

# The text behind each matrix entry that is no category's index, for a scorer that takes text as it came.
Texts = Mapping[float, str]


class Scorer(Protocol):
    """`X` is (n_rows, n_features), coded as `paceptron.model.schema` describes, and already validated."""

    @property
    def explained_by(self) -> str:
        """The name of the method behind `contributions`."""

    def cost(self, explain: bool) -> float:
        """About how many microseconds a row takes, by which the service tells light work from heavy."""

    def scores(self, X: Floats, Z: Floats | None = None) -> Floats:
        """(n_rows, n_classes) logits: the higher, the likelier. `Z` is the model's encoding of `X`, if at hand.

        An imported model that may decide on another class than the likeliest adds a last column: that class's index.
        """

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        """Each row's score for its one of `classes`, split into a base and a share for each feature."""


def scores_in_blocks(scorer: Scorer, X: Floats, width: int) -> Floats:
    """The scores of all rows, a block at a time. `width` is the most numbers that one row becomes on its way."""
    rows = max(1, BLOCK_CELLS // width)
    return np.vstack([scorer.scores(X[start : start + rows]) for start in range(0, len(X), rows)])


def takes(ask: Callable[[Floats], object], X: Floats) -> bool:
    try:
        ask(X)
    except InvalidInput:
        return False
    return True


def rows_taken(ask: Callable[[Floats], object], X: Floats) -> list[bool]:
    """Which rows `ask` takes without `InvalidInput`. A batch that it refuses is halved, down to single rows."""
    if not len(X) or takes(ask, X):
        return [True] * len(X)
    if len(X) == 1:
        return [False]
    return rows_taken(ask, X[: len(X) // 2]) + rows_taken(ask, X[len(X) // 2 :])
