"""Explanations for any scorer: Shapley values, sampled along fixed walks (Strumbelj and Kononenko, 2014).

A walk starts at a background row and takes on the explained row's values, one feature at a time. Each
feature is credited with the change of score at its step, so the shares add up however few the walks are.
"""

from collections.abc import Callable

import numpy as np

from paceptron.arrays import Floats, Indices

MAX_WALKS = 32
MAX_STEPS = 1024  # of all walks together, which bounds the cost of an explanation


def background_of(X: Floats, seed: int) -> Floats:
    """Rows with each column's mix of values. Every column is shuffled apart, so that no row is a record."""
    walks = 2 * int(np.clip(MAX_STEPS // (2 * X.shape[1]), 1, MAX_WALKS // 2))
    quantiles = ((np.arange(walks) + 0.5) / walks * len(X)).astype(int)
    return np.random.default_rng(seed).permuted(np.sort(X, axis=0)[quantiles], axis=0)


class Walks:
    def __init__(self, background: Floats) -> None:
        self._background = background
        walks, width = background.shape
        self._steps = min(width, MAX_STEPS // walks)
        # Each order is also walked backwards, which cancels much of the sampling's noise.
        places = np.random.default_rng(0).permuted(np.tile(np.arange(width), (walks // 2, 1)), axis=1)
        self._step_of = np.vstack([places, width - 1 - places]) * self._steps // width
        self.stops: int = walks * (self._steps + 1)  # the rows that are scored to explain one

    def contributions(
        self, scores: Callable[[Floats], Floats], X: Floats, classes: Indices
    ) -> tuple[Floats, Floats]:
        """Each row's base, the background's mean score for its class, and its features' shares."""
        base, shares = np.empty(len(X)), np.empty(X.shape)
        # Whether a feature has the row's value yet: (n_walks, n_steps + 1, n_features).
        taken = self._step_of[:, None, :] < np.arange(self._steps + 1)[:, None]
        for index, (row, column) in enumerate(zip(X, classes, strict=True)):
            stops = np.where(taken, row, self._background[:, None, :]).reshape(self.stops, -1)
            heights = scores(stops)[:, column].reshape(len(taken), -1)
            base[index], shares[index] = heights[:, 0].mean(), self._shares(row, np.diff(heights))
        return base, shares

    def _shares(self, row: Floats, rises: Floats) -> Floats:
        """Each feature's mean rise over the walks. Features that change at one step share its rise equally."""
        changed = (row != self._background) & ~(np.isnan(row) & np.isnan(self._background))
        places = np.arange(len(rises))[:, None], self._step_of
        sharers = np.zeros(rises.shape)
        np.add.at(sharers, places, changed)
        shares: Floats = (changed * (rises / np.maximum(sharers, 1))[places]).mean(axis=0)
        return shares
