"""A worker's queue of answered rows, which a thread writes to the record. A prediction never waits for it."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from paceptron.errors import InvalidInput
from paceptron.model import Answers, Model
from paceptron.model.rows import Block
from paceptron.monitoring import record
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.record import ROWS_A_STEP, Prediction
from service.runtime.background import Rounds
from service.settings import Settings
from service.telemetry import log
from service.telemetry.metrics import Metrics

MOST_WAITING_BYTES = 128 * 2**20
BLOCK_BYTES, ROW_BYTES = 1500, 300  # about what each takes in memory, beside its values
ROUND_SECONDS = 0.25
# Between two steps of a long job. SQLite has no queue for its lock, so other writers get in only while it is free.
PAUSE_SECONDS = 0.02
EXPIRY_SECONDS = 5  # between looks for rows that have expired
WRITE_SECONDS = 1  # that a caller waits for the rows that came before it


@dataclass(eq=False, slots=True)
class Answered:
    """A block of a request's rows, with no more of the request than the record needs."""

    model: Model
    time: float
    block: Block
    answers: Answers
    size: int

    @classmethod
    def of(cls, model: Model, block: Block, answers: Answers) -> "Answered":
        texts = [*(block.ids or ()), *(block.groups or ())]
        size = BLOCK_BYTES + ROW_BYTES * len(block.X) + block.X.nbytes + sum(map(len, filter(None, texts)))
        if block.unseen:
            size += sum(ROW_BYTES + len(text) for text in block.unseen.values())
        if type(block) is not Block or len(answers.extras) > model.rule.has_review:
            block = Block(block.X, block.ids, block.first_row, unseen=block.unseen, groups=block.groups)
            review = {"review": answers.review} if answers.review else {}
            answers = Answers(
                answers.predictions, answers.confidences, answers.sets, answers.warnings, None, review
            )
        return cls(model, time.time(), block, answers, size)

    @property
    def rows(self) -> int:
        return sum(case is not None for case in self.block.ids or ())


class Recorder:
    """It also deletes what has expired, even once recording has been turned off."""

    def __init__(self, database: Database, settings: Settings, metrics: Metrics) -> None:
        self.is_on = settings.record_days > 0
        self._database, self._settings, self._metrics = database, settings, metrics
        self._waiting: deque[Answered] = deque()
        self._ready: deque[Prediction] = deque()  # taken from `_waiting`, and not written yet
        self._size, self._sizing, self._writing = 0, threading.Lock(), threading.Lock()
        self._expiry_due = 0.0
        self.rounds = Rounds("record", self._round, self._finish, settings.graceful_timeout)

    def add(self, answered: Sequence[Answered]) -> None:
        for part in answered:
            with self._sizing:
                fits = self._size + part.size <= MOST_WAITING_BYTES
                self._size += fits * part.size
            if fits:
                self._waiting.append(part)
            else:
                self._metrics.recorded(0, part.rows)

    def catch_up(self) -> None:
        """Write what this worker holds, for a caller who is about to read the record or delete from it."""
        deadline, now = time.monotonic() + WRITE_SECONDS, time.time()
        while time.monotonic() < deadline and self._writing.acquire(timeout=WRITE_SECONDS):
            try:
                if not self._write_a_step(until=now):
                    return
            except Unavailable:
                return  # The record may still be read.
            finally:
                self._writing.release()

    def _round(self) -> float:
        is_busy = False
        try:
            with self._writing:
                is_busy = self._write_a_step()
            if time.monotonic() > self._expiry_due and self._database.exists():
                if record.expire(self._database, self._settings.record_days or None):
                    return PAUSE_SECONDS
                self._expiry_due = time.monotonic() + EXPIRY_SECONDS
        except Unavailable:  # The rows go on waiting, and the watcher reports the trouble.
            return EXPIRY_SECONDS / 2
        except Exception as error:  # whose message may quote a feature's value
            log.write("record_failed", {"error": type(error).__name__, "dropped": self._drop_ready()})
        return PAUSE_SECONDS if is_busy else ROUND_SECONDS if self.is_on else EXPIRY_SECONDS

    def _finish(self) -> None:
        with self._writing:
            with suppress(Unavailable):
                while self._write_a_step():
                    pass
            if lost := self._drop_ready() + sum(part.rows for part in self._waiting):
                log.write("record_failed", {"error": "Unavailable", "dropped": lost})

    def _drop_ready(self) -> int:
        dropped = len(self._ready)
        self._ready.clear()
        self._metrics.recorded(0, dropped)
        return dropped

    def _write_a_step(self, until: float = float("inf")) -> bool:
        """Write some of the rows that were answered `until` then, and return whether more of those are waiting."""
        while len(self._ready) < ROWS_A_STEP and self._waiting and self._waiting[0].time <= until:
            part = self._waiting.popleft()
            with self._sizing:
                self._size -= part.size
            for prediction in record.predictions_of(part.model, part.time, part.block, part.answers):
                if prediction:
                    self._ready.append(prediction)
                else:
                    self._metrics.recorded(0, 1)
        if self._ready:
            self._write(min(len(self._ready), ROWS_A_STEP))
        return bool(self._ready or (self._waiting and self._waiting[0].time <= until))

    def _write(self, rows: int) -> None:
        """Write so many of the rows that are ready. One whose id the database's encoding cannot hold is dropped."""
        try:
            some = list(islice(self._ready, rows))
            record.write(self._database, some, self._settings.record_days, self._settings.max_records)
            self._metrics.recorded(rows, 0)
        except InvalidInput:
            if rows > 1:
                self._write(rows // 2)
                return
            self._metrics.recorded(0, 1)
        for _ in range(rows):
            self._ready.popleft()
