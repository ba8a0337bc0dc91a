"""How a model does on a user's labelled rows: the way to check its guarantee on their own population."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paceptron.arrays import Mask
from paceptron.errors import quoted
from paceptron.guarantees.bounds import ASSUMPTIONS, check_probability, risk_bound
from paceptron.guarantees.certify import confusion_matrix
from paceptron.guarantees.independence import independent_rows
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import Data, read_labelled
from paceptron.model import Model

FRESH_ROWS = (
    "This file's rows are the held-out rows here. If the model was trained or chosen on any of them, the "
    "bounds are void and the accuracy is too high. That cannot be told from the file."
)


def evaluate(
    model: Model, data: Data, target: str | int, *, label: Sequence[str] = (), delta: float = 0.05
) -> dict[str, Any]:
    """Measure a model on a file or a DataFrame whose labels are in `target`, as `paceptron evaluate --json` does."""
    check_probability("delta", delta)
    return measure(model, read_labelled(data, model.schema, str(target), label), delta)


def measure(model: Model, data: Dataset, delta: float) -> dict[str, Any]:
    """Shares are of all rows. The bounds count repeated rows as training does."""
    y, classes = data.y, model.schema.classes
    answers = model.predict(data.X)
    predicted, sets = np.array(list(map(classes.index, answers.predictions))), answers.sets
    right = predicted == y
    covered = np.array([classes[index] in labels for index, labels in zip(y.tolist(), sets, strict=True)])
    independent, duplicates = independent_rows(data.X, y)
    counted = np.isin(np.arange(len(y)), independent)

    def failure_bound(good: Mask, rows: Mask) -> float:
        return risk_bound(int((~good & rows & counted).sum()), int((rows & counted).sum()), delta)

    epsilon = model.report.guarantee.epsilon
    by_class, notes = {}, [*data.notes, *duplicates]
    for index, label in enumerate(map(str, classes)):
        rows = y == index
        by_class[label] = {
            "rows": int(rows.sum()),
            "recall": float(right[rows].mean()) if rows.any() else None,
            "coverage": float(covered[rows].mean()) if rows.any() else None,
            "coverage_bound": 1 - failure_bound(covered, rows) if rows.any() else None,
            "promised_coverage": 1 - epsilon[label],
        }
        # The same bound from the other side: the most that coverage can be.
        if failure_bound(~covered, rows) < 1 - epsilon[label]:
            notes.append(
                f"Sets miss {quoted(label)} more often than promised, by more than chance explains at this "
                "delta. The guarantee does not carry over to these rows: check the labels, or train on such rows."
            )
    return {
        "model": model.name,
        "version": model.version,
        "rows": len(y),
        "errors": int((~right).sum()),
        "accuracy": float(right.mean()),
        "delta": delta,
        "risk_bound": failure_bound(right, counted),
        "bound_rows": len(independent),
        "bound_errors": int((~right & counted).sum()),
        "coverage": float(covered.mean()),
        "single_label_share": sum(len(labels) == 1 for labels in sets) / len(y),
        "warned_rows": len(answers.warnings),
        "classes": list(classes),
        "confusion_matrix": confusion_matrix(y, predicted, len(classes)).tolist(),
        "by_class": by_class,
        "notes": notes,
        "assumptions": [FRESH_ROWS, *ASSUMPTIONS],
    }
