"""All that monitoring knows of a version. `/monitor`, its OpenAPI schema and the command follow from here."""

from dataclasses import dataclass

from paceptron.errors import listed
from paceptron.guarantees.findings import Findings, at_least, at_most
from paceptron.guarantees.gate import MARGIN
from paceptron.guarantees.judgement import ClassComparison, Judgement
from paceptron.guarantees.outcomes import DOUBTFUL, FITTED_ON, SPARE, UNREADABLE
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring.cached_outcomes import Progress
from paceptron.monitoring.days import Period
from paceptron.monitoring.drift import Drift, DriftedGroup, drifted_group
from paceptron.monitoring.replay import Replay
from paceptron.monitoring.testable import Assessment, TrafficMixes, Untested, assess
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
    warnings: list[str] = about("What is odd about the cases.")
    untested: list[Untested] = about("The promises that these labels cannot test.", default_factory=list)
    spare: int = about("Cases that do not count, since another of their group does.", 0)
    waiting: int = about("Cases that do not count yet, since their day's labels may not be complete.", 0)
    label_delay: float = about("The days that a day's labels take to be complete.", 0.0)

    def in_words(self) -> str:
        waiting = f" {self.waiting:,} more wait for the label delay." if self.waiting else ""
        if self.refuted() or "risk" not in (one.promise for one in self.untested):
            return super().in_words() + waiting
        return (
            f"The {self.rows:,} labelled cases are no random sample, so they test only the precision of the answers "
            f"that they got. By traffic's shares of those, the error rate is between {at_least(self.risk[0])} and "
            f"{at_most(self.risk[1])}.{waiting}"
        )


def feedback_status(
    model: Model, progress: Progress[PromiseTests], drift: Drift, stored: int, found: Assessment | None = None
) -> FeedbackStatus:
    tests = progress.total
    found = found or assess(model, tests, TrafficMixes(model, drift, ()))
    history = tests.history[:0] if found.bias else tests.history
    rows, errors, _ = history.T
    risks = limits_on(history, model.report.guarantee.delta)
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
        **vars(Findings.of(model, found.findings, int(tests.uses[FITTED_ON]))),
        history=list(map(Point, rows.tolist(), errors.tolist(), risks)),
        stored=stored,
        unreadable=unreadable,
        pending=progress.pending,
        warnings=warnings,
        untested=found.untested,
        spare=int(tests.uses[SPARE]),
        waiting=int(tests.dated.counts.sum()),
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
    replay: Replay = about("What it would have answered on the record of predictions.")

    @classmethod
    def of(cls, candidate: Model, found: Judgement, pending: int, replayed: Replay) -> "CandidateStatus":
        counts = found.comparison.rows, found.comparison.wins, found.comparison.losses
        return cls(
            candidate.version, *counts, found.verdict, pending, found.by_class, found.reasons, replayed
        )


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
    periods: list[Period] = about("The model's days, oldest first.", default_factory=list)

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
            if "prediction" in (traffic.drifted or ()) and any(
                one.broken for one in feedback.by_prediction.values()
            ):
                summary += " The share of each prediction has moved too, and a class that gets rarer loses precision."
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
