"""A promised recall: the score at which a class is predicted, and the risk of the rule that follows."""

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput, quoted
from paceptron.guarantees.bounds import misses_allowed, risk_bound, rows_needed, set_threshold
from paceptron.guarantees.promises import Recall
from paceptron.model.decision import top_class
from paceptron.model.schema import Label


def check_enough_rows(recall: Recall, y: Indices, classes: tuple[Label, ...], delta: float) -> None:
    """A weaker recall than was asked for is never promised in its place."""
    have, need = np.count_nonzero(y == recall.index), rows_needed(1 - recall.share, delta)
    if have < need:
        most = np.floor(1000 * (1 - risk_bound(0, int(have), delta))) / 1000
        raise InvalidInput(
            f"A recall of {recall.share:g} needs {need:,} held-out rows of {quoted(classes[recall.index])}. "
            f"There are {have:,}, which support {most:g} at most.",
            advice="Add rows of that class, or ask for less in {recall}.",
        )


def trigger(recall: Recall, log_p: Floats, y: Indices, delta: float) -> float:
    """With probability 1 - delta, the promised share of the class's future rows reach this log-probability."""
    return set_threshold(log_p[y == recall.index, recall.index], 1 - recall.share, delta)[0]


def favoured_risk_bound(recall: Recall, log_p: Floats, y: Indices, predicted: Indices, delta: float) -> float:
    """A bound on the risk of a rule whose trigger was set on these same rows, and is no higher than `trigger`.

    The risk is `share * misses + (1 - share) * others`, and delta is divided between those three.
    """
    own = y == recall.index
    n_own, n_others = int(own.sum()), int((~own).sum())
    # The trigger depends on the class's own rows alone, so the other rows are an untouched test.
    others = risk_bound(int((predicted != y)[~own].sum()), n_others, delta / 2)
    # A missed row lies below the trigger, which is an order statistic. The plain rule, which was fixed
    # before these rows were seen, misses it too.
    below = max(0, misses_allowed(n_own, 1 - recall.share, delta))
    missed_plainly = int(np.count_nonzero(top_class(log_p[own]) != recall.index))
    misses = risk_bound(min(below, missed_plainly), n_own, delta / 8)
    shares = 1 - risk_bound(n_others, len(y), delta / 8), risk_bound(n_own, len(y), delta / 8)
    return max(share * misses + (1 - share) * others for share in shares)
