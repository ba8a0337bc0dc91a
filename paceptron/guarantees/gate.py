"""Whether a candidate may replace the live version: a paired test that holds however often it is read.

It is a sequential test of non-inferiority, by betting on a bounded mean (Waudby-Smith and Ramdas, 2024).
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from paceptron.guarantees.outcomes import Outcomes, wrong

Verdict = Literal["no_worse", "worse", "undecided"]

MARGIN = 0.02
BETS = np.array([0.9, 0.7, 0.5, 0.3, 0.1, 0.03])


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
        return self._log_e_value(win=margin + 1, loss=margin - 1, tie=margin)

    def verdict(self, margin: float, delta: float) -> Verdict:
        """What the rows show of the candidate. `no_worse` and `worse` are each wrong with probability at most delta."""
        enough = -math.log(delta)
        if self.log_evidence(margin) >= enough:
            return "no_worse"
        # The opposite bet, scaled so that a row never costs more than the stake.
        against = self._log_e_value(win=-1, loss=(1 - margin) / (1 + margin), tie=-margin / (1 + margin))
        return "worse" if against >= enough and not self.is_worst_case else "undecided"

    def _log_e_value(self, win: float, loss: float, tie: float) -> float:
        """The log of the mean e-value over `BETS`, given the payoff of a win, a loss and a tie."""
        counts = np.array([self.wins, self.losses, self.rows - self.wins - self.losses])
        by_bet = np.log1p(np.outer(BETS, [win, loss, tie])) @ counts
        return float(np.logaddexp.reduce(by_bet)) - math.log(len(BETS))
