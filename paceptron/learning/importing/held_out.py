"""The held-out rows of an imported model: where its columns are in them, and what values they show it to take."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, listed, quoted
from paceptron.learning.importing.draft import Draft
from paceptron.model.cells import as_text
from paceptron.model.rows import Dataset
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Feature, Label, Schema
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data, title_of
from paceptron.readers.labelled import LabelOption, Roles, as_options, read_labelled
from paceptron.readers.stack import open_with_target
from paceptron.readers.tables.header import spelled
from paceptron.readers.tables.names import find_column
from paceptron.readers.tables.table import Chunk, Table
from paceptron.scorers import rows_taken

TRIAL_ROWS = 256  # how many trial rows, each with one missing value, are scored at once


class Heading:
    """Where a model's columns are in the table. A model with no names takes the table's, in their order.

    One that does not even know its `width`, such as a function, takes all of them.
    """

    def __init__(
        self,
        table: Table,
        label_column: int,
        own_names: Sequence[str] | None,
        width: int | None,
        ignore: Sequence[str],
    ) -> None:
        self._table, self._label_column = table, label_column
        self._titles = spelled(table.header or [""] * table.width)
        self._by_position = width is not None and (own_names is None or table.header is None)
        self.has_names = own_names is not None
        self._places: Sequence[int | None]
        if own_names is None or table.header is None:
            ignored = {find_column(name, table.header, table.width) for name in ignore}
            places = [index for index in range(table.width) if index != label_column and index not in ignored]
            if width not in (None, len(places)):
                raise InvalidInput(
                    f"The model's {width} columns are matched by position, but the table has {len(places)} beside "
                    f"the target: {listed([self._titles[index] for index in places], 10)}.",
                    advice="Give just its columns, in the order that it was fitted on, or name the others in {ignore}.",
                )
            self.names = [self._titles[index] for index in places] if own_names is None else list(own_names)
            self._places = places
        else:
            self.names = list(own_names)
            found = Schema(tuple(map(Feature, self.names)), ()).positions(self._titles)
            self._places = [
                min(found.get(column, ()), key=lambda place: self._titles[place] != name, default=None)
                for column, name in enumerate(self.names)
            ]
        if twice := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InvalidInput(
                f"Expected a name of its own for each column, but {listed(twice)} comes twice."
            )

    def cells(self, column: int) -> list[str]:
        """The texts in the first rows of one of the model's columns, the commonest first."""
        place = self._places[column]
        counts = Counter(row[place] for row in self._table.sample) if place is not None else Counter([""])
        return [cell for cell, _ in counts.most_common()]

    def named(self, columns: Sequence[str]) -> set[int]:
        """Which of the model's columns a user means by these names or positions."""
        places = {find_column(name, self._table.header, self._table.width, "text") for name in columns}
        return {column for column, place in enumerate(self._places) if place in places}

    def cells_in(self, chunk: Chunk) -> list[Sequence[str]]:
        """The cells of each of the model's columns, and then the labels."""
        return [
            () if place is None else chunk.columns[place] for place in (*self._places, self._label_column)
        ]

    def schema(self, draft: Draft) -> Schema:
        """A schema that allows missing values and truth values everywhere, for `tightened` to narrow."""
        features = tuple(
            Feature(
                name,
                categories=tuple(map(as_text, source.codes)),
                nullable=True,
                any_spelling=True,
                binary=not source.codes,
            )
            for name, source in zip(self.names, draft.sources, strict=True)
            if source.used
        )
        return self.schema_of(features, draft.labels)

    def schema_of(self, features: Sequence[Feature], classes: tuple[Label, ...]) -> Schema:
        """The schema of a model that uses these of its columns."""
        used = {feature.name for feature in features}
        roles = {place: name for place, name in zip(self._places, self.names, strict=True) if name in used}
        roles[self._label_column] = LABEL_COLUMN
        layout = tuple(roles.get(index, OTHER_COLUMN) for index in range(self._table.width))
        spare = {name: OTHER_COLUMN for name in self.names if name not in used}
        spare |= {title: role for title, role in zip(self._titles, layout, strict=True) if role not in used}
        layouts = (layout,) if used <= set(layout) else ()  # otherwise reading the table names what it lacks
        return Schema(tuple(features), classes, layouts=layouts, spare_columns=spare)

    def notes(self) -> list[str]:
        if not self._by_position:
            return []
        return [f"The model's columns are taken to be the table's, in this order: {listed(self.names, 10)}."]


@dataclass(frozen=True, eq=False)
class HeldOutTable:
    """The table of held-out rows, and how the user says to read it."""

    data: Data
    target: str
    group: str | None
    ignore: Sequence[str]
    meanings: LabelOption
    reading: ReadOptions

    def heading(self, own_names: Sequence[str] | None, width: int | None) -> Heading:
        ignore = [*self.ignore, *filter(None, [self.group])]
        with open_with_target(self.data, self.target, self.reading) as (table, label_column):
            return Heading(table, label_column, own_names, width, ignore)

    def columns(self, heading: Heading) -> Iterator[list[Sequence[str]]]:
        """All cells of the model's columns and of the labels, some rows at a time."""
        with open_with_target(self.data, self.target, self.reading) as (table, _):
            yield from map(heading.cells_in, table.chunks())

    def meant(self, labels: Sequence[str]) -> list[str]:
        """The classes that the table's labels stand for, for a model that does not list its own."""
        meanings = {
            text: meaning for text, _, meaning in (each.partition("=") for each in as_options(self.meanings))
        }
        return list(dict.fromkeys(meanings.get(label, label) for label in labels))

    def read(self, schema: Schema) -> Dataset:
        data = read_labelled(
            self.data, schema, Roles(self.target, self.group), self.meanings, reading=self.reading
        )
        rows = f"{len(data.y):,} rows of {title_of(self.data)}, labelled by {quoted(data.target)}"
        return replace(data, description=f"An imported model, certified on {rows}.")


def tightened(data: Dataset, ask: Callable[[Floats], object]) -> Dataset:
    """The rows under a schema that allows a missing value only where the model has an answer for one."""
    X, schema = data.X, data.schema
    filled = ordinary_row(data)
    nullable = []
    for start in range(0, len(filled), TRIAL_ROWS):
        missing = np.arange(start, min(start + TRIAL_ROWS, len(filled)))[:, None] == np.arange(len(filled))
        nullable += rows_taken(ask, np.where(missing, np.nan, filled))
    binary = [bool(np.all(np.isin(column, (0, 1)) | np.isnan(column))) for column in X.T]
    features = tuple(
        replace(feature, nullable=feature.nullable and may_be_missing, binary=feature.binary and is_binary)
        for feature, may_be_missing, is_binary in zip(schema.features, nullable, binary, strict=True)
    )
    spare = schema.spare_columns | ({data.id_column: ID_COLUMN} if data.id_column else {})
    return replace(data, schema=replace(schema, features=features, spare_columns=spare))


def ordinary_row(data: Dataset) -> Floats:
    """A row that any model should take: a known category, or the commonest number, in each column."""
    row = np.zeros(data.X.shape[1])
    for column, feature in enumerate(data.schema.features):
        values, counts = np.unique(data.X[~np.isnan(data.X[:, column]), column], return_counts=True)
        if len(values) and not feature.categories:
            row[column] = values[counts.argmax()]
    return row
