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


def worded(promise: Promise, label: object) -> str:
    """A promise in words that follow "the promise of". `label` is its class, if it has one."""
    answers = {None: label, False: f"automatic answers of {label}", True: f"answers of {label} for review"}
    return {
        "risk": f"an error rate of at most {at_most(promise.limit)}",
        "set": f"sets that miss at most {at_most(promise.limit)} of {label}",
        "recall": f"finding at least {at_least(1 - promise.limit)} of {label}",
        "precision": f"a precision of at least {at_least(1 - promise.limit)} for {answers[promise.review]}",
        "automatic": f"at most {at_most(promise.limit)} of automatic answers being wrong",
    }[promise.kind]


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


@dataclass(frozen=True)
class PrecisionFindings:
    rows: int = about("The cases that got this prediction.")
    errors: int = about("Those that are of another class.")
    precision: list[float] = about("A lower and an upper limit.")
    promised: float = about("The least that the precision should be.")
    broken: bool = about(
        "Whether the cases refute that, or the promise for its automatic or reviewed answers."
    )


@dataclass(frozen=True)
class AutomaticFindings:
    rows: int = about("The cases that were not for review.")
    errors: int = about("Those that were answered wrongly.")
    risk: list[float] = about("A lower and an upper limit on their error rate.")
    promised: float = about("The most that it should be.")
    broken: bool = about("Whether the cases refute that.")
    by_prediction: dict[str, PrecisionFindings] = about("The same cases, by predicted class.")
    review_by_prediction: dict[str, PrecisionFindings] = about("The cases for review, by predicted class.")


def _limits_of_successes(found: Finding) -> list[float]:
    return [1 - found.limits[1], 1 - found.limits[0]]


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
    by_prediction: dict[str, PrecisionFindings] = about("By predicted class.", default_factory=dict)
    automatic: AutomaticFindings | None = None

    @classmethod
    def of(cls, model: Model, found: Sequence[Finding], fitted_on: int) -> "Findings":
        """The findings for a model, from one `Finding` for each of `promises_of`."""
        guarantee = model.report.guarantee

        def of_kind(kind: str, review: bool | None = None) -> dict[str, Finding]:
            chosen = (one for one in found if (one.promise.kind, one.promise.review) == (kind, review))
            return {str(model.schema.classes[one.promise.index or 0]): one for one in chosen}

        def precisions(promised: dict[str, float], review: bool | None) -> dict[str, PrecisionFindings]:
            parts = [
                of_kind("precision", part) for part in ((None, False, True) if review is None else (review,))
            ]
            return {
                label: PrecisionFindings(
                    one.rows,
                    one.failures,
                    _limits_of_successes(one),
                    promised[label],
                    any(part[label].broken for part in parts if part),
                )
                for label, one in parts[0].items()
            }

        recall = automatic = None
        if promised := guarantee.promised_recall:
            ((label, one),) = of_kind("recall").items()
            hits, limits = one.rows - one.failures, _limits_of_successes(one)
            recall = RecallFindings(label, one.rows, hits, limits, promised[1], one.broken)
        if limit := guarantee.automatic:
            (one,) = of_kind("automatic", False).values()
            by_review = precisions(limit.precision, False), precisions(limit.review_precision, True)
            automatic = AutomaticFindings(
                one.rows, one.failures, one.limits, limit.max_error, one.broken, *by_review
            )
        risk = found[0]
        return cls(
            rows=risk.rows,
            errors=risk.failures,
            risk=risk.limits,
            promised=risk.promise.limit,
            broken=risk.broken,
            by_class={
                label: ClassFindings(one.rows, one.failures, one.limits, one.promise.limit, one.broken)
                for label, one in of_kind("set").items()
            },
            recall=recall,
            fitted_on=fitted_on,
            by_prediction=precisions(guarantee.precision, None),
            automatic=automatic,
        )

    def refuted(self) -> list[str]:
        """Each broken promise, in words that follow "the promise of"."""
        broken = [(Promise("risk", self.promised), "")] if self.broken else []
        if self.recall and self.recall.broken:
            broken.append((Promise("recall", 1 - self.recall.promised), self.recall.label))
        parts: dict[bool | None, dict[str, PrecisionFindings]] = {}
        if automatic := self.automatic:
            broken += [(Promise("automatic", automatic.promised), "")] if automatic.broken else []
            parts = {False: automatic.by_prediction, True: automatic.review_by_prediction}
        broken += [
            (Promise("set", one.promised), label) for label, one in self.by_class.items() if one.broken
        ]
        for label, whole in self.by_prediction.items():
            refuted = {review: part[label] for review, part in parts.items() if part[label].broken}
            for review, one in (refuted or ({None: whole} if whole.broken else {})).items():
                broken.append((Promise("precision", 1 - one.promised, review=review), label))
        return [worded(promise, label) for promise, label in broken]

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
