"""Typed values to the matrix: rows of them, by position or by name, or columns of them.

JSON, Python's objects and the tensors of /v2 all end here.
"""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices
from paceptron.errors import MAX_FAULTS, Fault, InvalidInput, quoted
from paceptron.model.cells import as_text, folded
from paceptron.model.rows import Block, Input, Unseen, only_valid
from paceptron.model.schema import (
    GROUP_COLUMN,
    ID_COLUMN,
    LABEL_COLUMN,
    NAMED_ID_COLUMN,
    UNSEEN,
    Feature,
    Schema,
)

NUMBERS = frozenset({int, float})
KINDS = {type(None): "null", list: "a list", dict: "an object", int: "a number", float: "a number"}
GRID_SIDE = 8

Values = Sequence[Any] | NDArray[Any]


def matrix_of_lists(rows: Sequence[Any], width: int) -> Floats | None:
    """The matrix of JSON values that are each a list of `width` numbers. None for any others."""
    try:
        # Unlike numpy, struct refuses text, null and a wrong length, and is faster too.
        packed = b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
    except (struct.error, TypeError):
        return None
    X = np.frombuffer(packed).reshape(-1, width)
    # It does take true and false, which can hide only where the matrix has a 1 or a 0.
    suspects = compress(rows, ((X == 0) | (X == 1)).any(axis=1).tolist()) if len(rows) > 4 else rows
    return None if bool in set(map(type, chain.from_iterable(suspects))) else X


@dataclass(frozen=True, eq=False)
class KeyLayout:
    """Where the features and the id lie among a row's values."""

    features: Sequence[Feature]
    columns: Indices | slice  # each of those features' column in the matrix
    places: list[int] | None = None  # and its place among the values, unless all values are features
    id_place: int | None = None
    faults: Sequence[tuple[str, str]] = ()  # (field, message)
    group_place: int | None = None


def in_order(schema: Schema) -> KeyLayout:
    return KeyLayout(schema.features, slice(None))


def _only_numbered(keys: Sequence[str], schema: Schema) -> bool:
    """Whether the keys are 0, 1, 2 and so on, as pandas calls the columns that have no name."""
    return len(keys) == len(schema.features) and all(
        key == str(place) and schema.find(key) is None for place, key in enumerate(keys)
    )


