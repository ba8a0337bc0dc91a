"""A limit on the errors of automatic answers: selective classification, certified by Learn then Test.

Confidence thresholds are tried from the highest down, and one that fails ends the search. Such a fixed sequence
needs no correction of delta (Angelopoulos, Bates, Candès, Jordan and Lei, 2021). A few wrong labels among the surest
rows would end it at once, so it starts again further down, each time with a part of delta that was kept for that.
A search that gets there unbroken adds that part to its own: the fallback procedure (Wiens, 2003).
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
# The search starts again at these shares of the rows, each with one of delta's parts. So small a part is of use only
# with several times the rows of the first test, and otherwise stays with that.
RESTARTS, PARTS, RESTART_GROWTH = (0.25, 0.5, 1), 10, 4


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
        fewest = self.rows.min(axis=0)
        rows = int(fewest[-1])
        first = _first_rows(rows, max_error, delta)
        later = [share * rows for share in RESTARTS if share * rows >= RESTART_GROWTH * first]
        added = np.zeros(len(fewest) + 1, int)  # A start that the rows do not reach falls off the end.
        np.add.at(added, np.searchsorted(fewest, [first, *later]), [PARTS - len(later)] + [1] * len(later))
        least, parts = math.inf, 0
        for rung in range(len(fewest)):
            parts += int(added[rung])
            level = delta * parts / PARTS
            counts = zip(self.errors[:, rung].tolist(), self.rows[:, rung].tolist(), strict=True)
            if parts and all(binomial_cdf(errors, reached, max_error) <= level for errors, reached in counts):
                least = float(CONFIDENCES[rung])
            else:
                parts = 0
        return least


def _first_rows(rows: int, max_error: float, delta: float) -> float:
    """How many of the rows the first test needs. That depends on their number alone, and on none of their labels."""
    roomy = bisect_left(
        range(rows // 2), True, key=lambda n: binomial_cdf(FIRST_ERRORS, n, max_error) <= delta
    )
    return max(roomy, FIRST_SHARE * rows, rows_needed(max_error, delta))
