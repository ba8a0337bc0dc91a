"""How a model does on a user's labelled rows: the way to check its guarantee on their own population."""

from typing import Any

import numpy as np

from paceptron.errors import quoted
from paceptron.guarantees import figures
from paceptron.guarantees.bounds import least_risk, risk_bound
from paceptron.guarantees.certify import both_readings
from paceptron.guarantees.findings import ClassFindings, Finding, Findings
from paceptron.guarantees.independence import FreshRows, Sample, assumptions_of, repeated_ids
from paceptron.guarantees.outcomes import (
    Outcomes,
    Promise,
    breakable,
    classes_of,
    outcomes_of,
    promises_of,
    wrong,
)
from paceptron.model import Model
from paceptron.model.rows import Matrix
from paceptron.model.schema import Label

BROKEN = {
    "risk": "Answers are wrong more often than promised",
    "set": "Sets miss {} more often than promised",
    "recall": "{} is found less often than promised",
    "precision": "Predictions of {} are wrong more often than promised",
    "automatic": "Automatic answers are wrong more often than promised",
}
FRESH_ROWS = (
    "This file's rows are the held-out rows here. If the model was trained or chosen on any of them, the "
    "bounds are void and the accuracy is too high. "
)
NOTICED = (
    "Only rows that equal a fitted row exactly are noticed, and left out. Where new rows often do so by chance, "
    "a small part of the training table is noticed only by its ids."
)
NOT_NOTICED = "This version keeps no record of its rows, so that cannot be told from the file."


def measure(model: Model, fresh: FreshRows, delta: float) -> tuple[dict[str, Any], Findings]:
    """The figures that `paceptron evaluate` prints, and the tests behind them in the form that /evaluate gives.

    Shares are of all rows. The bounds are of those that count, and never below what all rows show.
    """
    data, classes = fresh.data, fresh.data.schema.classes  # the model's, and then any that it lacks
    model = model.with_texts(data.texts)
    scores, y = model.scores(data.X), classes_of(model, data.labels)
    outcomes = outcomes_of(model.rule, scores, y)
    errors, matrix = wrong(outcomes), figures.confusion_matrix(data.y, outcomes["predicted"], len(classes))

    promises, samples = promises_of(model), fresh.samples
    tests = [_test(promise, outcomes, samples, delta, delta / breakable(promises)) for promise in promises]
    found = Findings.of(model, [finding for finding, _ in tests], int(fresh.overlap.fitted.sum()))
    refuted = [_refutation(finding.promise, rate, classes) for finding, rate in tests if finding.broken]
    bounds = [risk_bound(*_counts(promises[0], outcomes, sample), delta) for sample in samples]
    warnings = [*both_readings(samples, bounds), *figures.neglected_classes(matrix, classes)]
    recalls = figures.shares_by_class(classes, matrix.diagonal(), matrix.sum(axis=1))
    report = {
        "model": model.name,
        "version": model.version,
        "notice": model.report.notice,
        "rows": len(y),
        "bad_rows": data.bad_rows,
        "fitted_rows": found.fitted_on,
        "errors": int(errors.sum()),
        "accuracy": float(1 - errors.mean()),
        "balanced_accuracy": figures.balanced_accuracy(matrix),
        "auc": figures.auc(model.rule.log_probabilities(scores), y),
        "delta": delta,
        "risk_bound": found.risk[1],
        "bound_rows": found.rows,
        "bound_errors": found.errors,
        "promised_risk": found.promised,
        "caveats": repeated_ids(data, model.report.group),
        "refuted": refuted,
        "coverage": float(outcomes["in_set"].mean()),
        "single_label_share": float(np.mean(~outcomes["several"])),
        "warned_rows": sum(len(answers.warnings) for _, answers in model.answer(Matrix(data.X))),
        "classes": list(classes),
        "confusion_matrix": matrix.tolist(),
        "by_class": {
            label: _class_figures(outcomes[y == index], recalls[label], sets)
            for index, (label, sets) in enumerate(found.by_class.items())
        },
        "by_prediction": {
            label: _figures(outcomes[outcomes["predicted"] == index], len(y))
            | {"precision_bound": one.precision[0], "promised_precision": one.promised}
            for index, (label, one) in enumerate(found.by_prediction.items())
        },
        "recall": found.recall
        and {
            "label": found.recall.label,
            "recall_bound": found.recall.recall[0],
            "promised_recall": found.recall.promised,
        },
        "automatic": found.automatic
        and _figures(outcomes[~outcomes["review"]], len(y))
        | {"risk_bound": found.automatic.risk[1], "max_error": found.automatic.promised},
        "notes": [*fresh.warnings, *warnings, *refuted],
        "assumptions": [
            FRESH_ROWS + (NOTICED if model.knows_its_rows else NOT_NOTICED),
            *assumptions_of(data),
        ],
    }
    return report, found


def _counts(promise: Promise, outcomes: Outcomes, sample: Sample) -> tuple[int, int]:
    """The failures among the sample's rows that the promise concerns, and the number of those rows."""
    counted = outcomes[sample.worst_case(promise.fails(outcomes))]
    concerned = counted[promise.concerns(counted)]
    return int(promise.fails(concerned).sum()), len(concerned)


def _test(
    promise: Promise, outcomes: Outcomes, samples: list[Sample], delta: float, level: float
) -> tuple[Finding, float]:
    """A fixed-sample test of one promise, and the rate of failure among the rows that can refute it at `level`.

    The upper limit is the highest that any way of counting gives. To refute, repeated rows are taken for separate
    cases, since merging them would refute a model that is right on the common rows.
    """
    every_row = Sample(np.arange(len(outcomes)), "every row")
    counts = [_counts(promise, outcomes, sample) for sample in (*samples, every_row)]
    failures, rows = max(counts, key=lambda count: risk_bound(*count, delta))
    refuting = [count for count, sample in zip(counts, samples, strict=False) if sample.refutes][-1]
    limits = [
        min(least_risk(*count, delta) for count in (refuting, (failures, rows))),
        risk_bound(failures, rows, delta),
    ]
    broken = least_risk(*refuting, level) > promise.limit
    return Finding(promise, rows, failures, limits, broken), refuting[0] / max(refuting[1], 1)


def _refutation(promise: Promise, rate: float, classes: tuple[Label, ...]) -> str:
    broken = BROKEN[promise.kind].format(quoted(classes[promise.index or 0]))
    if promise.kind == "precision" and promise.review is not None:
        broken += ", among those for review" if promise.review else ", among the automatic ones"
    return (
        f"{broken}: on {rate:.4f} of the rows against {promise.limit:.4f}, which chance does not explain. "
        "Check the labels, or certify or train on such rows."
    )


def _figures(some: Outcomes, all_rows: int) -> dict[str, float]:
    return {"rows": len(some), "share": len(some) / all_rows, "errors": int(wrong(some).sum())}


def _class_figures(own: Outcomes, recall: float | None, sets: ClassFindings) -> dict[str, float | None]:
    return {
        "rows": len(own),
        "recall": recall,
        "coverage": float(own["in_set"].mean()) if len(own) else None,
        "coverage_bound": 1 - sets.miss_rate[1] if len(own) else None,
        "promised_coverage": 1 - sets.promised,
    }