def by_keys(keys: Sequence[str], schema: Schema) -> KeyLayout:
    if keys == schema.names or _only_numbered(keys, schema):
        return in_order(schema)
    spare = schema.spare_columns
    keys = keys[: len(schema.features) + len(spare) + MAX_FAULTS + 1]  # Any more could only add faults.
    found = schema.positions(keys)
    places = {column: first for column, (first, *_) in found.items()}
    taken = set(chain.from_iterable(found.values()))
    others = {place: key for place, key in enumerate(keys) if place not in taken}
    ids = [place for place, key in others.items() if folded(key) == "id" and spare.get(key) != LABEL_COLUMN]
    with_role = {spare[key]: place for place, key in reversed(list(enumerate(keys))) if key in spare}
    ids += [place for place, key in others.items() if spare.get(key) == ID_COLUMN]
    id_place = with_role.get(NAMED_ID_COLUMN, next(iter(ids), None))
    faults = [
        (schema.names[column], f"expected once, got both {quoted(keys[first])} and {quoted(keys[again[0]])}")
        for column, (first, *again) in found.items()
        if again
    ]
    unknown = "expected a feature that /model-info lists, got this name"
    faults += [
        (key[:60], unknown) for place, key in others.items() if place not in ids[:1] and key not in spare
    ]
    if len(faults) >= MAX_FAULTS:
        return KeyLayout((), slice(0), faults=faults[:MAX_FAULTS])

    features = [schema.features[column] for column in places]
    required = len(schema.features) - len(schema.nullable_columns)
    if sum(not feature.nullable for feature in features) < required:
        absent = (
            (feature.name, f"expected {feature.rule}, but the row has no such key")
            for column, feature in enumerate(schema.features)
            if column not in places and not feature.nullable
        )
        faults = [*faults[: MAX_FAULTS // 2], *islice(absent, MAX_FAULTS)]
    return KeyLayout(
        features,
        np.array(list(places), np.intp),
        list(places.values()) if len(places) < len(keys) else None,
        id_place,
        faults,
        with_role.get(GROUP_COLUMN),
    )


def described(value: object) -> str:
    """A value, in words that follow "got"."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    return KINDS.get(type(value)) or f"a value of the type {type(value).__name__}"


def id_text(value: object) -> str | None:
    """An id as text. A number too large or too fine to have been read exactly is a `ValueError`."""
    if value is None or isinstance(value, str):
        return value
    if type(value) is float and math.isnan(value):
        return None
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise ValueError(f"expected text or a whole number, got {described(value)}; put the id in quotes")


def is_grid(row: Sequence[Any]) -> bool:
    return len(row) == GRID_SIDE and all(isinstance(line, list) and len(line) == GRID_SIDE for line in row)


def _if_any(texts: list[str | None]) -> list[str | None] | None:
    return texts if texts.count(None) < len(texts) else None


class RowReader:
    """Reads one block's rows, and gathers what is wrong with them. `names` are the columns of its lists."""

    def __init__(self, schema: Schema, names: tuple[str, ...] | None = None) -> None:
        self._schema, self._names = schema, names
        self._layouts: dict[tuple[str, ...], KeyLayout] = {}
        self._layout_of_lists = in_order(schema) if names is None else by_keys(names, schema)
        self._faults: list[Fault] = []
        self._texts: dict[float, str] = {}
        self._unseen: Unseen = {}

    def read(self, rows: Sequence[Any], first_row: int, most_faults: int | None) -> Block:
        """The rows as a block, with their faults.

        With `most_faults`, it stops at so many, and leaves a valid block's ranges to the model's check.
        """
        X = np.full((len(rows), len(self._schema.features)), np.nan)
        ids: list[str | None] = [None] * len(rows)
        groups = ids.copy()
        for at, row in enumerate(rows):
            if found := self._laid_out(row, first_row + at):
                layout, values = found
                X[at, layout.columns] = self._entries(layout, values, first_row + at)
                if layout.id_place is not None:
                    ids[at] = self._id(values[layout.id_place], first_row + at)
                if layout.group_place is not None and values[layout.group_place] is not None:
                    groups[at] = as_text(values[layout.group_place])
            else:  # a filler within every range, so that the row earns no further faults
                X[at] = [feature.minimum for feature in self._schema.features]
            if most_faults and len(self._faults) >= most_faults:
                break
        if self._faults or not most_faults:
            self._faults += islice(self._schema.faults(X[: at + 1], first_row), most_faults)
        faults = sorted(self._faults, key=lambda fault: fault.row or 0)
        return Block(X, _if_any(ids), first_row, faults, self._texts, self._unseen, _if_any(groups))

    def has_ids(self, rows: Sequence[Any]) -> bool:
        for row in rows:
            layout, values = self._laid_out(row, 0) or (None, [])
            if layout and layout.id_place is not None and self._id(values[layout.id_place], 0) is not None:
                return True
        return False

    def _laid_out(self, row: object, number: int) -> tuple[KeyLayout, list[Any]] | None:
        if isinstance(row, dict) and self._names is None:
            keys, values = tuple(row), list(row.values())
            layout = self._layouts.get(keys) or self._layouts.setdefault(keys, by_keys(keys, self._schema))
        elif isinstance(row, list) and len(row) == len(self._names or self._schema.features):
            layout, values = self._layout_of_lists, row
        elif isinstance(row, list) and self._names is None and self._schema.takes_pictures and is_grid(row):
            layout, values = self._layout_of_lists, list(chain.from_iterable(row))
        else:
            self._faults.append(Fault(number, None, self._misshapen(row)))
            return None
        if layout.faults:
            self._faults += [Fault(number, *fault) for fault in layout.faults]
            return None
        return layout, values

    def _misshapen(self, row: object) -> str:
        if self._names is not None:
            came = len(row) if isinstance(row, list) else described(row)
            return f"expected a list of {len(self._names)} values, one for each of the columns, got {came}"
        width, pictures = len(self._schema.features), self._schema.takes_pictures
        expected = f"{width} values or 8 rows of 8" if pictures else f"{width} values"
        if not isinstance(row, list):
            return f"expected a row: a list of {expected}, or an object of them by name, got {described(row)}"
        if row and all(isinstance(part, list) for part in row):
            sizes = " or ".join(map(str, sorted(set(map(len, row)))[:3]))
            return f"expected {expected}, got {len(row)} lists of {sizes}; several rows go in instances"
        advice = "; send a larger picture as an image file" if pictures and len(row) > width else ""
        return f"expected {expected}, got {len(row)}{advice}"

    def _entries(self, layout: KeyLayout, values: list[Any], number: int) -> list[Any]:
        if layout.places is not None:
            values = [values[place] for place in layout.places]
        if self._schema.is_plain and NUMBERS.issuperset(map(type, values)):
            return values
        entries = list(map(Feature.entry, layout.features, values))
        if None in entries:
            for place, (feature, value) in enumerate(zip(layout.features, values, strict=True)):
                if entries[place] is None:
                    message = f"expected {feature.rule}, got {described(value)}"
                    self._faults.append(Fault(number, feature.name, message))
                    entries[place] = feature.minimum
        for feature, entry, value in zip(layout.features, entries, values, strict=True):
            if feature.categories and entry is not None and entry <= UNSEEN:
                self._unseen[number - 1, self._schema.find(feature.name) or 0] = as_text(value)
                if feature.verbatim:
                    self._texts[entry] = as_text(value)
        return entries

    def _id(self, value: object, number: int) -> str | None:
        try:
            return id_text(value)
        except ValueError as error:
            self._faults.append(Fault(number, "id", str(error)))
            return None


# While looking for ids, about so many cells are held at once.
_SCANNED_CELLS = 2**16


def as_list(values: Values) -> Sequence[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


class Records(Input):
    """Rows of typed values. `names` are the columns of rows that are lists, and `ids` came beside the rows."""

    row_count: int

    def __init__(
        self,
        rows: Values,
        schema: Schema,
        is_batch: bool = True,
        *,
        names: tuple[str, ...] | None = None,
        ids: Sequence[str | None] | None = None,
    ) -> None:
        self.rows, self.schema, self.is_batch, self.row_count = rows, schema, is_batch, len(rows)
        self._names, self._ids = names, ids
        if names is not None and (faults := by_keys(names, schema).faults):
            raise InvalidInput.of(Fault(None, *fault) for fault in faults)

    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        """The rows as JSON values, so many at a time."""
        for start in range(0, self.row_count, most_rows):
            yield as_list(self.rows[start : start + most_rows])

    def blocks(self, most_rows: int) -> Iterator[Block]:
        return self._blocks(most_rows, None)

    def valid_blocks(self, most_rows: int) -> Iterator[Block]:
        return only_valid(self._blocks(most_rows, MAX_FAULTS))

    def has_ids(self) -> bool:
        parts = self.parts(max(1, _SCANNED_CELLS // len(self.schema.features)))
        return self._ids is not None or any(
            RowReader(self.schema, self._names).has_ids(rows) for rows in parts
        )

    def _blocks(self, most_rows: int, most_faults: int | None) -> Iterator[Block]:
        start = 0
        for rows in self.parts(most_rows):
            block = self._block(rows, start + 1, most_faults)
            if self._ids is not None:
                block.ids = self._with_ids_beside(block.ids, self._ids[start : start + len(rows)])
            yield block
            start += len(rows)

    def _block(self, rows: Sequence[Any], first_row: int, most_faults: int | None) -> Block:
        if most_faults and self._names is None and self.schema.is_plain:
            X = matrix_of_lists(rows, len(self.schema.features))
            if X is not None:
                return Block(X, None, first_row)
        return RowReader(self.schema, self._names).read(rows, first_row, most_faults)

    def _with_ids_beside(
        self, own: Sequence[str | None] | None, beside: Sequence[str | None]
    ) -> Sequence[str | None]:
        if own is None:
            return beside
        if not self.is_batch and any(
            None not in pair and pair[0] != pair[1] for pair in zip(own, beside, strict=True)
        ):
            raise InvalidInput("Expected one id, got one in features and another beside it. Remove one.")
        return [other if row_id is None else row_id for row_id, other in zip(own, beside, strict=True)]


class NamedColumns(Records):
    """Columns of one length, by name."""

    def __init__(self, columns: Mapping[str, Values], schema: Schema) -> None:
        self._columns = list(columns.values())
        super().__init__(self._columns[0], schema, names=tuple(columns))

    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        for start in range(0, self.row_count, most_rows):
            columns = [as_list(column[start : start + most_rows]) for column in self._columns]
            yield list(map(list, zip(*columns, strict=True)))
