"""How a model does on a user's labelled rows: the way to check its guarantee on their own population."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paceptron.arrays import Mask
from paceptron.errors import quoted
from paceptron.guarantees import figures
from paceptron.guarantees.bounds import risk_bound
from paceptron.guarantees.certify import both_readings
from paceptron.guarantees.independence import FreshRows, Sample, assumptions_of, repeated_ids
from paceptron.model import Model

FRESH_ROWS = (
    "This file's rows are the held-out rows here. If the model was trained or chosen on any of them, the "
    "bounds are void and the accuracy is too high. "
)
NOTICED = (
    "Only rows that equal a fitted row exactly are noticed, and left out. Where new rows often do so by chance, "
    "a small part of the training table is noticed only by its ids."
)
NOT_NOTICED = "This version keeps no record of its rows, so that cannot be told from the file."


@dataclass(frozen=True, eq=False)
class Promise:
    """A promise of the model, as a limit on how often some rows fail."""

    broken: str  # what to say if it is
    limit: float
    concerns: Mask
    fails: Mask

    def counts(self, sample: Sample) -> tuple[int, int]:
        rows = sample.worst_case(self.fails)
        concerned = rows[self.concerns[rows]]
        return int(self.fails[concerned].sum()), len(concerned)

    def bounds(self, samples: list[Sample], delta: float) -> list[float]:
        return [risk_bound(*self.counts(sample), delta) for sample in samples]


def measure(model: Model, evidence: FreshRows, delta: float) -> dict[str, Any]:
    """Shares are of all rows. The bounds are of those that count, and never below what all rows show."""
    data, classes = evidence.data, model.schema.classes
    y, everything = data.y, np.ones(len(data.y), bool)
    scores = model.scores(data.X)
    log_p, predicted = model.rule.log_probabilities(scores), model.rule.predicted(scores)
    members = model.rule.members(log_p, predicted)
    wrong, missed = predicted != y, ~members[np.arange(len(y)), y]
    matrix = figures.confusion_matrix(y, predicted, len(classes))

    guarantee = model.report.guarantee
    risk = Promise("Answers are wrong more often than promised", guarantee.risk_bound, everything, wrong)
    sets = [
        Promise(
            f"Sets miss {quoted(label)} more often than promised",
            guarantee.epsilon[str(label)],
            y == index,
            missed,
        )
        for index, label in enumerate(classes)
    ]
    promises = [risk, *sets]
    if recall := guarantee.recall:
        broken = f"{quoted(recall.label)} is found less often than promised"
        promises.append(Promise(broken, 1 - recall.at_least, y == classes.index(recall.label), wrong))
    refuted = list(_refutations(promises, evidence.samples, delta))

    samples = [*evidence.samples, Sample(np.arange(len(y)), "every row", independent=False)]
    bounds = risk.bounds(samples, delta)
    bound_errors, bound_rows = risk.counts(samples[int(np.argmax(bounds))])
    warnings = [*both_readings(evidence.samples, bounds[:-1]), *figures.neglected_classes(matrix, classes)]
    recalls = figures.shares_by_class(classes, matrix.diagonal(), matrix.sum(axis=1))
    return {
        "model": model.name,
        "version": model.version,
        "notice": model.report.notice,
        "rows": len(y),
        "bad_rows": data.bad_rows,
        "fitted_rows": int(evidence.overlap.fitted.sum()),
        "errors": int(wrong.sum()),
        "accuracy": float(1 - wrong.mean()),
        "balanced_accuracy": figures.balanced_accuracy(matrix),
        "auc": figures.auc(log_p, y),
        "delta": delta,
        "risk_bound": max(bounds),
        "bound_rows": bound_rows,
        "bound_errors": bound_errors,
        "promised_risk": guarantee.risk_bound,
        "caveats": repeated_ids(data, model.report.group),
        "refuted": refuted,
        "coverage": float(1 - missed.mean()),
        "single_label_share": float(np.mean(members.sum(axis=1) == 1)),
        "warned_rows": sum(len(answers.warnings) for _, answers in model.answer(data.X)),
        "classes": list(classes),
        "confusion_matrix": matrix.tolist(),
        "by_class": {
            label: {"rows": int(promise.concerns.sum()), "recall": share} | _coverage(promise, samples, delta)
            for (label, share), promise in zip(recalls.items(), sets, strict=True)
        },
        "notes": [*evidence.warnings, *warnings, *refuted],
        "assumptions": [
            FRESH_ROWS + (NOTICED if model.knows_its_rows else NOT_NOTICED),
            *assumptions_of(data),
        ],
    }


def _refutations(promises: list[Promise], samples: list[Sample], delta: float) -> Iterator[str]:
    """Delta is divided among the promises, so that a sound model is refuted with probability at most delta.

    Repeated rows are taken for separate cases. Merging them would refute a model that is right on common rows.
    """
    sample = [sample for sample in samples if sample.refutes][-1]
    promises = [promise for promise in promises if promise.limit < 1]
    for promise in promises:
        failures, rows = promise.counts(sample)
        least_rate = 1 - risk_bound(rows - failures, rows, delta / len(promises))
        if least_rate > promise.limit:
            yield (
                f"{promise.broken}: on {failures / rows:.4f} of the rows against {promise.limit:.4f}, which chance "
                "does not explain. Check the labels, or certify or train on such rows."
            )


def _coverage(promise: Promise, samples: list[Sample], delta: float) -> dict[str, float | None]:
    has_rows = promise.concerns.any()
    return {
        "coverage": float(1 - promise.fails[promise.concerns].mean()) if has_rows else None,
        "coverage_bound": 1 - max(promise.bounds(samples, delta)) if has_rows else None,
        "promised_coverage": 1 - promise.limit,
    }
