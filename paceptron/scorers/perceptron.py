"""A perceptron as a scorer: its encoding of the rows, then its halfspace."""

from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.scorers.encoder import Encoder
from paceptron.scorers.halfspace import Halfspace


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
        return scoring * 10 if explain else scoring

    def scores(self, X: Floats) -> Floats:
        return self.halfspace.scores(self.encoder(X))

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        base, by_input = self.halfspace.contributions(self.encoder(X), classes)
        by_feature = np.zeros_like(X)
        np.add.at(by_feature.T, self.encoder.column, by_input.T)
        return base, by_feature
