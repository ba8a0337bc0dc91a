"""What labelled cases say of a version's promises: a sequential test of each, and their findings in words."""

import math
from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees import sequential
from paceptron.guarantees.outcomes import COUNTED, FITTED_ON, NO_CLASS, Outcomes, outcomes_of
from paceptron.guarantees.sequential import interval
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.model.rows import Dataset
from paceptron.monitoring.drift import Drift

HISTORY_POINTS = 100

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

# A smaller difference in a share is not worth a warning, however sure it is.
LEAST_DIFFERENCE = 0.05


@dataclass(frozen=True, eq=False)
class SequentialTest:
    """The test of one promise: that at most `rate` of some rows are failures."""

    rate: float
    log_wealth: Floats
    blocks: int = 0
    rows: int = 0
    failures: int = 0
    broken: bool = False

    def after(self, blocks: Indices, failed: Mask, threshold: float) -> "SequentialTest":
        """With further rows, given in order of their `blocks`. The test is read only where a block ends."""
        if not len(blocks):
            return self
        ends = _block_ends(blocks)
        rows, failures = np.diff(ends + 1, prepend=0), np.diff(failed.cumsum()[ends], prepend=0)
        wealth = sequential.after_blocks(self.log_wealth, self.blocks + 1, failures, rows, self.rate)
        return replace(
            self,
            log_wealth=wealth[-1].copy(),
            blocks=self.blocks + len(ends),
            rows=self.rows + len(blocks),
            failures=self.failures + int(failed.sum()),
            broken=self.broken or bool((sequential.e_value(wealth) >= threshold).any()),
        )


def _block_ends(blocks: Indices) -> Indices:
    return np.append(np.flatnonzero(np.diff(blocks)), len(blocks) - 1)


@dataclass(frozen=True, eq=False)
class PromiseTests:
    threshold: float  # the wealth at which a promise is refuted
    errors: SequentialTest
    set_misses: tuple[SequentialTest, ...]  # by class
    recall: SequentialTest | None
    recall_class: int | None
    uses: Indices  # how many cases were unreadable, fitted on and counted
    answers: Floats  # the counted cases' `Summary.mix`
    history: Indices  # (n_points, 2): the rows and the errors so far, at the ends of some blocks

    @classmethod
    def none(cls, model: Model) -> "PromiseTests":
        """Delta is divided equally among the promises that can be broken at all."""
        guarantee, classes = model.report.guarantee, model.schema.classes
        rates = [guarantee.risk_bound, *(guarantee.epsilon[str(label)] for label in classes)]
        if guarantee.recall:
            rates.append(1 - guarantee.recall.at_least)
        errors, *others = (SequentialTest(rate, sequential.no_evidence()) for rate in rates)
        return cls(
            threshold=max(1, sum(rate < 1 for rate in rates)) / guarantee.delta,
            errors=errors,
            set_misses=tuple(others[: len(classes)]),
            recall=others[-1] if guarantee.recall else None,
            recall_class=classes.index(guarantee.recall.label) if guarantee.recall else None,
            uses=np.zeros(3, np.intp),
            answers=np.zeros(len(classes) + 2),
            history=np.zeros((0, 2), np.intp),
        )

    @property
    def broken(self) -> bool:
        return any(watch.broken for watch in (self.errors, *self.set_misses, self.recall) if watch)

    def after(self, outcomes: Outcomes) -> "PromiseTests":
        """With the outcomes of further whole blocks."""
        uses = self.uses + np.bincount(outcomes["use"], minlength=3)
        counted = outcomes[outcomes["use"] == COUNTED]
        if not len(counted):
            return replace(self, uses=uses)
        blocks, labels = counted["block"].astype(np.intp), counted["label"].astype(np.intp)
        wrong, missed = counted["predicted"] != labels, ~counted["in_set"]

        def for_class(watch: SequentialTest, index: int | None, failed: Mask) -> SequentialTest:
            rows = np.flatnonzero(labels == index)
            return watch.after(blocks[rows], failed[rows], self.threshold)

        predicted = np.bincount(counted["predicted"], minlength=len(self.set_misses))
        answers = np.append(predicted, [counted["several"].sum(), counted["doubt"].sum(dtype=float)])
        return replace(
            self,
            errors=self.errors.after(blocks, wrong, self.threshold),
            set_misses=tuple(for_class(watch, index, missed) for index, watch in enumerate(self.set_misses)),
            recall=self.recall and for_class(self.recall, self.recall_class, wrong),
            uses=uses,
            answers=self.answers + answers,
            history=self._history(blocks, wrong),
        )

    def _history(self, blocks: Indices, wrong: Mask) -> Indices:
        """The last point in each stretch of rows. Stretches double, so it is the same however it was reached."""
        ends = _block_ends(blocks)
        new = np.column_stack([self.errors.rows + ends + 1, self.errors.failures + wrong.cumsum()[ends]])
        points = np.concatenate([self.history, new])
        stretch = 2 ** int(points[-1, 0] // HISTORY_POINTS).bit_length()
        return points[_block_ends(points[:, 0] // stretch)]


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
    def of(cls, model: Model, evidence: PromiseTests) -> "Findings":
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
    findings = Findings.of(model, PromiseTests.none(model).after(outcomes_of(model, data.X, y, data.ids)))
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


def selection_warnings(model: Model, evidence: PromiseTests, drift: Drift) -> list[str]:
    """One for the share whose limits in feedback and in traffic lie furthest apart, if any do."""
    rows = np.array([[evidence.errors.rows], [drift.rows]])
    if not rows.all():
        return []
    counts = np.array([evidence.answers, drift.answers])
    shares, limits = counts / rows, interval(counts, rows, model.report.guarantee.delta / (2 * counts.size))
    apart = limits[..., 0].max(axis=0) - limits[..., 1].min(axis=0)
    apart[abs(shares[0] - shares[1]) < LEAST_DIFFERENCE] = 0
    if apart.max() <= 0:
        return []
    names = [f"share predicted as {label}" for label in model.schema.classes]
    names += ["share of sets with several labels", "mean doubt (1 minus the confidence)"]
    labelled, traffic = shares[:, apart.argmax()]
    return [
        f"The labelled cases are not a random sample of traffic: the {names[apart.argmax()]} is {labelled:.1%} "
        f"among them, and {traffic:.1%} in traffic. Their bounds, and any alarm, speak only of rows like them."
    ]
