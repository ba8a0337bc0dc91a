"""Certification: from held-out scores to a decision rule and its promises, whichever scorer gave the scores.

The risk, and each class's precision and recall, get Clopper-Pearson bounds.
The prediction sets, and any promised recall, come from class-conditional
conformal prediction with a PAC threshold (Vovk, 2012). `automatic.py` sets any limit on automatic errors.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import InvalidInput, quoted
from paceptron.guarantees import figures
from paceptron.guarantees.automatic import CONFIDENCES
from paceptron.guarantees.bounds import (
    class_bounds,
    least_risk,
    least_shares,
    misses_allowed,
    risk_bound,
    rows_needed,
    set_threshold,
)
from paceptron.guarantees.held_out import Decided
from paceptron.guarantees.held_out import HeldOut as HeldOut
from paceptron.guarantees.independence import Sample
from paceptron.guarantees.outcomes import outcomes_of
from paceptron.guarantees.promises import Promises, Recall
from paceptron.guarantees.trade_offs import limit_delta, picking_caveats, rule_delta, trade_offs, with_cutoff
from paceptron.model.decision import Rule, top_class
from paceptron.model.report import (
    AutomaticPromise,
    Guarantee,
    Measurements,
    RecallPromise,
    Shortfall,
    Threshold,
)
from paceptron.model.schema import Label

# A row's score differs in its last bits with the size of its batch, most of all in a 32-bit graph. This keeps
# the rows that set a threshold on the same side of it, and can only make a set larger.
ROUNDING = 1e-4
CHOSEN = (
    "The threshold or limit was chosen without these held-out rows, or is a line of their table of trade-offs. "
    "The bounds allow for such a choice only if the version that showed the table was still live or the candidate."
)


@dataclass(frozen=True)
class Certificate:
    rule: Rule
    measurements: Measurements
    warnings: list[str]


def certify(held_out: HeldOut, temperature: float, promises: Promises) -> Certificate:
    """The rule to serve, and what it promises. The figures are of the sample that gives the highest risk bound."""
    rule = Rule(np.array(temperature), np.zeros(len(held_out.classes)))
    log_p, plain, y = rule.log_probabilities(held_out.scores), rule.unfavoured(held_out.scores), held_out.y
    thresholds, epsilons = _thresholds(held_out, log_p, promises)
    rule = replace(rule, thresholds=thresholds - ROUNDING)
    independent = [sample.rows for sample in held_out.samples if sample.independent]
    if recall := promises.recall:
        for rows in independent:
            check_enough_rows(recall, y[rows], held_out.classes, promises.delta)
        least = min(trigger(recall, log_p[rows], y[rows], promises.delta) for rows in independent)
        rule = replace(rule, favoured=np.array([recall.index]), trigger=np.array([least - ROUNDING]))
    if promises.threshold:
        rule = with_cutoff(rule, promises.threshold)
    decided = Decided(held_out, rule)
    if promises.max_error:
        least = decided.least_confidence(promises.max_error, limit_delta(held_out, promises))
        rule = replace(rule, automatic=np.array([least]))

    outcomes, delta = outcomes_of(rule, held_out.scores, y), rule_delta(held_out, promises)
    bounds = [
        _risk_bound(log_p[rows], y[rows], decided.predicted[rows], plain[rows], promises.recall, delta)
        for rows in decided.counted
    ]
    shown = int(np.argmax(bounds))
    rows = decided.counted[shown]
    log_p, y, outcomes = log_p[rows], y[rows], outcomes[rows]
    predicted = outcomes["predicted"]
    matrix = figures.confusion_matrix(y, predicted, len(held_out.classes))
    errors = int(np.count_nonzero(predicted != y))
    measurements = Measurements(
        test_score=(len(y) - errors) / len(y),
        test_errors=errors,
        n_test=len(y),
        confusion_matrix=matrix.tolist(),
        precision=figures.shares_by_class(held_out.classes, matrix.diagonal(), matrix.sum(axis=0)),
        recall=figures.shares_by_class(held_out.classes, matrix.diagonal(), matrix.sum(axis=1)),
        calibration_error=figures.calibration_error(
            np.exp(log_p[np.arange(len(y)), predicted]), predicted == y
        ),
        auc=figures.auc(log_p, y),
        balanced_accuracy=figures.balanced_accuracy(matrix),
        single_label_share=float(np.mean(~outcomes["several"])),
        guarantee=replace(
            _guarantee(held_out, promises, decided, max(bounds), epsilons),
            recall=_recall_promise(held_out, promises, rule, matrix),
            automatic=_automatic_promise(held_out, promises, rule, decided),
        ),
        trade_offs=trade_offs(held_out, rule, decided, promises, shown),
    )
    warnings = figures.neglected_classes(matrix, held_out.classes) + both_readings(held_out.samples, bounds)
    if promises.max_error and math.isinf(rule.automatic[0]):
        level = limit_delta(held_out, promises) / len(held_out.y) ** decided.deciding
        warnings.append(_all_for_review(len(y), promises.max_error, level))
    return Certificate(rule, measurements, warnings)


def _all_for_review(rows: int, max_error: float, delta: float) -> str:
    fewest = rows_needed(max_error, delta)
    too_few = f" Even with no error, that takes at least {fewest:,}." if rows < fewest else ""
    return (
        f"Every answer is for review, since these {rows:,} held-out rows cannot certify an error of at most "
        f"{max_error:g}.{too_few} Raise `max_error`, or hold out more rows."
    )


def both_readings(samples: Sequence[Sample], bounds: Sequence[float]) -> list[str]:
    """A warning that gives the risk bound under each way of counting the rows, unless only the first matters."""
    if len(samples) == 1 or (
        max(bounds) == bounds[0] and not any(other.independent for other in samples[1:])
    ):
        return []
    each = [f"{bound:.4f} counting {sample.reading}" for sample, bound in zip(samples, bounds, strict=True)]
    return [f"The risk bound is {', and '.join(each)}. The highest is the one given."]


def _thresholds(held_out: HeldOut, log_p: Floats, promises: Promises) -> tuple[Floats, Floats]:
    """For each class, the lowest threshold and the weakest epsilon that any sample gives."""
    thresholds, epsilons = np.full(len(held_out.classes), np.inf), np.zeros(len(held_out.classes))
    for sample in (sample for sample in held_out.samples if sample.independent):
        labels, sure = (
            held_out.y[sample.rows],
            np.bincount(held_out.y[sample.sure_rows], minlength=len(epsilons)),
        )
        for index in range(len(held_out.classes)):
            own = [] if index in held_out.unlearned else sample.rows[labels == index]
            threshold, epsilon = set_threshold(
                log_p[own, index], promises.epsilon, promises.delta, sure[index]
            )
            thresholds[index], epsilons[index] = (
                min(thresholds[index], threshold),
                max(epsilons[index], epsilon),
            )
    return thresholds, epsilons


def _risk_bound(
    log_p: Floats, y: Indices, predicted: Indices, plain: Indices, recall: Recall | None, delta: float
) -> float:
    bound = risk_bound(int(np.count_nonzero(predicted != y)), len(y), delta)
    if recall is None:
        return bound
    return max(bound, favoured_risk_bound(recall, log_p, y, predicted, delta, plain))


def _automatic_promise(
    held_out: HeldOut, promises: Promises, rule: Rule, decided: Decided
) -> AutomaticPromise | None:
    if promises.max_error is None:
        return None
    # These rows chose the least confidence, so the bounds on either side of it hold for every choice.
    delta = rule_delta(held_out, promises) / len(CONFIDENCES) / len(held_out.y) ** decided.deciding

    def precision(among: Mask) -> dict[str, float]:
        bounds = [
            least_shares(matrix.diagonal() - decided.deciding, matrix.sum(axis=0) - decided.deciding, delta)
            for matrix in decided.matrices(among)
        ]
        return held_out.by_class(np.min(bounds, axis=0))

    least, review = float(rule.automatic[0]), rule.for_review(decided.confidences)
    return AutomaticPromise(
        max_error=promises.max_error,
        confidence=None if math.isinf(least) else least,
        share=decided.automatic_share(least),
        precision=precision(~review),
        review_precision=precision(review),
    )


def _recall_promise(
    held_out: HeldOut, promises: Promises, rule: Rule, matrix: Indices
) -> RecallPromise | None:
    if promises.recall is None:
        return None
    others = np.delete(matrix, promises.recall.index, axis=0)
    return RecallPromise(
        label=held_out.classes[promises.recall.index],
        at_least=promises.recall.share,
        threshold=float(np.exp(rule.trigger[0])),
        false_alarms=float(others[:, promises.recall.index].sum() / others.sum()) if others.any() else None,
    )


def _guarantee(
    held_out: HeldOut, promises: Promises, decided: Decided, bound: float, epsilons: Floats
) -> Guarantee:
    labels, cutoff = list(map(str, held_out.classes)), promises.threshold
    favoured = (promises.recall.index, promises.recall.share) if promises.recall else None
    by_sample = [
        class_bounds(matrix, rule_delta(held_out, promises), favoured) for matrix in decided.matrices()
    ]
    precision, recall_bound = np.min(by_sample, axis=0)
    counts = np.bincount(held_out.y[held_out.samples[0].rows], minlength=len(labels)).tolist()
    return Guarantee(
        delta=promises.delta,
        risk_bound=bound,
        epsilon=held_out.by_class(epsilons),
        requested_epsilon=promises.epsilon,
        unsupported={
            label: Shortfall(count, rows_needed(promises.epsilon, promises.delta))
            for label, count, epsilon in zip(labels, counts, epsilons, strict=True)
            if epsilon > promises.epsilon
        },
        assumptions=[*held_out.assumptions, *([CHOSEN] if cutoff or promises.max_error else [])],
        caveats=[*held_out.caveats, *picking_caveats(held_out, promises)],
        precision=held_out.by_class(precision),
        recall_bound=held_out.by_class(recall_bound),
        threshold=Threshold(held_out.classes[cutoff.index], cutoff.probability) if cutoff else None,
        picked=held_out.picked,
    )


def check_enough_rows(recall: Recall, y: Indices, classes: tuple[Label, ...], delta: float) -> None:
    """Raise `InvalidInput` if the class has too few rows for the recall, rather than promise a weaker one."""
    have, need = np.count_nonzero(y == recall.index), rows_needed(1 - recall.share, delta)
    if have < need:
        most = np.floor(1000 * (1 - risk_bound(0, int(have), delta))) / 1000
        raise InvalidInput(
            f"A recall of {recall.share:g} needs {need:,} held-out rows of {quoted(classes[recall.index])}. "
            f"There are {have:,}, which support {most:g} at most.",
            advice="Add rows of that class, or ask for less in {recall}.",
        )


def trigger(recall: Recall, log_p: Floats, y: Indices, delta: float) -> float:
    """The log-probability that the promised share of the class's future rows reach, with probability 1 - delta."""
    return set_threshold(log_p[y == recall.index, recall.index], 1 - recall.share, delta)[0]


def favoured_risk_bound(
    recall: Recall, log_p: Floats, y: Indices, predicted: Indices, delta: float, plain: Indices | None = None
) -> float:
    """A bound on the risk of a rule whose trigger was set on these same rows, and is no higher than `trigger`.

    The risk is `share * misses + (1 - share) * others`, and delta is divided between those three. `plain` are the
    predictions without the trigger, by default the likeliest classes.
    """
    own = y == recall.index
    n_own, n_others = int(own.sum()), int((~own).sum())
    # The trigger depends on the class's own rows alone, so the other rows are an untouched test.
    others = risk_bound(int((predicted != y)[~own].sum()), n_others, delta / 2)
    # A missed row lies below the trigger, which is an order statistic. The plain rule, which was fixed
    # before these rows were seen, misses it too.
    below = max(0, misses_allowed(n_own, 1 - recall.share, delta))
    plain = top_class(log_p) if plain is None else plain
    missed_plainly = int(np.count_nonzero(plain[own] != recall.index))
    misses = risk_bound(min(below, missed_plainly), n_own, delta / 8)
    shares = least_risk(n_own, len(y), delta / 8), risk_bound(n_own, len(y), delta / 8)
    return max(share * misses + (1 - share) * others for share in shares)
