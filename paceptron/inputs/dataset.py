"""Labelled rows, ready to train on or to judge a model by."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from paceptron.arrays import Floats, Indices
from paceptron.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    X: Floats  # (n_rows, n_features), coded as `paceptron.model.schema` describes
    y: Indices  # (n_rows,), into `schema.classes`
    description: str  # what the rows are and who made them
    notes: tuple[str, ...] = ()  # what was done to the data, and what is odd about it
    notice: str | None = None  # what the model must not be used for
    warnings: tuple[str, ...] = ()  # those of the notes that a user must see
    target: str | None = None  # the name of the labels' column

    # Each of these has an entry for each row of `X`.
    ids: Sequence[str | None] | None = None  # from a column of ids, never from one that only counts the rows
    groups: Indices | None = None  # rows of one group share a code
    times: Floats | None = None  # numbers as they came, and dates as seconds since 1970
    file_of_row: Indices | None = None  # which of the tables it came from, counting from 0

    id_column: str | None = None
    id_is_guessed: bool = False  # the column is not called id, and nobody said that it holds the ids
    group_column: str | None = None
    # Columns that suggest that the rows are not independent draws, whether or not they are features.
    date_columns: tuple[str, ...] = ()
    repeated_id_columns: tuple[str, ...] = ()
    bad_rows: int = 0  # left out because they could not be read
    # The text of each category that `X` has as UNSEEN, by row and feature.
    unseen: dict[tuple[int, int], str] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        """Each row's class as text, which any version can compare with its own classes."""
        classes = list(map(str, self.schema.classes))
        return [classes[index] for index in self.y.tolist()]
