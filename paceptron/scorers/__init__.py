"""Rows to scores. A model has one scorer, and knows it only by this interface."""

from typing import Protocol

from paceptron.arrays import Floats, Indices


class Scorer(Protocol):
    """`X` is (n_rows, n_features), coded as `paceptron.model.schema` describes, and already validated."""

    @property
    def explained_by(self) -> str:
        """The name of the method behind `contributions`."""

    def cost(self, explain: bool) -> float:
        """About how many microseconds a row takes, by which the service tells light work from heavy."""

    def scores(self, X: Floats) -> Floats:
        """(n_rows, n_classes) logits: the higher, the likelier."""

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        """Each row's score for its one of `classes`, split into a base and a share for each feature."""
