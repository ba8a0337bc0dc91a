"""A limit on the errors of automatic answers: selective classification, certified by Learn then Test.

Confidence thresholds are tried from the highest down, and the first that fails ends the search. Such a fixed
sequence needs no correction of delta (Angelopoulos, Bates, Candès, Jordan and Lei, 2021).
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees.bounds import binomial_cdf, rows_needed

# Falling, and finest near a half. No round number is among them, since a forest gives those to many rows.
CONFIDENCES: Floats = np.append(1 / (1 + np.exp(-np.sinh(np.arange(3.705, -3, -0.01)))), 0)
# The first test must not fail by bad luck, so it has rows for this many errors, and at least this share of all rows.
FIRST_ERRORS, FIRST_SHARE = 5, 0.05


@dataclass(frozen=True, eq=False)
class Ladder:
    """For each way of counting the held-out rows: how many reach each of `CONFIDENCES`, and their errors."""

    rows: Indices  # (n_samples, n_confidences)
    errors: Indices

    @classmethod
    def of(cls, confidences: Floats, wrong: Mask, samples: Sequence[Indices], deciding: int = 0) -> "Ladder":
        """`deciding` rows set the rule, and are taken away from those that are right."""
        rungs = np.searchsorted(-CONFIDENCES, -confidences)

        def reaching(rows: Indices) -> Indices:
            return np.bincount(rungs[rows], minlength=len(CONFIDENCES)).cumsum()

        errors = np.array([reaching(rows[wrong[rows]]) for rows in samples])
        return cls(np.maximum(np.array(list(map(reaching, samples))) - deciding, errors), errors)

    def least_confidence(self, max_error: float, delta: float) -> float:
        """The confidence from which, with probability 1 - delta, at most `max_error` of answers are wrong.

        It is infinite if none can be certified.
        """
        fewest, least = self.rows.min(axis=0), math.inf
        for rung in range(
            int(np.searchsorted(fewest, _first_rows(int(fewest[-1]), max_error, delta))), len(fewest)
        ):
            counts = zip(self.errors[:, rung].tolist(), self.rows[:, rung].tolist(), strict=True)
            if any(binomial_cdf(errors, rows, max_error) > delta for errors, rows in counts):
                break
            least = float(CONFIDENCES[rung])
        return least


def _first_rows(rows: int, max_error: float, delta: float) -> float:
    """How many of the rows the first test needs. That depends on their number alone, and on none of their labels."""
    roomy = bisect_left(
        range(rows // 2), True, key=lambda n: binomial_cdf(FIRST_ERRORS, n, max_error) <= delta
    )
    return max(roomy, FIRST_SHARE * rows, rows_needed(max_error, delta))
