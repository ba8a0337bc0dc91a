"""The perceptron itself, in numpy: a halfspace on scaled features, or on a fixed RBF lift of them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paceptron.arrays import Floats, Indices

# Rows lifted at once: few enough for their kernel values to stay in the processor's cache.
BLOCK_ROWS = 64


@dataclass(frozen=True, eq=False)
class Halfspace:
    """Scores are `lift(z) @ weights + bias`, a column to a class. For two classes they are -s and s."""

    weights: Floats  # (n_inputs or n_centres, n_classes)
    bias: Floats  # (n_classes,)
    # lift(z) is exp(-gamma |z - centre|^2) for each centre, or z itself where there are none.
    centres: Floats  # (n_centres, n_inputs)
    gamma: Floats  # a scalar

    @property
    def lifted(self) -> bool:
        return len(self.centres) > 0

    @cached_property
    def _exponent(self) -> Floats:
        """The matrix that takes (z, |z|^2, 1) to -gamma |z - centre|^2."""
        squares = (self.centres**2).sum(axis=1)
        return np.ascontiguousarray(
            -self.gamma * np.vstack([-2 * self.centres.T, np.ones_like(squares), squares])
        )

    def scores(self, Z: Floats) -> Floats:
        """(n_rows, n_inputs) to (n_rows, n_classes)."""
        if not self.lifted:
            scores: Floats = Z.dot(self.weights)
            return scores + self.bias
        extended = np.ones((len(Z), Z.shape[1] + 2))
        extended[:, :-2] = Z
        extended[:, -2] = np.vecdot(Z, Z)
        scores = np.empty((len(Z), len(self.bias)))
        for start in range(0, len(Z), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            kernel = extended[block].dot(self._exponent)
            scores[block] = np.exp(kernel, out=kernel).dot(self.weights)
        return scores + self.bias

    def seen_from(self, origin: Floats) -> "Halfspace":
        """The halfspace that gives `z - origin` the scores that this one gives `z`."""
        if self.lifted:
            return replace(self, centres=self.centres - origin)
        return replace(self, bias=self.bias + origin @ self.weights)

    def contributions(self, Z: Floats, classes: Indices) -> tuple[Floats, Floats]:
        """Split each row's score for its class into the score at z = 0 and a share for each input.

        The shares are integrated gradients (Sundararajan, Taly and Yan, 2017) along the line from 0 to
        the row. That is weight times input for a plain halfspace, and has a closed form for the lift.
        """
        base = self.scores(np.zeros((1, Z.shape[1])))[0, classes]
        if not self.lifted:
            return base, self.weights.T[classes] * Z
        blocks = (slice(start, start + BLOCK_ROWS // 8) for start in range(0, len(Z), BLOCK_ROWS // 8))
        return base, np.vstack(
            [self._integrals(Z[block], self.weights.T[classes[block]]) for block in blocks]
        )

    def _integrals(self, Z: Floats, weights: Floats) -> Floats:
        # At distance t along the line, a centre's kernel is a bell: height * exp(-gamma (t - nearest)^2).
        length = np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-100)
        direction = Z / length
        nearest = direction @ self.centres.T
        heights = weights * np.exp(self.gamma * nearest**2 + self._exponent[-1])
        root = math.sqrt(self.gamma)
        start, end = -root * nearest, root * (length - nearest)
        area = heights * math.sqrt(math.pi) / (2 * root) * (_erf(end) - _erf(start))
        rise = heights * (np.exp(-(end**2)) - np.exp(-(start**2)))
        along = (rise - 2 * self.gamma * nearest * area).sum(axis=1, keepdims=True)
        shares: Floats = direction * (direction * along + 2 * self.gamma * area @ self.centres)
        return shares


def _erf(x: Floats) -> Floats:
    """numpy has no erf. This is Abramowitz and Stegun's 7.1.26, good to 2e-7; its error cancels in a row's sum."""
    t = 1 / (1 + 0.3275911 * np.abs(x))
    tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.copysign(1 - tail * np.exp(-(x**2)), x)
