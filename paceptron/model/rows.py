"""Rows as a model takes them: blocks of the coded matrix, and labelled rows held whole."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import MAX_FAULTS, Fault, InvalidInput
from paceptron.model import cells
from paceptron.model.answers import Answers
from paceptron.model.schema import UNSEEN, Feature, Schema
from paceptron.scorers import Texts

Value = float | str | None
Unseen = dict[tuple[int, int], str]  # by row, from 0, and feature


@dataclass(eq=False)
class Block:
    X: Floats  # (n_rows, n_features), coded as `paceptron.model.schema` describes
    ids: Sequence[str | None] | None = None
    first_row: int = 1  # in the whole input, counting from 1
    faults: Sequence[Fault] = ()  # in reading order; a row that has any holds nothing of use in `X`
    texts: Texts = field(default_factory=dict)
    # The text of each category that `X` has as UNSEEN or as a hash, by its row in the whole input and its feature.
    unseen: Unseen = field(default_factory=dict)
    groups: Sequence[str | None] | None = None  # where the schema has a GROUP_COLUMN, and the rows do too

    def cut(self, most_rows: int) -> Iterator["Block"]:
        """A valid block in parts of at most so many rows."""
        for start in range(0, len(self.X), most_rows):
            rows = slice(start, start + most_rows)
            ids, groups = self.ids and self.ids[rows], self.groups and self.groups[rows]
            yield Block(self.X[rows], ids, self.first_row + start, (), self.texts, self.unseen, groups)


def texts_of(entries: Floats, values: Iterable[object]) -> dict[float, str]:
    """The texts behind those of a column's entries that are hashes, given the values that they were made from."""
    pairs = zip(entries.tolist(), values, strict=True)
    return {entry: cells.as_text(value) for entry, value in pairs if entry < UNSEEN}


AnyBlock = TypeVar("AnyBlock", bound=Block)


def only_valid(blocks: Iterable[AnyBlock]) -> Iterator[AnyBlock]:
    """Yield the blocks until one has a fault, and then raise `InvalidInput` with the first faults."""
    faults: list[Fault] = []
    for block in blocks:
        faults += block.faults
        if len(faults) >= MAX_FAULTS:
            break
        if not faults:
            yield block
    if faults:
        raise InvalidInput.of(faults)


class Input(ABC):
    """Rows in some form, matched to a model's features. They are read as they are asked for."""

    is_batch = True
    is_picture = False
    # Whether its ids are only row numbers, such as the index that pandas writes. Those identify no case.
    ids_only_count = False
    index: Any = None  # the index of the DataFrame that the rows came in
    row_count: int | None = None  # where it is known before the rows are read

    @abstractmethod
    def blocks(self, most_rows: int) -> Iterator[Block]:
        """All rows, valid or not. A form that bounds its own blocks may ignore `most_rows`."""

    def valid_blocks(self, most_rows: int) -> Iterator[Block]:
        for block in only_valid(self.blocks(most_rows)):
            if len(block.X) <= most_rows:
                yield block
            else:
                yield from block.cut(most_rows)

    def has_ids(self) -> bool:
        return False

    def finish(self, answers: Answers) -> Answers:
        """A block's answers, with whatever this form adds to them."""
        return answers

    def remarks(self) -> dict[str, Any]:
        """What a reply says of the input as a whole. It is complete once every block has been read."""
        return {}


class Matrix(Input):
    """Rows that are coded already, as numbers of any type."""

    def __init__(self, X: NDArray[Any]) -> None:
        self.X, self.row_count = X, len(X)

    def blocks(self, most_rows: int) -> Iterator[Block]:
        for start in range(0, max(len(self.X), 1), most_rows):
            with np.errstate(invalid="ignore", over="ignore"):  # the model's rules judge NaN and infinity
                X = np.require(self.X[start : start + most_rows], float, "A")  # aligned, or numpy is slow
            yield Block(X, None, start + 1)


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
    # Only feedback has these. A row that came as an id and a label alone has nothing of use in `X`.
    group_texts: Sequence[str | None] | None = None
    time_texts: Sequence[str | None] | None = None  # a date by ISO 8601, or a plain number
    lacks_features: Mask | None = None

    id_column: str | None = None
    id_is_guessed: bool = False  # the column is not called id, and nobody said that it holds the ids
    group_column: str | None = None
    time_column: str | None = None
    # Columns that suggest that the rows are not independent draws, whether or not they are features.
    date_columns: tuple[str, ...] = ()
    repeated_id_columns: tuple[str, ...] = ()
    bad_rows: int = 0  # left out because they could not be read
    # The text of each category that `X` has as UNSEEN or as a hash, by row and feature.
    unseen: Unseen = field(default_factory=dict)

    @property
    def texts(self) -> Texts:
        if not self.schema.verbatim_columns:
            return {}
        return {float(self.X[place]): text for place, text in self.unseen.items()}

    def warned(self, warnings: Sequence[str]) -> "Dataset":
        return replace(self, notes=(*self.notes, *warnings), warnings=(*self.warnings, *warnings))

    @property
    def labels(self) -> list[str]:
        """Each row's class as text, which any version can compare with its own classes."""
        classes = list(map(str, self.schema.classes))
        return [classes[index] for index in self.y.tolist()]

    def values(self, row: int) -> list[Value]:
        """A row as it came, with its categories as text. `coded` is the way back, for this version or another."""
        return as_they_came(self.schema, self.X[row].tolist(), row, self.unseen)


def as_they_came(schema: Schema, entries: list[Any], row: int, unseen: Unseen) -> list[Value]:
    """One row's entries, with the codes of its categories turned back into text in place."""
    for column in schema.category_columns:
        code, categories = entries[column], schema.features[column].categories
        if code <= UNSEEN:
            entries[column] = unseen[row, column]
        else:
            entries[column] = None if math.isnan(code) else categories[int(code)]
    return entries


def coded(schema: Schema, names: Sequence[str], rows: Sequence[Sequence[Value]]) -> tuple[Floats, Mask]:
    """Values as they came, coded for whichever version asks, and the rows that it can read.

    A feature that the rows lack is unknown, which is not the same as missing, so then none of them can be read.
    """
    places = schema.sole_positions(names)
    if len(places) < len(schema.features):
        return np.zeros((len(rows), len(schema.features))), np.zeros(len(rows), bool)
    values = list(zip(*rows, strict=True))
    X = np.column_stack(
        [_entries(feature, values[places[column]]) for column, feature in enumerate(schema.features)]
    )
    return X, np.asarray(schema.allows(X).all(axis=1))


def texts_in(schema: Schema, names: Sequence[str], rows: Sequence[Sequence[Value]]) -> Texts:
    """The texts that go with the `coded` rows."""
    texts: dict[float, str] = {}
    for column, place in schema.sole_positions(names).items():
        if schema.features[column].verbatim:
            values = [row[place] for row in rows]
            texts |= texts_of(_entries(schema.features[column], values), values)
    return texts


def _entries(feature: Feature, values: Sequence[Value]) -> Floats:
    if not feature.categories and not feature.missing_numbers and str not in set(map(type, values)):
        return np.array(values, float)
    entries = {value: _entry(feature, value) for value in set(values)}
    return np.array([entries[value] for value in values])


def _entry(feature: Feature, value: Value) -> float:
    """The matrix entry for a value. One that the feature cannot hold becomes infinity, which no feature allows."""
    entry = feature.entry(value)
    if entry is None and isinstance(value, str):  # a number here, but a category in the version that took it
        entry = cells.number(value, feature.decimal)
    return np.inf if entry is None else entry
