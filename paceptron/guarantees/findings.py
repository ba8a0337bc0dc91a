"""What labelled rows show of each promise, as a user reads it in /monitor and /evaluate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from paceptron.guarantees.outcomes import Promise
from paceptron.model import Model
from paceptron.model.report import about


@dataclass(frozen=True)
class Finding:
    """The result of testing one promise, by a fixed-sample test or a sequential one."""

    promise: Promise
    rows: int
    failures: int
    limits: list[float]  # a lower and an upper confidence limit on the rate of failures
    broken: bool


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
    def of(cls, model: Model, found: Sequence[Finding], fitted_on: int) -> "Findings":
        """The findings for a model, from one `Finding` for each promise in the order of `promises_of`."""
        risk, by_class, recall = found[0], {}, None
        for one in found[1:]:
            label, (low, high) = str(model.schema.classes[one.promise.index or 0]), one.limits
            if one.promise.kind == "set":
                by_class[label] = ClassFindings(
                    one.rows, one.failures, one.limits, one.promise.limit, one.broken
                )
            else:
                promised = model.report.guarantee.recall
                assert one.promise.kind == "recall", "a new kind of promise needs its findings here"
                assert promised
                hits = one.rows - one.failures
                recall = RecallFindings(
                    label, one.rows, hits, [1 - high, 1 - low], promised.at_least, one.broken
                )
        return cls(
            rows=risk.rows,
            errors=risk.failures,
            risk=risk.limits,
            promised=risk.promise.limit,
            broken=risk.broken,
            by_class=by_class,
            recall=recall,
            fitted_on=fitted_on,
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
