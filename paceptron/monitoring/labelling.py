"""What a model's owner has said of its labels: how late they come, and what their columns are called."""

import math
from dataclasses import dataclass

from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import DAY_SECONDS, LabelledCases, day_of


@dataclass(frozen=True)
class Labelling:
    delay: float = 0  # the days after its end by which a day's labels are complete
    time_column: str | None = None
    group_column: str | None = None

    @classmethod
    def read(cls, sql: Transaction, model: str) -> "Labelling":
        rows = sql.run(
            "SELECT delay, time_column, group_column FROM paceptron_labelling WHERE model = ?", model
        )
        return cls(*rows[0]) if rows else cls()

    def last_complete_day(self, now: float) -> float:
        """The last day whose cases are tested. With no delay, every case is tested as it comes."""
        return day_of(now - self.delay * DAY_SECONDS) - 1 if self.delay else math.inf


def save(database: Database, model: str, **said: float | str) -> None:
    """Change some fields of the model's `Labelling`. That is a new revision, so its verdicts are found again."""
    with database.writing() as sql:
        LabelledCases.locked(sql, model)
        for column, value in said.items():
            sql.run(
                f"INSERT INTO paceptron_labelling (model, {column}) VALUES (?, ?) "
                f"ON CONFLICT (model) DO UPDATE SET {column} = excluded.{column}",
                model,
                value,
            )
