"""What labelled cases say of a version's promises: a sequential test of each."""

from dataclasses import dataclass, field, replace

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.guarantees import sequential
from paceptron.guarantees.outcomes import (
    DOUBTFUL,
    OUTCOME,
    THIS_VERSION,
    UNKNOWN_VERSION,
    UNREADABLE,
    USES,
    Counted,
    Outcomes,
    Promise,
    breakable,
    counts,
    mergeable,
    promises_of,
    wrong,
)
from paceptron.guarantees.sampling import mix_of
from paceptron.guarantees.sequential import interval
from paceptron.model import Model
from paceptron.monitoring.drift import Drift

HISTORY_POINTS = 100
NO_CASES = Counted.none(OUTCOME)

ASSUMPTIONS = (
    "Which rows get a label, and how soon, depends at most on the model's answer: its class, and whether it is for "
    "review. It does not depend on the confidence, or on whether the answer was right. The promises about all rows "
    "also need a random sample of traffic.",
    "Rows are independent but for their groups, and each case has one id. Several rows of one customer are not "
    "independent, and need a group.",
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
class Run:
    """The blocks since a promise's failures last fell short of its limit. An alarm rests on these."""

    excess: float = 0  # their failures beyond the limit
    mix: Indices | int = 0  # the answers that all their cases got
    days: tuple[int, ...] = ()  # the first and the last, if they are days

    def after(self, cases: Counted, blocks: Indices, excesses: Floats, n_classes: int) -> "Run":
        """The run at the last of these blocks."""
        totals = self.excess + excesses.cumsum()
        lowest = np.minimum.accumulate(np.minimum(totals, 0))
        restarts = np.flatnonzero(totals <= lowest)
        block = cases.records["block"]
        own = cases.where((block <= blocks[-1]) & (block > blocks[restarts[-1]] if len(restarts) else True))
        kept = Run() if len(restarts) else self
        days = [*kept.days, *own.records["day"][own.records["is_dated"]].tolist()]
        mix = kept.mix + mix_of(own.records, own.counts, n_classes)
        return Run(float(totals[-1] - lowest[-1]), mix, (min(days), max(days)) if days else ())


@dataclass(frozen=True, eq=False)
class SequentialTest:
    """The sequential test of one promise: an e-process, which is read only where a block ends."""

    promise: Promise
    log_e: Floats = field(default_factory=sequential.no_evidence)
    blocks: int = 0
    rows: int = 0
    failures: int = 0
    flattered: int = 0  # the doubtful cases that did not fail
    broken: bool = False
    run: Run = field(default_factory=Run)  # up to the alarm, once there is one

    def after(self, cases: Counted, thresholds: Floats, n_classes: int) -> "SequentialTest":
        """The test once it has seen these further whole blocks of cases that count.

        `thresholds` are the e-values that refute the promise, by the version that answered a block's cases.
        """
        own = cases.where(self.promise.concerns(cases.records))
        if not len(own.counts):
            return self
        ends, failed = _block_ends(own.records["block"]), self.promise.fails(own.records)
        rows, failures = (
            np.diff(part.cumsum()[ends], prepend=0) for part in (own.counts, own.counts * failed)
        )
        log_e = sequential.after_blocks(self.log_e, self.blocks + 1, failures, rows, self.promise.limit)
        refuting = sequential.e_value(log_e) >= thresholds[own.records["answered_by"][ends]]
        run, stop = self.run, int(refuting.argmax()) + 1 if refuting.any() else None
        if not self.broken:
            excesses = failures - self.promise.limit * rows
            run = run.after(cases, own.records["block"][ends[:stop]], excesses[:stop], n_classes)
        return replace(
            self,
            log_e=log_e[-1].copy(),
            blocks=self.blocks + len(ends),
            rows=self.rows + int(rows.sum()),
            failures=self.failures + int(failures.sum()),
            flattered=self.flattered + own.total(~failed & (own.records["use"] == DOUBTFUL)),
            broken=self.broken or stop is not None,
            run=run,
        )


def limits_on(seen: Indices, delta: float) -> list[list[float]]:
    """A confidence sequence's limits for each (rows, failures, flattered). The upper one leaves the last out."""
    rows, failures, flattered = seen.T
    limits = interval(failures, rows, delta)
    if flattered.any():
        limits[:, 1] = interval(failures, rows - flattered, delta)[:, 1]
    pairs: list[list[float]] = limits.tolist()
    return pairs


def _block_ends(blocks: Indices) -> Indices:
    return np.append(np.flatnonzero(np.diff(blocks)), len(blocks) - 1)


@dataclass(frozen=True, eq=False)
class PromiseTests:
    """A test of each of a version's promises, with what else is added up from its stored cases.

    A case with no time is tested with its request. The others wait in `dated`, since more of a day's may come.
    """

    thresholds: Floats  # the e-value at which a promise is refuted, by a case's `answered_by`
    tests: tuple[SequentialTest, ...]  # in the order of `promises_of`
    uses: Indices  # how many cases had each of `USES`
    answers: Floats  # the counted cases' `Summary.mix`
    history: Indices  # (n_points, 3): the rows, errors and flattered cases so far, at the ends of some blocks
    reset_at: int = 0  # the last block that does not count
    tested: Counted = NO_CASES
    dated: Counted = NO_CASES
    by_day: Counted = NO_CASES  # every case that the version can read and that has a day, counted or not

    @classmethod
    def none(cls, model: Model, reset_at: int = 0) -> "PromiseTests":
        promises = promises_of(model)
        # Release 1.1 divided delta among fewer promises, and its cases keep their verdicts.
        shares = np.full(3, breakable(promises))
        shares[UNKNOWN_VERSION] = breakable([promise for promise in promises if promise.is_of_all_rows])
        return cls(
            thresholds=shares / model.report.guarantee.delta,
            tests=tuple(map(SequentialTest, promises)),
            uses=np.zeros(len(USES), np.intp),
            answers=np.zeros(len(model.schema.classes) + 2),
            history=np.zeros((0, 3), np.intp),
            reset_at=reset_at,
        )

    @property
    def errors(self) -> SequentialTest:
        return self.tests[0]

    @property
    def broken(self) -> bool:
        return any(test.broken for test in self.tests)

    @property
    def n_classes(self) -> int:
        return len(self.answers) - 2

    def after(self, outcomes: Outcomes) -> "PromiseTests":
        """The tests once they have seen the outcomes of these further whole blocks."""
        by_day = self.by_day.plus(
            mergeable(outcomes[(outcomes["use"] != UNREADABLE) & (outcomes["day"] != 0)])
        )
        outcomes = outcomes[outcomes["block"] > self.reset_at]
        counted = outcomes[counts(outcomes)]
        predicted = np.bincount(counted["predicted"], minlength=self.n_classes)
        undated = counted[~counted["is_dated"]]
        return replace(
            self._tested(Counted(undated, np.ones(len(undated), np.intp))),
            uses=self.uses + np.bincount(outcomes["use"], minlength=len(USES)),
            answers=self.answers
            + np.append(predicted, [counted["several"].sum(), counted["doubt"].sum(dtype=float)]),
            dated=self.dated.plus(mergeable(counted[counted["is_dated"]])),
            by_day=by_day,
        )

    def through(self, last_day: float) -> "PromiseTests":
        """The tests once they have also seen the dated cases up to this day, a day to a block. The rest still wait."""
        is_complete = self.dated.records["day"] <= last_day
        days = self.dated.where(is_complete)
        order = np.argsort(days.records["day"], kind="stable")
        records = days.records[order]
        records["block"] = np.unique(records["day"], return_inverse=True)[1]
        return replace(
            self._tested(Counted(records, days.counts[order])), dated=self.dated.where(~is_complete)
        )

    def _tested(self, cases: Counted) -> "PromiseTests":
        """Only a version's own answers test a promise about an answer, since another's may have chosen the labels."""
        if not len(cases.counts):
            return self
        own = cases.where(cases.records["answered_by"] == THIS_VERSION)
        tests = tuple(
            test.after(cases if test.promise.is_of_all_rows else own, self.thresholds, self.n_classes)
            for test in self.tests
        )
        tested = self.tested.plus(mergeable(cases.records), cases.counts)
        return replace(self, tests=tests, history=self._history(cases), tested=tested)

    def _history(self, cases: Counted) -> Indices:
        """The history with these cases added, thinned to the last point in each stretch of rows.

        Stretches double as rows come, so the history is the same in whatever steps the blocks were added.
        """
        errors, so_far = wrong(cases.records), (self.errors.rows, self.errors.failures, self.errors.flattered)
        steps = np.column_stack([np.ones(len(errors)), errors, ~errors & (cases.records["use"] == DOUBTFUL)])
        totals = (steps.astype(np.intp) * cases.counts[:, None]).cumsum(axis=0)
        points = np.concatenate([self.history, totals[_block_ends(cases.records["block"])] + so_far])
        stretch = 2 ** int(points[-1, 0] // HISTORY_POINTS).bit_length()
        return points[_block_ends(points[:, 0] // stretch)]


def assumptions_of(model: Model) -> list[str]:
    return [*ASSUMPTIONS] if model.knows_its_rows else [*ASSUMPTIONS, UNKNOWN_ROWS]


def selection_warnings(model: Model, tests: PromiseTests, drift: Drift) -> list[str]:
    """A warning if the labelled cases are no random sample of traffic.

    It names the share whose confidence sequences in feedback and in traffic lie furthest apart.
    """
    rows = np.array([[tests.answers[:-2].sum()], [drift.rows]])
    if not rows.all():
        return []
    counts = np.array([tests.answers, drift.answers])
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
        f"among them, and {traffic:.1%} in traffic. What they show holds only for rows like them."
    ]
