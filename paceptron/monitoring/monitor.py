"""Finding a version's status, and the gate's judgement of its candidate, from what the database holds."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from paceptron.guarantees.gate import PairedComparison
from paceptron.guarantees.judgement import NO_PAIRS, Gate, Judgement, compared
from paceptron.guarantees.outcomes import Counted
from paceptron.model import Model
from paceptron.monitoring import cached_verdicts, replay
from paceptron.monitoring.cached_outcomes import CachedOutcomes, Progress
from paceptron.monitoring.cached_verdicts import CachedVerdict, Key
from paceptron.monitoring.database import Database, Transaction, existing_database
from paceptron.monitoring.days import days_of, periods
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.labelling import Labelling
from paceptron.monitoring.status import CandidateStatus, Status, TrafficStatus, feedback_status
from paceptron.monitoring.testable import DETECTED, TrafficMixes, assess
from paceptron.monitoring.verdict import PromiseTests, selection_warnings

BIASED = "That favours one side, so these labels promote nothing. Give a random sample in `data`."
AFTER_RESET = "Cases from before the last reset do not count."


class _Look:
    """What one snapshot holds of a version, with its cases gone through as far as there is time."""

    def __init__(
        self, sql: Transaction, model: Model, earlier: Progress[PromiseTests] | None, seconds: float
    ) -> None:
        key = model.name, model.version
        self.outcomes = CachedOutcomes(sql, model.name, time.monotonic() + seconds)
        self.drift, self.days = Drift.read(sql, model), days_of(sql, model.name)
        self.labelling = Labelling.read(sql, model.name)
        self.last_day = self.labelling.last_complete_day(time.time())
        self.reset_at, self.revision, self.cached = cached_verdicts.read(sql, key)
        start = self.outcomes.resumed(earlier, PromiseTests.none(model, self.reset_at))
        self.progress = self.outcomes.advance(start, PromiseTests.after, model)
        self.tests = self.progress.total.through(self.last_day)
        traffic = TrafficMixes(model, self.drift, self.days)
        self.found = assess(model, self.tests, traffic, cached_verdicts.others_are_selective(sql, key))


class Monitor:
    """It remembers how far it has read, so that asking again costs only what is new. Threads may share one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._tests: dict[Key, Progress[PromiseTests]] = {}
        self._comparisons: dict[tuple[Key, str], Progress[Counted]] = {}

    def status(self, model: Model, candidate: Model | None = None, seconds: float = math.inf) -> Status:
        """The version's status. Cases that cannot be scored in about `seconds` are left `pending` for the next call.

        A full verdict is also stored, which is how every worker comes to know of a broken promise.
        """
        with self.database.reading() as sql:
            look = self._look(sql, model, seconds)
            judged = candidate and self._judge(
                sql, look, Gate(model, candidate, candidate.report.guarantee.delta)
            )
        look.outcomes.share(self.database)
        compared_candidate = None
        if candidate and judged:
            compared_candidate = CandidateStatus.of(
                candidate, *judged, self._replayed(model, candidate, seconds)
            )

        progress, stored = replace(look.progress, total=look.tests), look.outcomes.labelled.cases
        feedback = feedback_status(model, progress, look.drift, stored, look.found)
        feedback = replace(feedback, label_delay=look.labelling.delay)
        not_random = bool(look.found.bias or selection_warnings(model, look.tests, look.drift))
        is_selective = look.found.bias == DETECTED
        if not progress.pending:
            verdict = bool(feedback.refuted()), feedback.rows, feedback.risk, not_random, is_selective
            self._share(model, look, CachedVerdict(*verdict, time.time()))
        traffic = TrafficStatus.of(model, look.drift)
        status = Status.of(model, traffic, feedback, compared_candidate, look.cached.broken)
        return replace(status, periods=periods(look.days, look.tests.by_day))

    def judge(self, gate: Gate) -> Judgement:
        """The gate's judgement on the stored cases that both versions can read and that neither was fitted on."""
        with self.database.reading() as sql:
            look = self._look(sql, gate.live, math.inf)
            judgement, _ = self._judge(sql, look, gate)
        look.outcomes.share(self.database)
        return judgement

    def compare(self, live: Model, candidate: Model) -> PairedComparison:
        return self.judge(Gate(live, candidate, candidate.report.guarantee.delta)).comparison

    def _look(self, sql: Transaction, model: Model, seconds: float) -> _Look:
        look = _Look(sql, model, self._tests.get((model.name, model.version)), seconds)
        self._tests[model.name, model.version] = look.progress
        return look

    def _judge(self, sql: Transaction, look: _Look, gate: Gate) -> tuple[Judgement, int]:
        """The judgement, and how many cases are pending. Those from before either version's reset do not count."""
        name, key = gate.live.name, ((gate.live.name, gate.live.version), gate.candidate.version)
        reset_at = max(look.reset_at, cached_verdicts.read(sql, (name, gate.candidate.version))[0])
        start = look.outcomes.resumed(self._comparisons.get(key), NO_PAIRS, reset_at)
        progress = self._comparisons[key] = look.outcomes.advance(start, compared, gate.live, gate.candidate)
        of_live = progress.total.records["live"]
        complete = progress.total.where(~of_live["is_dated"] | (of_live["day"] <= look.last_day))
        found = gate.judge(complete, biases=[f"{look.found.bias} {BIASED}"] if look.found.bias else [])
        if reset_at and found.verdict == "undecided":
            found = replace(found, reasons=[*found.reasons, AFTER_RESET])
        return found, progress.pending

    def _replayed(self, live: Model, candidate: Model, seconds: float) -> replay.Replay:
        try:
            return replay.advance(self.database, live, candidate, seconds)
        except Unavailable:  # The status can be read while nothing can be written.
            return replay.advance(self.database, live, candidate, -1)

    def _share(self, model: Model, look: _Look, verdict: CachedVerdict) -> None:
        revision = look.outcomes.labelled.revision
        if revision and (look.revision < revision or verdict != look.cached or look.cached.is_stale):
            with suppress(Unavailable), self.database.writing(patience=0.2) as sql:
                if sql.origin == look.outcomes.origin:
                    cached_verdicts.save(sql, (model.name, model.version), revision, verdict)


def compare_on_feedback(live: Model, candidate: Model) -> PairedComparison:
    return Monitor(existing_database()).compare(live, candidate)
