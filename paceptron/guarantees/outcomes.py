"""How one version does on labelled cases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices
from paceptron.model import Model
from paceptron.model.fitted import Ids, Overlap

UNREADABLE, FITTED_ON, COUNTED = range(3)
NO_CLASS = -1  # a label that the version has no class for, and so gets wrong

OUTCOME = np.dtype(
    [
        ("block", "<u4"),
        ("use", "u1"),  # UNREADABLE, FITTED_ON or COUNTED; the other fields are of counted cases only
        ("label", "<i2"),
        ("predicted", "<i2"),
        ("in_set", "?"),
        ("several", "?"),
        ("doubt", "<f4"),  # 1 minus the confidence
    ]
)
Outcomes = NDArray[Any]

ROWS_AT_ONCE = 2048


def outcomes_of(model: Model, X: Floats, y: Indices, ids: Ids | None = None) -> Outcomes:
    """Of valid rows, as one block.

    Where fitted rows cannot be told from new cases among them, none counts, since any choice would be biased.
    """
    outcomes = np.zeros(len(X), OUTCOME)
    outcomes["block"], outcomes["label"] = 1, y
    overlap = model.fitted.among(model.schema, X, y, ids) if model.fitted else Overlap.none(len(X))
    outcomes["use"] = np.where(overlap.fitted | overlap.doubtful.any(), FITTED_ON, COUNTED)
    for start in range(0, len(X), ROWS_AT_ONCE):
        part, scores = outcomes[start : start + ROWS_AT_ONCE], model.scores(X[start : start + ROWS_AT_ONCE])
        log_p, predicted = model.rule.log_probabilities(scores), model.rule.predicted(scores)
        members, rows = model.rule.members(log_p, predicted), np.arange(len(part))
        part["predicted"] = predicted
        part["in_set"] = members[rows, part["label"]] & (part["label"] != NO_CLASS)
        part["several"] = members.sum(axis=1) > 1
        part["doubt"] = -np.expm1(log_p[rows, predicted])
    return outcomes
