"""Which of a version's promises its labels can test, and what the tests of those then show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Indices, Mask
from paceptron.guarantees.findings import Finding, worded
from paceptron.guarantees.outcomes import ANOTHER_VERSION, DOUBTFUL, Counted, Promise, wrong
from paceptron.guarantees.sampling import differs, mix_of, strata_of, stratified_limits
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring.days import Day
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.verdict import PromiseTests, SequentialTest, limits_on

LEAST_TRAFFIC = 200  # rows, for a stretch of days to vouch for a sample
DECLARED = "Which rows got labels depended on their answers, as their sender said."
DETECTED = (
    "The labelled cases got another mix of answers than traffic did, so the answer decided which got labels."
)
INHERITED = "The answers of another version decided which rows got labels, and this one has too little traffic to tell."
REMEDY = (
    "A random sample of {} would test it, whatever their answers: send one after `paceptron monitor {} --reset`. "
    "If the other labels only come later, give each case its time and set `--label-delay`."
)


@dataclass(frozen=True)
class Untested:
    promise: str = about("Its kind: risk, set, recall, precision or automatic.")
    label: str | None = about("Its class, if it has one.")
    words: str = about("What it promises.")
    reason: str = about("Why these labels cannot test it, and what sample would.")


class TrafficMixes:
    """The mixes of a version's answers: in all its traffic, up to and since each day, and on given days.

    Traffic changes, and labels may cover only a part of it. So a sample passes if it is like any such part.
    """

    def __init__(self, model: Model, drift: Drift, days: Sequence[Day]) -> None:
        own = [day for day in days if day.version == model.version and drift.rows]
        self._days = np.array([day.day for day in own], np.intp)
        self._mixes = np.array([day.mix for day in own], np.intp).reshape(-1, 2 * len(model.schema.classes))
        self.whole: Indices = self._mixes.sum(axis=0)
        if not model.rule.has_review:  # This count also has the traffic from before there were days.
            self.whole[::2] = drift.answers[:-2]

    def is_too_little_for(self, labelled: Indices) -> bool:
        """Whether traffic is a few trial requests, which so many labelled cases cannot have been picked from."""
        return bool(self.whole.sum() < min(LEAST_TRAFFIC, labelled.sum()))

    def refute(self, labelled: Indices, strata: Mask, days: tuple[int, ...] = ()) -> bool:
        """Whether the labelled mix, within these strata, is plainly unlike every part of the traffic."""
        parts = [self._mixes.cumsum(axis=0), self._mixes[::-1].cumsum(axis=0)]
        if days:
            parts.append(self._mixes[(days[0] <= self._days) & (self._days <= days[1])].sum(axis=0))
        some = np.vstack(parts)[:, strata]
        some = some[some.sum(axis=1) >= max(LEAST_TRAFFIC, labelled[strata].sum())]
        return bool(differs(labelled[strata], np.vstack([self.whole[strata], some])).all())


@dataclass(frozen=True)
class Assessment:
    findings: list[Finding]  # in the order of `promises_of`
    untested: list[Untested]
    bias: str | None  # why the cases are no random sample of traffic, if they are not


def assess(
    model: Model, tests: PromiseTests, traffic: TrafficMixes, others_are_selective: bool = False
) -> Assessment:
    """`others_are_selective` says that the same cases were found to be no random sample for another version."""
    cases, n_classes, delta = tests.tested, tests.n_classes, model.report.guarantee.delta
    own = cases.where(cases.records["answered_by"] != ANOTHER_VERSION)

    def bias_in(some: Counted, tested: Sequence[SequentialTest]) -> str | None:
        """An alarm's own run of blocks must pass too, since labels that come late make the whole look random."""
        strata = strata_of(tested[0].promise, n_classes, model.rule.has_review)
        if strata.sum() == 1:
            return None
        no_traffic = traffic.is_too_little_for(cases.counts)
        if some.records["by_answer"].any() and (tested[0].promise.is_of_all_rows or no_traffic):
            return DECLARED
        if no_traffic:
            return None
        days = some.records["day"][some.records["is_dated"]].tolist()
        samples: list[tuple[Indices, tuple[int, ...]]] = [
            (mix_of(some.records, some.counts, n_classes), (min(days), max(days)) if days else ())
        ]
        samples += [(np.asarray(test.run.mix), test.run.days) for test in tested if test.broken]
        return DETECTED if any(traffic.refute(mix, strata, days) for mix, days in samples) else None

    bias = bias_in(cases, [test for test in tests.tests if test.promise.is_of_all_rows])
    is_new = traffic.whole.sum() < LEAST_TRAFFIC and len(own.counts) < len(cases.counts)
    bias = bias or (INHERITED if others_are_selective and is_new else None)

    seen = np.array(
        [
            _counts(test.promise, own if bias and not test.promise.is_of_all_rows else cases)
            for test in tests.tests
        ]
    )
    findings, untested = [], []
    for test, (rows, failures, _), limits in zip(
        tests.tests, seen.tolist(), limits_on(seen, delta), strict=True
    ):
        promise = test.promise
        if reason := bias if promise.is_of_all_rows else bias_in(own, [test]):
            untested.append(_untested(model, promise, reason))
            limits = _weighted_limits(model, promise, own, traffic)
        findings.append(Finding(promise, rows, failures, limits, test.broken and not reason))
    return Assessment(findings, untested, bias)


def _counts(promise: Promise, cases: Counted) -> tuple[int, int, int]:
    """The rows that the promise concerns, those that fail, and the doubtful ones that do not."""
    concerned, failed = promise.concerns(cases.records), promise.fails(cases.records)
    flattered = concerned & ~failed & (cases.records["use"] == DOUBTFUL)
    return cases.total(concerned), cases.total(concerned & failed), cases.total(flattered)


def _weighted_limits(model: Model, promise: Promise, own: Counted, traffic: TrafficMixes) -> list[float]:
    """Limits on an error rate from a sample that the answers chose. Nothing is claimed of a true class's rows."""
    if promise.is_of_all_rows and promise.kind != "risk":
        return [0.0, 1.0]
    n_classes, errors = len(model.schema.classes), wrong(own.records)
    sure = own.counts * (errors | (own.records["use"] != DOUBTFUL))
    shares = traffic.whole * strata_of(promise, n_classes, model.rule.has_review)
    failures, rows = (mix_of(own.records, part, n_classes) for part in (own.counts * errors, sure))
    return stratified_limits(failures, rows, shares, model.report.guarantee.delta)


def _untested(model: Model, promise: Promise, reason: str) -> Untested:
    label = None if promise.index is None else str(model.schema.classes[promise.index])
    rows = {"precision": f"the rows predicted as {label}", "automatic": "the automatic answers"}
    remedy = REMEDY.format(rows.get(promise.kind, "all rows"), model.name)
    return Untested(promise.kind, label, worded(promise, label), f"{reason} {remedy}")
