"""Signs that the rows which are to certify a model are those that it was fitted on.

A model keeps no record of its rows, so these catch only the plainest cases.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput

LEAST_VALUES = 10  # of a column, for its mean to be unlike that of other rows
SUSPICIOUS_ROWS = 200  # with no error among them


def refuse_training_rows(estimator: Any, X: Floats) -> None:
    """A scaler remembers how many rows it saw, and their means."""
    means = [column.mean() for column in X.T if len(np.unique(column)) > LEAST_VALUES]
    for scaler in _scalers(estimator):
        if scaler.mean_ is not None and np.max(scaler.n_samples_seen_) == len(X):
            matches = np.isclose(scaler.mean_[:, None], means, rtol=1e-9, atol=0).any(axis=0)
            if matches.any() and matches.sum() >= min(2, len(means)):
                raise InvalidInput(
                    "The model was fitted on these very rows: its scaler has their number and their means. "
                    "No promise can rest on them.",
                    advice="Give rows that it never saw in {data}.",
                )


def suspicions(scores: Floats, y: Indices) -> list[str]:
    if len(y) < SUSPICIOUS_ROWS or (scores.argmax(axis=1) != y).any():
        return []
    return [f"The model is right on all {len(y):,} rows. If it was fitted on them, the promises are false."]


def _scalers(part: Any) -> Iterator[Any]:
    if isinstance(part, StandardScaler) and hasattr(part, "mean_"):
        yield part
    elif isinstance(part, BaseEstimator):
        yield from _scalers(list(vars(part).values()))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _scalers(item)
