"""A version's status, from the database."""

import math
import time
from contextlib import suppress

from paceptron.guarantees.promotion import Comparison
from paceptron.model import Model
from paceptron.monitoring import standings
from paceptron.monitoring.database import Database, existing_database
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.errors import Unavailable
from paceptron.monitoring.evidence import Evidence
from paceptron.monitoring.scoreboard import Progress, Scoreboard, compared
from paceptron.monitoring.selection import selection_warnings
from paceptron.monitoring.standings import Key, Standing
from paceptron.monitoring.status import CandidateStatus, Status, TrafficStatus, feedback_status


class Monitor:
    """It remembers how far it has read, so that asking again costs only what is new. Threads may share one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._evidence: dict[Key, Progress[Evidence]] = {}
        self._comparisons: dict[tuple[Key, str], Progress[Comparison]] = {}

    def status(self, model: Model, candidate: Model | None = None, seconds: float = math.inf) -> Status:
        """Cases that cannot be scored in about so many seconds are left `pending` for the next call.

        A full verdict is also stored, which is how every worker comes to know of a broken promise.
        """
        key = model.name, model.version
        with self.database.reading() as sql:
            board = Scoreboard(sql, model.name, time.monotonic() + seconds)
            drift = Drift.read(sql, model)
            reset_at, revision, standing = standings.read(sql, key)
            start = board.resumed(self._evidence.get(key), Evidence.none(model), reset_at)
            progress = self._evidence[key] = board.advance(start, Evidence.after, model)
            rival = None
            if candidate:
                rival = CandidateStatus.of(candidate, self._compare(board, model, candidate))
        board.share(self.database)

        feedback = feedback_status(model, progress, drift, board.feed.cases)
        if revision < board.feed.revision and not progress.pending:
            not_random = bool(selection_warnings(model, progress.total, drift))
            latest = Standing(progress.total.broken, feedback.rows, feedback.risk, not_random)
            with suppress(Unavailable), self.database.writing(patience=0.2) as sql:
                if sql.origin == board.origin:
                    standings.save(sql, key, board.feed.revision, latest)
        return Status.of(model, TrafficStatus.of(model, drift), feedback, rival, standing.broken)

    def compare(self, live: Model, candidate: Model) -> Comparison:
        with self.database.reading() as sql:
            board = Scoreboard(sql, live.name, math.inf)
            progress = self._compare(board, live, candidate)
        board.share(self.database)
        return progress.total

    def _compare(self, board: Scoreboard, live: Model, candidate: Model) -> Progress[Comparison]:
        key = (live.name, live.version), candidate.version
        start = board.resumed(self._comparisons.get(key), Comparison(0, 0, 0))
        progress = self._comparisons[key] = board.advance(start, compared, live, candidate)
        return progress


def compare_on_feedback(live: Model, candidate: Model) -> Comparison:
    """The two versions on the stored cases that both can read and that neither was fitted on."""
    return Monitor(existing_database()).compare(live, candidate)
