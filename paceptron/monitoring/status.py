"""All that monitoring knows of a version. `/monitor`, its OpenAPI schema and the command follow from here."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from paceptron.errors import listed
from paceptron.guarantees.findings import Findings
from paceptron.guarantees.gate import MARGIN, PairedComparison
from paceptron.guarantees.judgement import NO_PAIRS, ClassComparison, Gate, Judgement, compared
from paceptron.guarantees.outcomes import DOUBTFUL, UNREADABLE, Counted
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring import cached_verdicts
from paceptron.monitoring.cached_outcomes import CachedOutcomes, Progress
from paceptron.monitoring.cached_verdicts import CachedVerdict, Key
from paceptron.monitoring.database import Database, Transaction, existing_database
from paceptron.monitoring.drift import Drift, DriftedGroup, drifted_group
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.traffic import events_of
from paceptron.monitoring.verdict import PromiseTests, assumptions_of, limits_on, selection_warnings

GROUPS_WITH_BINS = 12
DRIFT_ASSUMPTION = (
    "While traffic is drawn as the held-out rows were, the chance that it is ever called drifted is at most "
    "delta. Drift does not show that a promise is broken, and a promise can break without it."
)


@dataclass(frozen=True)
class TrafficStatus:
    rows: int
    drifted: list[str] | None = about("What has moved, the earliest first. Null with no reference.")
    bins: list[DriftedGroup] = about(f"Of the first {GROUPS_WITH_BINS} that have moved.")

    @classmethod
    def of(cls, model: Model, drift: Drift) -> "TrafficStatus":
        if model.reference is None:
            return cls(drift.rows, None, [])
        names = [events_of(model).group_names[group] for group in drift.named]
        bins = [drifted_group(model, drift, group) for group in drift.named[:GROUPS_WITH_BINS]]
        return cls(drift.rows, names, bins)


@dataclass(frozen=True)
class Point:
    rows: int
    errors: int
    risk: list[float]


@dataclass(frozen=True, kw_only=True)
class FeedbackStatus(Findings):
    history: list[Point] = about("The limits on the error rate as they were after some earlier requests.")
    stored: int = about("The model's cases, whether or not they count for this version.")
    unreadable: int = about(
        "Cases that lack one of the version's features, break its rule, or have no score."
    )
    pending: int = about("Cases that are still being scored. Until it is 0, the rest is of the earlier ones.")
    warnings: list[str]


def feedback_status(
    model: Model, progress: Progress[PromiseTests], drift: Drift, stored: int
) -> FeedbackStatus:
    tests = progress.total
    rows, errors, _ = tests.history.T
    risks = limits_on(tests.history, model.report.guarantee.delta)
    warnings = selection_warnings(model, tests, drift)
    if unreadable := int(tests.uses[UNREADABLE]):
        warnings.append(
            f"This version cannot read {unreadable:,} of the cases, which lack one of its features or have a "
            "value that it refuses or cannot score. They do not count."
        )
    if doubtful := int(tests.uses[DOUBTFUL]):
        warnings.append(
            f"This version may have been fitted on {doubtful:,} of the cases, which cannot be told from new ones. "
            "They count towards an alarm, but in the upper limits only where they fail."
        )
    return FeedbackStatus(
        **vars(tests.findings(model)),
        history=list(map(Point, rows.tolist(), errors.tolist(), risks)),
        stored=stored,
        unreadable=unreadable,
        pending=progress.pending,
        warnings=warnings,
    )


@dataclass(frozen=True)
class CandidateStatus:
    version: str
    rows: int = about("The cases that count for both versions.")
    wins: int = about("Those that only the candidate gets right.")
    losses: int = about("Those that only the live version gets right.")
    verdict: str = about(f"no_worse, worse or undecided, with a margin of {MARGIN} on the error rate.")
    pending: int = about("Cases that are still being scored.")
    by_class: dict[str, ClassComparison] = about("The two versions side by side.")
    reasons: list[str] = about("Why it would not be promoted now.")

    @classmethod
    def of(cls, candidate: Model, found: Judgement, pending: int) -> "CandidateStatus":
        counts = found.comparison.rows, found.comparison.wins, found.comparison.losses
        return cls(candidate.version, *counts, found.verdict, pending, found.by_class, found.reasons)


@dataclass(frozen=True, kw_only=True)
class Status:
    model: str
    version: str
    status: str = about("broken, else drifted, else no_alarm, which proves nothing by itself.")
    summary: str = about("The same, in words.")
    traffic: TrafficStatus
    feedback: FeedbackStatus
    candidate: CandidateStatus | None
    delta: float
    assumptions: list[str]

    @classmethod
    def of(
        cls,
        model: Model,
        traffic: TrafficStatus,
        feedback: FeedbackStatus,
        candidate: CandidateStatus | None,
        was_broken: bool,
    ) -> "Status":
        """The status from its parts. `was_broken` is the cached verdict, which stands while cases are pending."""
        if feedback.refuted():
            status, summary = "broken", feedback.in_words()
        elif was_broken and feedback.pending:
            status, summary = (
                "broken",
                "Labels have refuted a promise. The cases are being gone through again.",
            )
        elif traffic.drifted:
            moved = f"Traffic is unlike the held-out rows in {listed(traffic.drifted)}"
            status, summary = "drifted", f"{moved}, so the promises may not apply. {feedback.in_words()}"
        else:
            status, summary = "no_alarm", f"No alarm, which proves nothing by itself. {feedback.in_words()}"
        return cls(
            model=model.name,
            version=model.version,
            status=status,
            summary=summary,
            traffic=traffic,
            feedback=feedback,
            candidate=candidate,
            delta=model.report.guarantee.delta,
            assumptions=[*assumptions_of(model), DRIFT_ASSUMPTION],
        )


class Monitor:
    """Finds a version's status, and remembers how far it has read, so that asking again costs only what is new.

    Threads may share one.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self._tests: dict[Key, Progress[PromiseTests]] = {}
        self._comparisons: dict[tuple[Key, str], Progress[Counted]] = {}

    def status(self, model: Model, candidate: Model | None = None, seconds: float = math.inf) -> Status:
        """The version's status. Cases that cannot be scored in about `seconds` are left `pending` for the next call.

        A full verdict is also stored, which is how every worker comes to know of a broken promise.
        """
        key = model.name, model.version
        with self.database.reading() as sql:
            outcomes = CachedOutcomes(sql, model.name, time.monotonic() + seconds)
            drift = Drift.read(sql, model)
            reset_at, revision, cached = cached_verdicts.read(sql, key)
            start = outcomes.resumed(self._tests.get(key), PromiseTests.none(model), reset_at)
            progress = self._tests[key] = outcomes.advance(start, PromiseTests.after, model)
            compared_candidate = None
            if candidate:
                gate = Gate(model, candidate, candidate.report.guarantee.delta)
                compared_candidate = CandidateStatus.of(candidate, *self._judge(sql, outcomes, gate))
        outcomes.share(self.database)

        feedback = feedback_status(model, progress, drift, outcomes.labelled.cases)
        if revision < outcomes.labelled.revision and not progress.pending:
            not_random = bool(selection_warnings(model, progress.total, drift))
            latest = CachedVerdict(progress.total.broken, feedback.rows, feedback.risk, not_random)
            with suppress(Unavailable), self.database.writing(patience=0.2) as sql:
                if sql.origin == outcomes.origin:
                    cached_verdicts.save(sql, key, outcomes.labelled.revision, latest)
        return Status.of(model, TrafficStatus.of(model, drift), feedback, compared_candidate, cached.broken)

    def judge(self, gate: Gate) -> Judgement:
        """The gate's judgement on the stored cases that both versions can read and that neither was fitted on."""
        with self.database.reading() as sql:
            outcomes = CachedOutcomes(sql, gate.live.name, math.inf)
            judgement, _ = self._judge(sql, outcomes, gate)
        outcomes.share(self.database)
        return judgement

    def compare(self, live: Model, candidate: Model) -> PairedComparison:
        return self.judge(Gate(live, candidate, candidate.report.guarantee.delta)).comparison

    def _judge(self, sql: Transaction, outcomes: CachedOutcomes, gate: Gate) -> tuple[Judgement, int]:
        """The judgement, and how many cases are pending. Those from before either version's reset do not count."""
        keys = [(model.name, model.version) for model in (gate.live, gate.candidate)]
        reset_at, key = max(cached_verdicts.read(sql, key)[0] for key in keys), (keys[0], keys[1][1])
        start = outcomes.resumed(self._comparisons.get(key), NO_PAIRS, reset_at)
        progress = self._comparisons[key] = outcomes.advance(start, compared, gate.live, gate.candidate)
        return gate.judge(progress.total), progress.pending


def compare_on_feedback(live: Model, candidate: Model) -> PairedComparison:
    return Monitor(existing_database()).compare(live, candidate)
