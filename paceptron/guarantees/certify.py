"""From held-out scores to promises. It knows nothing of where the scores came from."""

from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees.bounds import ASSUMPTIONS, risk_bound, rows_needed, set_threshold
from paceptron.model.decision import Rule, log_softmax
from paceptron.model.report import Guarantee, Measurements, Shortfall
from paceptron.model.schema import Label

# A row's score differs in its last bits with the size of its batch. This keeps the row that set a
# threshold on the same side of it, and can only make a set larger.
ROUNDING = 1e-7


@dataclass(frozen=True)
class Certificate:
    rule: Rule
    measurements: Measurements


def certify(
    scores: Floats, y: Indices, classes: tuple[Label, ...], temperature: float, epsilon: float, delta: float
) -> Certificate:
    """The rule to serve, and what it promises. Neither scorer nor temperature may depend on these rows."""
    log_p = log_softmax(scores / temperature)
    found = [set_threshold(log_p[y == index, index], epsilon, delta) for index in range(len(classes))]
    thresholds, supported = np.array(found).T
    rule = Rule(np.array(temperature), thresholds - ROUNDING)

    labels, predicted = list(map(str, classes)), rule.predicted(scores)
    matrix = confusion_matrix(y, predicted, len(classes))
    errors = len(y) - int(np.trace(matrix))
    guarantee = Guarantee(
        delta=delta,
        risk_bound=risk_bound(errors, len(y), delta),
        epsilon=dict(zip(labels, supported.tolist(), strict=True)),
        requested_epsilon=epsilon,
        unsupported={
            label: Shortfall(count, rows_needed(epsilon, delta))
            for label, count, got in zip(labels, matrix.sum(axis=1).tolist(), supported, strict=True)
            if got > epsilon
        },
        assumptions=list(ASSUMPTIONS),
    )
    measurements = Measurements(
        test_score=(len(y) - errors) / len(y),
        test_errors=errors,
        n_test=len(y),
        confusion_matrix=matrix.tolist(),
        precision=_shares(labels, matrix.diagonal(), matrix.sum(axis=0)),
        recall=_shares(labels, matrix.diagonal(), matrix.sum(axis=1)),
        calibration_error=calibration_error(np.exp(log_p[np.arange(len(y)), predicted]), predicted == y),
        guarantee=guarantee,
    )
    return Certificate(rule, measurements)


def confusion_matrix(y: Indices, predicted: Indices, n_classes: int) -> Indices:
    """Counts, with a row for each true class."""
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(right))


def _shares(labels: list[str], hits: Indices, totals: Indices) -> dict[str, float | None]:
    """A share with nothing to count is None."""
    counts = zip(labels, hits.tolist(), totals.tolist(), strict=True)
    return {label: hit / total if total else None for label, hit, total in counts}
