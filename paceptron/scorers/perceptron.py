"""The perceptron in numpy: an encoding of the rows, then a halfspace on that or on a fixed RBF lift of it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paceptron.arrays import MOST_GROUPED_ROWS, Floats, Indices, Mask, product

# Rows lifted at once: few enough for their kernel values to stay in the processor's cache.
BLOCK_ROWS = 64

LIFTED_ORIGINS = 8  # how many typical rows a lifted perceptron's explanation starts from


@dataclass(frozen=True, eq=False)
class Encoder:
    """Fills missing values, encodes categories one-hot, and scales. Each array has an entry for each input."""

    column: Indices  # the feature that the input comes from
    category: Floats  # the category that it stands for, or NaN for a number
    fill: Floats  # what stands in for a missing number
    offset: Floats
    scale: Floats
    # The share of training rows that have the input's category, and 0 for a number. Format 1 did not keep it.
    mix: Floats = field(default_factory=lambda: np.empty(0))

    def with_mix(self, X: Floats) -> "Encoder":
        """A copy that knows how often each category comes in these rows."""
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
            # A draw past the last category is a missing value.
            rows[:, inputs] = drawn[:, None] == np.arange(len(inputs))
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
        if math.isnan(np.vdot(Z, Z)):  # the quickest way to ask whether any value is missing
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
        is_exact = len(Z) <= MOST_GROUPED_ROWS
        if not self.lifted:
            return product(Z, self.weights, is_exact) + self.bias
        extended = np.ones((len(Z), Z.shape[1] + 2))
        extended[:, :-2] = Z
        extended[:, -2] = np.vecdot(extended[:, :-2], extended[:, :-2])
        scores = np.empty((len(Z), len(self.bias)))
        for start in range(0, len(Z), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            kernel = product(extended[block], self._exponent, is_exact)
            scores[block] = product(np.exp(kernel, out=kernel), self.weights, is_exact)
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
