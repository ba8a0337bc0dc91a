"""The inequalities behind the guarantees, as pure functions. The service uses them, so they need no SciPy."""

import math
from bisect import bisect
from functools import lru_cache

import numpy as np

from paceptron.arrays import Floats, Indices

BISECTIONS = 50
ASSUMPTIONS = (
    "Future rows are drawn independently from the same population as the held-out rows, with the same mix of "
    "classes, and are measured in the same way.",
    "Rows that come from another source, or are gathered in another way, are not drawn like that, and nothing is "
    "promised for them.",
    "The held-out rows played no part in fitting or choosing the model. Training again until the score looks "
    "good voids the bounds.",
    "Each bound may fail with probability delta, on its own: the promise is for each class, not for all at once, "
    "and for the share of rows, not for any one row.",
)


def binomial_cdf(k: int, n: int, p: float) -> float:
    """The chance of at most k events in n trials. Terms that are too far out to add anything are left out.

    >>> round(binomial_cdf(1, 3, 0.5), 12)
    0.5
    """
    if k >= n or k > n * p + 8 * math.sqrt(n * p) + 30:
        return 1.0
    if p >= 1:
        return 0.0
    log_last = (
        math.lgamma(n + 1)
        - math.lgamma(k + 1)
        - math.lgamma(n - k + 1)
        + k * math.log(p)
        + (n - k) * math.log1p(-p)
    )
    counts = np.arange(k, max(0, k - 17 * math.isqrt(k) - 80), -1)
    log_ratios = np.log(counts / (n - counts + 1) * (1 - p) / p).cumsum()  # of each earlier term to the last
    return math.exp(log_last) + float(np.exp(log_last + log_ratios).sum())


@lru_cache(4096)
def risk_bound(errors: int, rows: int, delta: float) -> float:
    """The one-sided limit of Clopper and Pearson (1934).

    If the rows are independent draws that the classifier did not depend on, its true risk is at most this,
    with probability 1 - delta.

    >>> round(risk_bound(4, 143, 0.05), 5)
    0.06286
    """
    bound = 1.0
    for halving in range(1, BISECTIONS + 1):
        if binomial_cdf(errors, rows, bound - 0.5**halving) <= delta:
            bound -= 0.5**halving
    return bound


def least_risk(errors: int, rows: int, delta: float) -> float:
    """The lower Clopper-Pearson limit: with probability 1 - delta, the true risk is at least this."""
    return 1 - risk_bound(rows - errors, rows, delta)


def least_shares(hits: Indices, totals: Indices, delta: float, deciding: int = 0) -> Floats:
    """Lower Clopper-Pearson limits on some shares of one sample's rows, such as each class's precision.

    Where one of the rows is `deciding`, in that it set the rule, the limits leave it out and hold whichever it
    was: a sample compression bound (Littlestone and Warmuth, 1986).

    >>> least_shares(np.array([90, 0]), np.array([100, 0]), 0.05).round(4).tolist()
    [0.8363, 0.0]
    """
    level = delta / max(1, int(totals.sum())) ** deciding
    counts = zip((hits - deciding).tolist(), (totals - deciding).tolist(), strict=True)
    return np.array([least_risk(hit, total, level) if hit > 0 else 0.0 for hit, total in counts])


def class_bounds(
    matrix: Indices, delta: float, favoured: tuple[int, float] | None = None
) -> tuple[Floats, Floats]:
    """Lower limits on each class's precision and recall, from a confusion matrix of independent rows.

    `favoured` is the place and the promised recall of a class whose trigger is one of these rows' scores. The other
    classes' rows played no part in that, so their recalls need no allowance.
    """
    precision = least_shares(matrix.diagonal(), matrix.sum(axis=0), delta, deciding=int(bool(favoured)))
    recall = least_shares(matrix.diagonal(), matrix.sum(axis=1), delta)
    if favoured:
        recall[favoured[0]] = favoured[1]
    return precision, recall


def rows_needed(epsilon: float, delta: float) -> int:
    """The fewest held-out rows of a class that can support a promise of (epsilon, delta).

    >>> rows_needed(0.05, 0.05)
    59
    """
    return math.ceil(math.log(delta) / math.log1p(-epsilon))


def misses_allowed(rows: int, epsilon: float, delta: float) -> int:
    """The most misses among `rows` that still prove a rate of at most epsilon, or -1 if the rows are too few.

    >>> misses_allowed(104, 0.05, 0.05)
    1
    """
    return bisect(range(rows), delta, key=lambda misses: binomial_cdf(misses, rows, epsilon)) - 1


def set_threshold(
    scores: Floats, epsilon: float, delta: float, sure: int | None = None
) -> tuple[float, float]:
    """A threshold for one class's prediction sets, and the epsilon that it promises.

    This is class-conditional conformal prediction, with a PAC threshold (Vovk, 2012).
    `scores` are those of independent held-out rows of the class. With probability 1 - delta, at most the
    returned epsilon of its future rows score below the threshold (a binomial tolerance limit). That is the
    epsilon asked for, unless there are too few rows for it.

    Where only `sure` of the rows are known to be held out, the others can lower the threshold but not raise it.
    """
    if not len(scores):
        return math.inf, 1.0
    n = len(scores) if sure is None else int(sure)
    allowed = misses_allowed(n, epsilon, delta)
    if allowed < 0:
        return float(scores.min()), risk_bound(0, n, delta)
    return float(np.sort(scores)[allowed]), epsilon


def realizable_sample_size(vc_dimension: int, epsilon: float, delta: float) -> int:
    """Rows that suffice for ERM to reach risk epsilon, when some hypothesis makes no error.

    The bound of Blumer, Ehrenfeucht, Haussler and Warmuth (1989).
    """
    return math.ceil(max(4 * math.log2(2 / delta), 8 * vc_dimension * math.log2(13 / epsilon)) / epsilon)


def agnostic_sample_size(vc_dimension: int, epsilon: float, delta: float) -> int:
    """Rows that suffice for ERM to come within epsilon of the best hypothesis, on any distribution.

    The uniform-convergence bound of Anthony and Bartlett (1999).
    """
    return math.ceil(64 / epsilon**2 * (2 * vc_dimension * math.log(12 / epsilon) + math.log(4 / delta)))
