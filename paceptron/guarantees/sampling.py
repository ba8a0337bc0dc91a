"""Whether labelled cases may be a random sample of traffic, by the answers that they got.

Which rows get a label usually depends on the answer: its class, and whether it was for review. Each such pair is a
stratum, and within one the labelled rows are still a random sample. A mix is a count for each stratum.
"""

import math

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees.outcomes import Outcomes, Promise
from paceptron.guarantees.sequential import interval

CHI_SQUARED = 6.63  # which one share's G statistic passes by chance once in a hundred looks
LEAST_RATIO = (
    1.1  # Shares that are nearer than this bias no test enough to matter, however sure the difference is.
)


def mix_of(outcomes: Outcomes, counts: Indices, n_classes: int) -> Indices:
    """Each class's automatic answers, and then its answers for review, class after class."""
    strata = 2 * outcomes["predicted"].astype(np.intp) + outcomes["review"]
    return np.bincount(strata, counts, 2 * n_classes).astype(np.intp)


def strata_of(promise: Promise, n_classes: int, has_review: bool) -> Mask:
    """The strata that the promise's rows may be in."""
    predicted, review = np.divmod(np.arange(2 * n_classes), 2)
    spanned: Mask = review <= has_review if promise.review is None else review == promise.review
    return spanned & (predicted == promise.index) if promise.kind == "precision" else spanned


def differs(labelled: Indices, traffic: Indices) -> Mask:
    """For each row of `traffic`, which is a mix, whether some share of the labelled mix is plainly another.

    It is the G-test of each stratum against the rest. A wrong yes only leaves a promise untested for a while, so the
    test is far more ready to fire than an alarm is.
    """
    hits = np.stack(np.broadcast_arrays(labelled, traffic)).astype(float)
    rows = hits.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled, (one, other) = hits.sum(axis=0) / rows.sum(axis=0), hits / rows
        seen, expected = np.stack([hits, rows - hits]), np.stack([rows * pooled, rows * (1 - pooled)])
        g = 2 * np.nansum(seen * np.log(seen / expected), axis=(0, 1))
        is_apart = np.maximum(one, other) > LEAST_RATIO * np.minimum(one, other)
    plainly: Mask = (is_apart & (g > CHI_SQUARED + 2 * math.log(max(1, len(labelled) - 1)))).any(axis=-1)
    return plainly


def stratified_limits(errors: Indices, rows: Indices, traffic: Indices, delta: float) -> list[float]:
    """Limits on the error of all traffic, from each stratum's. One with no label could be all right or all wrong."""
    if not traffic.any():
        return [0.0, 1.0]
    limits: Floats = interval(errors, rows, delta / int(np.count_nonzero(traffic)))
    weighted: list[float] = (traffic @ limits / traffic.sum()).tolist()
    return weighted
