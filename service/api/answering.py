"""A request's answers: refused beforehand if they are too many, and counted once all its rows prove valid.

/predict and /v2 both come through here.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from paceptron.errors import TooLarge
from paceptron.limits import Limits
from paceptron.model import Answers, Model
from paceptron.model.answers import Caution, Summary
from paceptron.model.rows import Input
from paceptron.model.schema import Schema
from paceptron.monitoring.traffic import Tally
from service.runtime.admission import admit_heavy, admit_reply
from service.runtime.recorder import Answered, Recorder
from service.runtime.watcher import Watcher
from service.telemetry.metrics import Metrics

BROKEN = Caution(
    code="guarantee_broken",
    message="Labelled feedback has refuted a promise of this version, so do not rely on its guarantee.",
)

LOOP_MICROSECONDS = 5000  # the most work that a request may do on the event loop
MICROSECONDS_TO_READ_A_VALUE = 0.03
ANSWER_BYTES = 120
NUMBER_BYTES = 24  # beside its name, with the quotes, the colon and the comma
# A request's limits are these amounts for each row that it may have. An explained digit takes about 2,900 bytes.
MOST_BYTES_PER_ROW = 4096
MOST_VALUES_PER_ROW = 1000  # A value that a row leaves out costs as much time as one that it gives.
MOST_SECONDS_PER_ROW = 0.0012


class Answerer:
    """Answers a request's rows, and counts them for the metrics, for monitoring and for the record."""

    def __init__(self, metrics: Metrics, watcher: Watcher, recorder: Recorder | None = None) -> None:
        self._metrics, self._watcher = metrics, watcher
        self._recorder = recorder if recorder and recorder.is_on else None

    def schema_for(self, model: Model, id_column: str | None = None) -> Schema:
        """The schema by which to read a request's rows. The record also needs their groups."""
        group = model.report.group if self._recorder else None
        return _with_roles(model, id_column, group) if id_column or group else model.schema

    def answer(
        self,
        model: Model,
        given: Input,
        line: dict[str, Any],
        probabilities: bool = False,
        explain: bool = False,
        monitor: bool = True,
        row_id: str | None = None,
    ) -> Iterator[Answers]:
        """The answers a block at a time.

        `line` is the request's line in the log. `row_id` stands in for the id of a lone row that has none.
        """
        watched = (
            monitor and self._watcher.is_on and not given.is_picture
        )  # nothing is promised for a picture
        tally = self._watcher.traffic.begin(model) if watched else Tally(model, bins=False)
        broken = self._watcher.is_broken(model)
        recorder, answered = self._recorder if watched and not given.ids_only_count else None, []
        for block, answers in model.answer(given, probabilities=probabilities, explain=explain):
            tally.add(block.X, Summary.of(answers))
            if broken:
                own = answers.warnings
                answers.warnings = {row: [*own.get(row, ()), BROKEN] for row in range(len(answers))}
            if recorder and row_id is not None and given.row_count == 1 and not block.ids:
                block.ids = [row_id]
            if recorder and block.ids:
                answered.append(Answered.of(model, block, answers))
            yield answers
        line["rows"] = tally.rows
        self._metrics.answered(model.name, tally.summary)
        if watched:
            self._watcher.traffic.add(tally)
        if recorder:
            recorder.add(answered)


@lru_cache(32)
def _with_roles(model: Model, id_column: str | None, group_column: str | None) -> Schema:
    return model.schema.with_roles(id_column, group_column)


@lru_cache(32)
def most_light_rows(model: Model, probabilities: bool, explain: bool) -> float:
    """How many rows of a warm model can be read and answered on the event loop without holding others up."""
    reading = MICROSECONDS_TO_READ_A_VALUE * len(model.schema.features)
    return LOOP_MICROSECONDS / (reading + model.cost(probabilities=probabilities, explain=explain))


def _numbers_bytes(names: Iterable[object]) -> int:
    return sum(len(str(name).encode()) + NUMBER_BYTES for name in names)


class Sizing:
    """Estimates a request's work and the size of its reply beforehand, and refuses one that is too large."""

    def __init__(
        self, model: Model, limits: Limits, probabilities: bool = False, explain: bool = False
    ) -> None:
        self._model, self._probabilities, self._explain = model, probabilities, explain
        self._limits = limits
        self._row_bytes = ANSWER_BYTES
        if probabilities:
            self._row_bytes += _numbers_bytes(model.schema.classes)
        if explain:
            self._row_bytes += 2 * _numbers_bytes(model.schema.classes) + _numbers_bytes(model.schema.names)

    def admitted(self, given: Input, parts: Iterator[Answers]) -> Iterator[Answers]:
        """The `parts`, unless they are too many. A text table's rows are counted only as they are read."""
        if given.row_count is None:
            return self._counted(parts)
        self._admit(given.row_count)
        return parts

    def _counted(self, parts: Iterator[Answers]) -> Iterator[Answers]:
        rows = 0
        for answers in parts:
            rows += len(answers)
            self._admit(rows)
            yield answers

    def _admit(self, rows: int) -> None:
        if rows > 1:
            self._check_limits(rows)
            admit_reply(rows * self._row_bytes)
            if rows > most_light_rows(self._model, self._probabilities, self._explain):
                # The request may not have been placed as heavy, as when a user has mounted the app under a prefix.
                admit_heavy()

    def _check_limits(self, rows: int) -> None:
        allowed = max(self._limits.max_rows, Limits.max_rows)
        seconds = self._model.cost(probabilities=self._probabilities, explain=self._explain) / 1e6
        shares = {
            "bytes in the reply": (self._row_bytes, MOST_BYTES_PER_ROW * allowed),
            "for rows times features": (len(self._model.schema.features), MOST_VALUES_PER_ROW * allowed),
            "seconds of work": (seconds, MOST_SECONDS_PER_ROW * allowed),
        }
        most_rows, limit, what = min((most // each, most, what) for what, (each, most) in shares.items())
        if rows > most_rows:
            advice = ", or leave out explain" if self._explain else ""
            raise TooLarge(
                f"The request would be over the limit of {limit:,.0f} {what}. "
                f"Send at most {max(1, most_rows):,.0f} rows at a time{advice}."
            )
