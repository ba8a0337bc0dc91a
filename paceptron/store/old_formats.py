"""Reading what earlier releases stored: format 1 from release 1.0, and format 2 from release 1.1."""

from dataclasses import replace
from typing import Any

import numpy as np

from paceptron.guarantees.bounds import class_bounds
from paceptron.model import Model
from paceptron.model.reference import Events

CUT_NOTE = "They are the commonest of"  # in the note on a column that had more categories than were kept


def from_format_1(manifest: dict[str, Any], arrays: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Format 1 in today's terms: every scorer was a perceptron, and the decision rule was called the calibration."""
    renamed = {name.replace("calibration.", "rule."): array for name, array in arrays.items()}
    return manifest | {"scorer": "perceptron"}, renamed


def from_format_2(model: Model) -> Model:
    """Widen the drift limits of a column whose rarest categories were cut.

    Its held-out rows counted those as missing, where traffic counts them as "any other". Only the sum of the
    two shares is known, so each may be anything from 0 up to that.
    """
    schema, reference = model.schema, model.reference
    if reference is None or not any(CUT_NOTE in note for note in model.report.notes):
        return model
    groups = Events(schema, reference.edges, reference.categories).groups
    most = max(len(feature.categories) for feature in schema.features)
    low, high = reference.low.copy(), reference.high.copy()
    for column, feature in enumerate(schema.features):
        if feature.nullable and len(feature.categories) == most:
            other, missing = np.flatnonzero(groups == column)[-2:]
            high[other], low[missing] = min(high[other] + high[missing], 1), 0
    return replace(model, reference=replace(reference, low=low, high=high))


def with_class_bounds(model: Model) -> Model:
    """Add the bounds on precision and recall that formats 1 and 2 lack, from the stored confusion matrix."""
    report, classes = model.report, model.schema.classes
    matrix, recall = np.array(report.confusion_matrix), report.guarantee.recall
    if model.reference is not None and (kept := model.reference.rows / report.n_test) < 1:
        # The matrix has rows that are not independent, such as a whole group's. It is scaled to those that are.
        matrix = np.where(np.eye(len(classes)), np.floor(kept * matrix), np.ceil(kept * matrix)).astype(int)
    favoured = (classes.index(recall.label), recall.at_least) if recall else None
    precision, recall_bound = (
        dict(zip(map(str, classes), bounds.tolist(), strict=True))
        for bounds in class_bounds(matrix, report.guarantee.delta, favoured)
    )
    guarantee = replace(report.guarantee, precision=precision, recall_bound=recall_bound)
    return replace(model, report=replace(report, guarantee=guarantee))
