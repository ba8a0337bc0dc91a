"""Rows to scores. A model has one scorer, and knows it only by this interface."""

from typing import Protocol

import numpy as np

from paceptron.arrays import Floats, Indices

# Rows are scored in blocks of about this many numbers, so that memory does not follow rows times width.
BLOCK_CELLS = 2**18


class Scorer(Protocol):
    """`X` is (n_rows, n_features), coded as `paceptron.model.schema` describes, and already validated."""

    @property
    def explained_by(self) -> str:
        """The name of the method behind `contributions`."""

    def cost(self, explain: bool) -> float:
        """About how many microseconds a row takes, by which the service tells light work from heavy."""

    def scores(self, X: Floats, Z: Floats | None = None) -> Floats:
        """(n_rows, n_classes) logits: the higher, the likelier. `Z` is the model's encoding of `X`, if at hand."""

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        """Each row's score for its one of `classes`, split into a base and a share for each feature."""


def scores_in_blocks(scorer: Scorer, X: Floats, width: int) -> Floats:
    """`width` is the most numbers that one row becomes on its way."""
    rows = max(1, BLOCK_CELLS // width)
    return np.vstack([scorer.scores(X[start : start + rows]) for start in range(0, len(X), rows)])
