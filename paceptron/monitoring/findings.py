"""What labelled cases show of each promise, as a user reads it."""

import math
from dataclasses import dataclass

import numpy as np

from paceptron.guarantees.sequential import interval
from paceptron.inputs.dataset import Dataset
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring.evidence import Evidence
from paceptron.monitoring.outcomes import FITTED_ON, NO_CLASS, outcomes_of

ASSUMPTIONS = (
    "Labelled cases are a random sample of traffic: which rows get a label, and how soon, does not depend on "
    "the model's answer or on whether it was right.",
    "Rows are independent, and each case has one id. Several rows of one customer are not independent.",
    "Each limit of an interval is ever wrong with probability at most delta, however often it is read. It is "
    "for the cases so far, and says nothing of a change to come.",
    "While every promise holds, the chance that one is ever called broken is at most delta.",
)
UNKNOWN_ROWS = (
    "No labelled case was among the rows that the model was fitted on. This version does not know those rows, "
    "so it cannot leave them out, and they would flatter it."
)


def assumptions_of(model: Model) -> list[str]:
    return [*ASSUMPTIONS] if model.knows_its_rows else [*ASSUMPTIONS, UNKNOWN_ROWS]


def at_most(limit: float) -> str:
    """An upper limit as a percentage, rounded so that it claims no more than is known."""
    return f"{math.ceil(round(limit * 1000, 6)) / 10:g}%"


def at_least(limit: float) -> str:
    return f"{math.floor(round(limit * 1000, 6)) / 10:g}%"


@dataclass(frozen=True)
class ClassFindings:
    rows: int
    misses: int = about("The class's rows whose prediction set lacks it.")
    miss_rate: list[float] = about("A lower and an upper limit.")
    promised: float = about("The most that the miss rate should be.")
    broken: bool = about("Whether the cases refute that.")


@dataclass(frozen=True)
class RecallFindings:
    label: str
    rows: int
    found: int
    recall: list[float] = about("A lower and an upper limit.")
    promised: float = about("The least that the recall should be.")
    broken: bool = about("Whether the cases refute that.")


@dataclass(frozen=True, kw_only=True)
class Findings:
    rows: int = about("The cases that count.")
    errors: int
    risk: list[float] = about("A lower and an upper limit on the error rate.")
    promised: float = about("The most that the error rate should be.")
    broken: bool = about("Whether the cases refute that.")
    by_class: dict[str, ClassFindings]
    recall: RecallFindings | None
    fitted_on: int = about("Cases that do not count, since the version was fitted on them.")

    @classmethod
    def of(cls, model: Model, evidence: Evidence) -> "Findings":
        delta, errors = model.report.guarantee.delta, evidence.errors
        watches = errors, *evidence.set_misses
        counts = np.array([(watch.failures, watch.rows) for watch in watches])
        risk, *miss_rates = interval(counts[:, 0], counts[:, 1], delta).tolist()
        by_class = {
            str(label): ClassFindings(watch.rows, watch.failures, miss_rate, watch.rate, watch.broken)
            for label, watch, miss_rate in zip(model.schema.classes, watches[1:], miss_rates, strict=True)
        }
        recall = None
        if (promise := model.report.guarantee.recall) and (watch := evidence.recall):
            found = watch.rows - watch.failures
            limits = interval(found, watch.rows, delta).tolist()
            recall = RecallFindings(
                str(promise.label), watch.rows, found, limits, promise.at_least, watch.broken
            )
        return cls(
            rows=errors.rows,
            errors=errors.failures,
            risk=risk,
            promised=errors.rate,
            broken=errors.broken,
            by_class=by_class,
            recall=recall,
            fitted_on=int(evidence.uses[FITTED_ON]),
        )

    def refuted(self) -> list[str]:
        """Each broken promise, in words that follow "the promise of"."""
        promises = [f"an error rate of at most {at_most(self.promised)}"] if self.broken else []
        if self.recall and self.recall.broken:
            promises.append(f"finding at least {at_least(self.recall.promised)} of {self.recall.label}")
        for label, found in self.by_class.items():
            if found.broken:
                promises.append(f"sets that miss at most {at_most(found.promised)} of {label}")
        return promises

    def in_words(self) -> str:
        if not self.rows:
            return "No labelled case counts yet, so nothing is known of the error rate."
        counts = f"{self.errors:,} of {self.rows:,} labelled cases were answered wrongly"
        if refuted := self.refuted():
            more = f", and {len(refuted) - 1} more" if len(refuted) > 1 else ""
            # A late change shows in a run of requests long before it shows in the rate over all of them.
            is_late = self.broken and self.risk[0] <= self.promised
            which = "A run of labels refutes" if is_late else "Labels refute"
            return f"{which} the promise of {refuted[0]}{more}. Since the start, {counts}."
        return (
            f"{counts}, which puts the error rate between {at_least(self.risk[0])} and {at_most(self.risk[1])}. "
            f"The promise is at most {at_most(self.promised)}."
        )


@dataclass(frozen=True, kw_only=True)
class TableVerdict(Findings):
    """What a table would show if it were a version's only feedback."""

    model: str
    version: str
    status: str = about("broken or no_alarm.")
    summary: str
    delta: float
    assumptions: list[str]
    notes: list[str]


def judge_table(model: Model, data: Dataset) -> TableVerdict:
    y = np.where(data.y < len(model.schema.classes), data.y, NO_CLASS)
    findings = Findings.of(model, Evidence.none(model).after(outcomes_of(model, data.X, y, data.ids)))
    return TableVerdict(
        **vars(findings),
        model=model.name,
        version=model.version,
        status="broken" if findings.refuted() else "no_alarm",
        summary=findings.in_words(),
        delta=model.report.guarantee.delta,
        assumptions=assumptions_of(model),
        notes=list(data.notes),
    )
