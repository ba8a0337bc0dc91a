"""The held-out rows of an imported model, and what they show of the values that it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import quoted
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import read_labelled
from paceptron.inputs.sources import Data, title_of
from paceptron.learning.importing.heading import Heading
from paceptron.learning.opening import open_with_target
from paceptron.model.schema import ID_COLUMN, Schema
from paceptron.scorers import rows_taken
from paceptron.tables.options import ReadOptions

TRIAL_ROWS = 256  # with a gap each, that are tried at once


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The table of held-out rows, and how the user says to read it."""

    data: Data
    target: str
    group: str | None
    ignore: Sequence[str]
    meanings: Sequence[str]
    reading: ReadOptions

    def heading(self, own_names: Sequence[str] | None, width: int) -> Heading:
        ignore = [*self.ignore, *filter(None, [self.group])]
        with open_with_target(self.data, self.target, self.reading) as (table, label_column):
            return Heading(table, label_column, own_names, width, ignore)

    def read(self, schema: Schema) -> Dataset:
        data = read_labelled(
            self.data, schema, self.target, self.meanings, group=self.group, reading=self.reading
        )
        rows = f"{len(data.y):,} rows of {title_of(self.data)}, labelled by {quoted(data.target)}"
        return replace(data, description=f"An imported model, certified on {rows}.")


def tightened(data: Dataset, ask: Callable[[Floats], object]) -> Dataset:
    """The rows under a schema that allows a gap only where the model has an answer for one."""
    X, schema = data.X, data.schema
    filled = ordinary_row(data)
    nullable = []
    for start in range(0, len(filled), TRIAL_ROWS):
        gaps = np.arange(start, min(start + TRIAL_ROWS, len(filled)))[:, None] == np.arange(len(filled))
        nullable += rows_taken(ask, np.where(gaps, np.nan, filled))
    binary = [bool(np.all(np.isin(column, (0, 1)) | np.isnan(column))) for column in X.T]
    features = tuple(
        replace(feature, nullable=may_be_missing, binary=feature.binary and is_binary)
        for feature, may_be_missing, is_binary in zip(schema.features, nullable, binary, strict=True)
    )
    spare = schema.spare_columns | ({data.id_column: ID_COLUMN} if data.id_column else {})
    return replace(data, schema=replace(schema, features=features, spare_columns=spare))


def ordinary_row(data: Dataset) -> Floats:
    """A known category, or the commonest number, in each column."""
    row = np.zeros(data.X.shape[1])
    for column, feature in enumerate(data.schema.features):
        values, counts = np.unique(data.X[~np.isnan(data.X[:, column]), column], return_counts=True)
        if len(values) and not feature.categories:
            row[column] = values[counts.argmax()]
    return row
