"""The record of predictions: each answered row that had an id, until it expires or the record is full.

Rows are numbered as they are written, so the oldest have the lowest numbers, and no step depends on how many there are.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import orjson

from paceptron.model import Answers, Model
from paceptron.model.rows import Block, as_they_came
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import MAX_CASE_BYTES, is_id, key_of, subject_of
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import DAY_SECONDS, saved_layout

ROWS_A_STEP = 2000  # in one transaction, so that feedback never waits long for the database
MOST_SHOWN = 1000  # of one id's predictions


class Prediction(NamedTuple):
    """A row of `paceptron_predictions`, without its number."""

    model: str
    id: str
    time: float
    version: str
    subject: str | None  # its group
    layout: Any  # the names of its features until it is written, and then their key in `paceptron_layouts`
    features: bytes
    answer: bytes


COLUMNS = ", ".join(Prediction._fields)


def predictions_of(
    model: Model, moment: float, block: Block, answers: Answers
) -> Iterator[Prediction | None]:
    """One for each row that has an id, or None for such a row that could not be a case."""
    schema, review, groups = model.schema, answers.review, block.groups
    for row, (case, entries) in enumerate(zip(block.ids or (), block.X.tolist(), strict=False)):
        if case is None:
            continue
        answer = {
            "prediction": answers.predictions[row],
            "confidence": answers.confidences[row],
            "prediction_set": answers.sets[row],
            "warnings": [warning["code"] for warning in answers.warnings.get(row, ())],
        }
        if review:
            answer["review"] = review[row]
        features = orjson.dumps(as_they_came(schema, entries, block.first_row - 1 + row, block.unseen))
        if is_id(case) and len(features) < MAX_CASE_BYTES and b"\\u0000" not in features:
            subject = subject_of(groups[row]) if groups else None
            yield Prediction(
                model.name,
                key_of(case),
                moment,
                model.version,
                subject,
                schema.names,
                features,
                orjson.dumps(answer),
            )
        else:
            yield None


def write(database: Database, predictions: Sequence[Prediction], days: float, most_rows: int) -> None:
    """Add at most `ROWS_A_STEP` predictions. Past `most_rows` in all, the oldest make room."""
    with database.writing() as sql:
        sql.run("UPDATE paceptron_record SET last = last + ?, days = ?", len(predictions), days)
        kept, layout = Record.read(sql), cache(partial(saved_layout, sql))
        first = kept.last - len(predictions) + 1
        sql.run_each(
            f"INSERT INTO paceptron_predictions (number, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (number, *row[:5], layout(row.layout), *row[6:])
                for number, row in enumerate(predictions, first)
            ],
        )
        last_to_go = min(kept.last - most_rows, kept.first + 2 * ROWS_A_STEP)
        sql.run("DELETE FROM paceptron_predictions WHERE number <= ?", last_to_go)


@dataclass(frozen=True)
class Record:
    """The record in one snapshot. A row that has expired is never given out, whether or not it is deleted yet."""

    first: int  # the numbers of its rows lie from here
    last: int
    days: float

    @classmethod
    def read(cls, sql: Transaction) -> "Record":
        ((last, days),) = sql.run("SELECT last, days FROM paceptron_record")
        ((first,),) = sql.run("SELECT MIN(number) FROM paceptron_predictions")
        return cls(first or 1 + last, last, days)

    @property
    def cutoff(self) -> float:
        return time.time() - self.days * DAY_SECONDS

    def of_id(self, sql: Transaction, model: str, case: str) -> list[Prediction]:
        """An id's latest predictions, oldest first."""
        rows = sql.run(
            f"SELECT {COLUMNS} FROM paceptron_predictions WHERE id = ? AND model = ? AND time >= ? "
            "ORDER BY number DESC LIMIT ?",
            key_of(case),
            model,
            self.cutoff,
            MOST_SHOWN,
        )
        return sorted(map(Prediction._make, reversed(rows)), key=lambda row: row.time)

    def latest(self, sql: Transaction, model: str, ids: Sequence[str]) -> dict[str, Prediction]:
        """The latest prediction of each of these ids that has one, by the id's `key_of`."""
        rows = sql.run_for(
            f"SELECT {COLUMNS} FROM paceptron_predictions WHERE model = ? AND time >= ? AND id IN (...) "
            "ORDER BY time, number",
            list(set(map(key_of, ids))),
            model,
            self.cutoff,
        )
        return {row.id: row for row in map(Prediction._make, rows)}

    def between(
        self, sql: Transaction, model: str, start: int, end: int, since: float = 0
    ) -> list[Prediction]:
        """The model's predictions from the number `start` up to `end`."""
        rows = sql.run(
            f"SELECT {COLUMNS} FROM paceptron_predictions WHERE number >= ? AND number < ? AND model = ? "
            "AND time >= ? ORDER BY number",
            start,
            end,
            model,
            max(since, self.cutoff),
        )
        return list(map(Prediction._make, rows))


def expire(database: Database, days: float | None) -> bool:
    """Delete a step of the rows that have expired, and return whether there were any.

    Without `days`, as when recording has been turned off, the rows keep those under which they were written.
    """
    with database.reading() as sql:
        kept = Record.read(sql)
        cutoff = time.time() - (days or kept.days) * DAY_SECONDS
        oldest = sql.run("SELECT time FROM paceptron_predictions WHERE number = ?", kept.first)
    if not oldest or (oldest[0][0] >= cutoff and days in (None, kept.days)):
        return False
    with database.writing(freeing=True) as sql:
        sql.run("UPDATE paceptron_record SET days = ?", days or kept.days)
        sql.run(
            "DELETE FROM paceptron_predictions WHERE number < ? AND time < ?",
            kept.first + ROWS_A_STEP,
            cutoff,
        )
    return True


def delete(database: Database, column: str, keys: Sequence[str], model: str | None = None) -> int:
    """Delete the predictions whose `id` or `subject` is one of these, of one model or of all. Return how many went."""
    with database.reading() as sql:
        found = sql.run_for(f"SELECT number, model FROM paceptron_predictions WHERE {column} IN (...)", keys)
        numbers = [(number,) for number, its in found if model in (None, its)]
    for start in range(0, len(numbers), ROWS_A_STEP):
        with database.writing(freeing=True) as sql:
            sql.run_each(
                "DELETE FROM paceptron_predictions WHERE number = ?", numbers[start : start + ROWS_A_STEP]
            )
    return len(numbers)


def forget(database: Database, names: Sequence[str], are_groups: bool = False) -> tuple[int, int]:
    """Delete the predictions and the cases of these ids, or groups, from every model. Return how many of each went."""
    keys = [key for name in names if (key := subject_of(name))]
    predictions = delete(database, "subject" if are_groups else "id", keys)
    with database.reading() as sql:
        ids = {model: [*names, *keys] for (model,) in sql.run("SELECT model FROM paceptron_feeds")}
        for model in ids if are_groups else ():
            found = sql.run_for(
                "SELECT id FROM paceptron_cases WHERE model = ? AND subject IN (...)", keys, model
            )
            ids[model] = [case for (case,) in found]
    return predictions, sum(labelled_cases.delete(database, model, some) for model, some in ids.items())
