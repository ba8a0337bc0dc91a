"""Whether a candidate may replace the live version: a paired test that holds however often it is read.

It is a sequential test of non-inferiority, by betting on a bounded mean (Waudby-Smith and Ramdas, 2024).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from paceptron.arrays import Floats
from paceptron.guarantees.outcomes import Outcomes, wrong

Verdict = Literal["no_worse", "worse", "undecided"]

MARGIN = 0.02
BETS = np.array([0.9, 0.7, 0.5, 0.3, 0.1, 0.03])
GROWTHS = np.geomspace(1.1, 10**4, 100)  # of the number of rows, for guessing how many would settle a test


@dataclass(frozen=True)
class PairedComparison:
    """Two versions on independent rows that neither was fitted on."""

    rows: int
    wins: int  # rows that only the candidate gets right
    losses: int  # rows that only the live version gets right
    # Whether doubtful rows were counted against the candidate, in which case they cannot show that it is worse.
    is_worst_case: bool = False

    @classmethod
    def of(cls, candidate: Outcomes, live: Outcomes) -> "PairedComparison":
        wins, losses = wrong(live) & ~wrong(candidate), wrong(candidate) & ~wrong(live)
        return cls(len(wins), int(wins.sum()), int(losses.sum()))

    def log_evidence(self, margin: float) -> float:
        """The log of the e-value against the claim that the candidate's error is higher by `margin` or more.

        Each row multiplies it by 1 + bet * (margin + d), where d is 1 for a win, -1 for a loss and 0 for a tie.
        Under the claim that has a mean of at most 1, so by Ville's inequality the e-value ever reaches 1 / delta
        with probability at most delta.

        >>> round(math.exp(PairedComparison(100, wins=15, losses=3).log_evidence(margin=0)), 4)
        28.2045
        """
        return float(_log_e_value(self.log_gains(margin)[0]))

    def verdict(self, margin: float, delta: float) -> Verdict:
        """What the rows show of the candidate. `no_worse` and `worse` are each wrong with probability at most delta."""
        return Bets.on([(self, 1.0)], margin).verdict(delta)

    def log_gains(self, margin: float, weight: float = 1.0) -> Floats:
        """(2, n_bets): what the rows make of each bet for the candidate, and against it. `weight` is at most 1."""
        counts, payoffs = (
            [self.wins, self.losses, self.rows - self.wins - self.losses],
            margin + np.array([1, -1, 0]),
        )
        # The opposite bet is scaled so that a row never costs more than the stake.
        sides = weight * np.array([payoffs, -payoffs / (1 + margin)])
        gains: Floats = np.log1p(BETS[:, None] * sides[:, None, :]) @ counts
        return gains


def _log_e_value(log_gains: Floats) -> Floats:
    """The log of the mean e-value over `BETS`, which are the last axis."""
    mean: Floats = np.logaddexp.reduce(log_gains, axis=-1) - math.log(len(BETS))
    return mean


@dataclass(frozen=True, eq=False)
class Bets:
    """The paired test on rows of several weights. Its margin is on the error rate in which each row has its weight."""

    log_gains: Floats
    rows: int
    is_worst_case: bool

    @classmethod
    def on(cls, parts: Sequence[tuple[PairedComparison, float]], margin: float) -> "Bets":
        gains = np.sum([part.log_gains(margin, weight) for part, weight in parts], axis=0)
        return cls(gains, sum(part.rows for part, _ in parts), any(part.is_worst_case for part, _ in parts))

    def verdict(self, delta: float) -> Verdict:
        is_no_worse, is_worse = _log_e_value(self.log_gains) >= -math.log(delta)
        return "no_worse" if is_no_worse else "worse" if is_worse and not self.is_worst_case else "undecided"

    def rows_needed(self, delta: float) -> int | None:
        """About how many more rows like these would settle it, if it is undecided and they would."""
        settled = _log_e_value(GROWTHS[:, None, None] * self.log_gains).max(axis=1) >= -math.log(delta)
        if self.verdict(delta) != "undecided" or not settled.any():
            return None
        return math.ceil(float(f"{(GROWTHS[settled.argmax()] - 1) * self.rows:.2g}"))
