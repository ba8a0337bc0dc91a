"""A perceptron as a scorer: its encoding of the rows, then its halfspace."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.scorers.encoder import Encoder
from paceptron.scorers.halfspace import Halfspace

LIFTED_ORIGINS = 8


@dataclass(frozen=True, eq=False)
class Perceptron:
    encoder: Encoder
    halfspace: Halfspace

    @property
    def explained_by(self) -> str:
        return "integrated_gradients" if self.halfspace.lifted else "exact"

    def cost(self, explain: bool) -> float:
        inputs, centres = len(self.encoder.column), len(self.halfspace.centres)
        scoring = 0.005 * inputs + 0.01 * centres + 0.0001 * (self.halfspace.weights.size + inputs * centres)
        return scoring * 10 * len(self._origins) if explain else scoring

    def scores(self, X: Floats, Z: Floats | None = None) -> Floats:
        return self.halfspace.scores(self.encoder(X) if Z is None else Z)

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        Z = self.encoder(X)
        parts = [
            self.halfspace.seen_from(origin).contributions(Z - origin, classes) for origin in self._origins
        ]
        base, by_input = (np.mean(part, axis=0) for part in zip(*parts, strict=True))
        by_feature = np.zeros_like(X)
        np.add.at(by_feature.T, self.encoder.column, by_input.T)
        return base, by_feature

    @cached_property
    def _origins(self) -> Floats:
        """The encoded rows that an explanation starts from: numbers at their mean, and categories in their mix.

        From a row with no category at all, every value of a column could count against the same class.
        """
        if not self.encoder.mix.any():
            return np.zeros((1, len(self.encoder.column)))
        if self.halfspace.lifted:  # its score at a blend of categories is not the blend of their scores
            return self.encoder.typical_rows(LIFTED_ORIGINS)
        return self.encoder.mix[None]
