"""Tables that help to choose a threshold or a limit on automatic errors, and what picking from them costs.

Delta is divided among a table's bounds (Bonferroni's correction), so they all hold at once and any line may be
picked. A version whose value may have been picked on its own held-out rows is certified at that smaller delta.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from paceptron.arrays import Floats
from paceptron.guarantees.bounds import least_shares
from paceptron.guarantees.held_out import Decided, HeldOut
from paceptron.guarantees.promises import Cutoff, Promises
from paceptron.model import Model
from paceptron.model.decision import Rule
from paceptron.model.fitted import Hashes, row_hashes
from paceptron.model.report import LimitLine, ThresholdLine, TradeOffs

THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
LIMITS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2)
THRESHOLD_BOUNDS = 2 * len(THRESHOLDS)  # a precision and a recall on each line
LEAST_ROWS = 10  # of a class, for it to be the one that the table is about
SKETCH_ROWS, SHARED_ROWS = 32, 4


def with_cutoff(rule: Rule, cutoff: Cutoff) -> Rule:
    """The rule, with this threshold in place of any other way of favouring a class."""
    plain = Rule(rule.temperature, rule.thresholds)
    return replace(plain, flagged=np.array([cutoff.index]), cutoff=np.array([cutoff.probability]))


def rule_delta(held_out: HeldOut, promises: Promises) -> float:
    """The delta for a bound that depends on which class is predicted."""
    return promises.delta / (THRESHOLD_BOUNDS if held_out.picked and promises.threshold else 1)


def limit_delta(held_out: HeldOut, promises: Promises) -> float:
    """The delta for the limit on automatic errors."""
    return line_delta(promises) if held_out.picked else promises.delta


def line_delta(promises: Promises) -> float:
    """The delta for each line of the table of limits."""
    return promises.delta / (THRESHOLD_BOUNDS if promises.threshold else 1) / len(LIMITS)


def trade_offs(held_out: HeldOut, rule: Rule, decided: Decided, promises: Promises, shown: int) -> TradeOffs:
    """The limits are for the rule that is served. `shown` is the sample whose figures the report gives."""
    counts = np.bincount(held_out.y, minlength=len(held_out.classes))
    rarest = min(
        range(len(counts)), key=lambda at: (counts[at] < LEAST_ROWS, counts[at] == 0, counts[at], -at)
    )
    index = named.index if (named := promises.threshold or promises.recall) else rarest
    thresholds = [
        _threshold_line(held_out, rule, Cutoff(index, threshold), promises.delta / THRESHOLD_BOUNDS, shown)
        for threshold in THRESHOLDS
    ]
    limits, delta = [], line_delta(promises)
    for max_error in LIMITS:
        least = decided.least_confidence(max_error, delta)
        limits.append(
            LimitLine(max_error, None if math.isinf(least) else least, decided.automatic_share(least))
        )
    return TradeOffs(held_out.classes[index], thresholds, limits)


def _threshold_line(held_out: HeldOut, rule: Rule, cutoff: Cutoff, delta: float, shown: int) -> ThresholdLine:
    matrices, at = Decided(held_out, with_cutoff(rule, cutoff)).matrices(), cutoff.index
    counts = [(matrix[at, at], matrix[:, at].sum(), matrix[at].sum()) for matrix in matrices]
    bounds = [least_shares(np.array([hits, hits]), np.array(totals), delta) for hits, *totals in counts]
    least_precision, least_recall = np.min(bounds, axis=0).tolist()
    hits, flagged, own = map(int, counts[shown])
    return ThresholdLine(
        cutoff.probability,
        flagged / int(matrices[shown].sum()),
        hits / flagged if flagged else None,
        least_precision,
        hits / own if own else None,
        least_recall,
    )


def sketch_of(X: Floats) -> Hashes:
    return np.unique(row_hashes(X))[:SKETCH_ROWS]


def may_be_picked(promises: Promises, X: Floats, earlier: Iterable[Model]) -> bool:
    """Whether an earlier version showed the trade-offs of these held-out rows before these values were asked for."""
    threshold = promises.threshold and promises.threshold.probability
    if not (threshold or promises.max_error):
        return False
    hashes = row_hashes(X)
    for model in earlier:
        had = model.report.guarantee
        values = had.threshold and had.threshold.probability, had.automatic and had.automatic.max_error
        is_new = (
            had.picked or threshold not in (None, values[0]) or promises.max_error not in (None, values[1])
        )
        if is_new and model.reference and np.isin(model.reference.sketch, hashes).sum() >= SHARED_ROWS:
            return True
    return False


def picking_caveats(held_out: HeldOut, promises: Promises) -> list[str]:
    """A caveat for a value that may have been picked on these rows, and is not a line of its table."""
    threshold = promises.threshold and promises.threshold.probability
    return [
        f"The bounds may be false: an earlier version showed these rows' trade-offs, and {value:g} is not a line "
        f"of that table. If it was chosen on them, give a line's value in `{option}`, or certify on other rows."
        for option, value, lines in (
            ("threshold", threshold, THRESHOLDS),
            ("max_error", promises.max_error, LIMITS),
        )
        if held_out.picked and value and value not in lines
    ]
