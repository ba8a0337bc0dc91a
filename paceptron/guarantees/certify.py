"""What the held-out rows show: the thresholds of the prediction sets, the bounds, and the scores."""

from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from paceptron.arrays import Floats, Indices
from paceptron.guarantees.bounds import ASSUMPTIONS, risk_bound, rows_needed, set_threshold
from paceptron.learning.calibration import calibration_error
from paceptron.model.schema import Label

# A row's score differs in its last bits with the size of its batch. This keeps the row that set a
# threshold on the same side of it, and can only make a set larger.
ROUNDING = 1e-7


def promise(
    log_p: Floats, y: Indices, classes: tuple[Label, ...], epsilon: float, delta: float
) -> tuple[Floats, dict[str, Any]]:
    """Each class's threshold and the guarantee, from the held-out rows' calibrated log-probabilities."""
    labels, counts = list(map(str, classes)), np.bincount(y, minlength=len(classes)).tolist()
    found = [set_threshold(log_p[y == index, index], epsilon, delta) for index in range(len(classes))]
    thresholds, supported = np.array(found).T
    guarantee = {
        "delta": delta,
        "risk_bound": risk_bound(int(np.count_nonzero(log_p.argmax(axis=1) != y)), len(y), delta),
        "epsilon": dict(zip(labels, supported.tolist(), strict=True)),
        "requested_epsilon": epsilon,
        "unsupported": {
            label: {"held_out_rows": count, "rows_needed": rows_needed(epsilon, delta)}
            for label, count, got in zip(labels, counts, supported, strict=True)
            if got > epsilon
        },
        "assumptions": list(ASSUMPTIONS),
    }
    return thresholds - ROUNDING, guarantee


def held_out_scores(log_p: Floats, y: Indices, classes: tuple[Label, ...]) -> dict[str, Any]:
    """Accuracy and its kin. A precision or recall with nothing to count is None."""
    predicted = log_p.argmax(axis=1)
    matrix = confusion_matrix(y, predicted, labels=range(len(classes)))
    right = int(np.trace(matrix))

    def shares(totals: Indices) -> dict[str, float | None]:
        hits = zip(classes, matrix.diagonal().tolist(), totals.tolist(), strict=True)
        return {str(label): hit / total if total else None for label, hit, total in hits}

    return {
        "test_score": right / len(y),
        "test_errors": len(y) - right,
        "n_test": len(y),
        "confusion_matrix": matrix.tolist(),
        "precision": shares(matrix.sum(axis=0)),
        "recall": shares(matrix.sum(axis=1)),
        "calibration_error": calibration_error(np.exp(log_p.max(axis=1)), predicted == y),
    }
