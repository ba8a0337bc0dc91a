"""What labelled cases say of a version's promises: a sequential test of each, and their findings in words."""

from dataclasses import dataclass, field, replace

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.guarantees import sequential
from paceptron.guarantees.findings import Finding, Findings
from paceptron.guarantees.outcomes import (
    DOUBTFUL,
    FITTED_ON,
    USES,
    Outcomes,
    Promise,
    breakable,
    counts,
    promises_of,
    wrong,
)
from paceptron.guarantees.sequential import interval
from paceptron.model import Model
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
    """The sequential test of one promise: an e-process, which is read only where a block ends."""

    promise: Promise
    log_e: Floats = field(default_factory=sequential.no_evidence)
    blocks: int = 0
    rows: int = 0
    failures: int = 0
    flattered: int = 0  # the doubtful cases that did not fail
    broken: bool = False

    def after(self, outcomes: Outcomes, threshold: float) -> "SequentialTest":
        """The test once it has seen these further whole blocks of cases that count."""
        outcomes = outcomes[self.promise.concerns(outcomes)]
        if not len(outcomes):
            return self
        ends, failed = _block_ends(outcomes["block"]), self.promise.fails(outcomes)
        rows, failures = np.diff(ends + 1, prepend=0), np.diff(failed.cumsum()[ends], prepend=0)
        log_e = sequential.after_blocks(self.log_e, self.blocks + 1, failures, rows, self.promise.limit)
        return replace(
            self,
            log_e=log_e[-1].copy(),
            blocks=self.blocks + len(ends),
            rows=self.rows + len(outcomes),
            failures=self.failures + int(failed.sum()),
            flattered=self.flattered + int((~failed & (outcomes["use"] == DOUBTFUL)).sum()),
            broken=self.broken or bool((sequential.e_value(log_e) >= threshold).any()),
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
    """A test of each of a version's promises, with what else is added up from its stored cases."""

    threshold: float  # the e-value at which a promise is refuted
    tests: tuple[SequentialTest, ...]  # in the order of `promises_of`
    uses: Indices  # how many cases had each of `USES`
    answers: Floats  # the counted cases' `Summary.mix`
    history: Indices  # (n_points, 3): the rows, errors and flattered cases so far, at the ends of some blocks

    @classmethod
    def none(cls, model: Model) -> "PromiseTests":
        promises = promises_of(model)
        return cls(
            threshold=breakable(promises) / model.report.guarantee.delta,
            tests=tuple(map(SequentialTest, promises)),
            uses=np.zeros(len(USES), np.intp),
            answers=np.zeros(len(model.schema.classes) + 2),
            history=np.zeros((0, 3), np.intp),
        )

    @property
    def errors(self) -> SequentialTest:
        return self.tests[0]

    @property
    def broken(self) -> bool:
        return any(test.broken for test in self.tests)

    def findings(self, model: Model) -> Findings:
        seen = np.array([(test.rows, test.failures, test.flattered) for test in self.tests])
        limits = limits_on(seen, model.report.guarantee.delta)
        found = [
            Finding(test.promise, test.rows, test.failures, pair, test.broken)
            for test, pair in zip(self.tests, limits, strict=True)
        ]
        return Findings.of(model, found, int(self.uses[FITTED_ON]))

    def after(self, outcomes: Outcomes) -> "PromiseTests":
        """The tests once they have seen the outcomes of these further whole blocks."""
        uses = self.uses + np.bincount(outcomes["use"], minlength=len(USES))
        counted = outcomes[counts(outcomes)]
        if not len(counted):
            return replace(self, uses=uses)
        predicted = np.bincount(counted["predicted"], minlength=len(self.answers) - 2)
        answers = np.append(predicted, [counted["several"].sum(), counted["doubt"].sum(dtype=float)])
        return replace(
            self,
            tests=tuple(test.after(counted, self.threshold) for test in self.tests),
            uses=uses,
            answers=self.answers + answers,
            history=self._history(counted),
        )

    def _history(self, counted: Outcomes) -> Indices:
        """The history with these cases added, thinned to the last point in each stretch of rows.

        Stretches double as rows come, so the history is the same in whatever steps the blocks were added.
        """
        errors, so_far = wrong(counted), (self.errors.rows, self.errors.failures, self.errors.flattered)
        steps = np.column_stack(
            [np.ones(len(counted), np.intp), errors, ~errors & (counted["use"] == DOUBTFUL)]
        )
        new = steps.cumsum(axis=0)[_block_ends(counted["block"])] + so_far
        points = np.concatenate([self.history, new])
        stretch = 2 ** int(points[-1, 0] // HISTORY_POINTS).bit_length()
        return points[_block_ends(points[:, 0] // stretch)]


def assumptions_of(model: Model) -> list[str]:
    return [*ASSUMPTIONS] if model.knows_its_rows else [*ASSUMPTIONS, UNKNOWN_ROWS]


def selection_warnings(model: Model, tests: PromiseTests, drift: Drift) -> list[str]:
    """A warning if the labelled cases are no random sample of traffic.

    It names the share whose confidence sequences in feedback and in traffic lie furthest apart.
    """
    rows = np.array([[tests.errors.rows], [drift.rows]])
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
        f"among them, and {traffic:.1%} in traffic. Their bounds, and any alarm, speak only of rows like them."
    ]
