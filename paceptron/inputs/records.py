"""Rows in JSON, by position or by name, as an input."""

import math
import struct
from collections.abc import Iterator
from itertools import chain, compress, islice, starmap
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import MAX_FAULTS, Fault, InvalidInput, quoted
from paceptron.inputs.form import Block, Input
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, UNSEEN, Feature, Schema, folded

NUMBERS = frozenset({int, float})
KINDS = {type(None): "null", list: "a list", dict: "an object", int: "a number", float: "a number"}


def described(value: object) -> str:
    """A JSON value, in words that follow "got"."""
    if isinstance(value, bool):
        return str(value).lower()
    return KINDS.get(type(value)) or f"the text {quoted(value)}"


def id_text(value: object) -> str | None:
    """An id as text. A number too large or too fine to have been read exactly is a `ValueError`."""
    if value is None or isinstance(value, str):
        return value
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise ValueError(f"expected text or a whole number, got {described(value)}; put the id in quotes")


def _entry(feature: Feature, value: object) -> float | None:
    """A value's entry in the matrix, or None if it has the wrong type."""
    if value is None:
        return math.nan if feature.nullable else None
    if isinstance(value, bool):
        return None if (code := feature.code(str(value))) == UNSEEN else code
    if feature.categories:
        return None if not isinstance(value, str) else feature.code(value) if value.strip() else math.nan
    return value if type(value) is int or type(value) is float else None


class RowReader:
    """Reads one block's rows, and gathers what is wrong with them."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.width = schema, len(schema.features)
        self.faults: list[Fault] = []
        self._keys: tuple[str, ...] | None = None
        self._order: list[str | None] = []
        self._id_key: str | None = None

    def _match(self, keys: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Find each feature's key, and yield (field, message) for what does not fit."""
        self._order, self._id_key = [None] * self.width, None
        strays, spare = [], self.schema.spare_columns
        for key in keys:
            column = None if key in spare else self.schema.find(key)
            if (
                column is None
                and self._id_key is None
                and folded(key) == "id"
                and spare.get(key) != LABEL_COLUMN
            ):
                self._id_key = key
            elif key in spare:
                continue
            elif column is None:
                strays.append((key[:60], "expected a feature that /model-info lists, got this name"))
                if len(strays) == MAX_FAULTS:
                    break
            elif (earlier := self._order[column]) is not None:
                yield (
                    self.schema.names[column],
                    f"expected once, got both {quoted(earlier)} and {quoted(key)}",
                )
            else:
                self._order[column] = key
        self._id_key = self._id_key or next((key for key in keys if spare.get(key) == ID_COLUMN), None)
        yield from strays[: MAX_FAULTS // 2]
        for feature, found in zip(self.schema.features, self._order, strict=True):
            if found is None and not feature.nullable and len(strays) < MAX_FAULTS:
                yield feature.name, f"expected {feature.rule}, but the row has no such key"

    def _by_name(self, row: dict[str, Any], number: int) -> tuple[list[Any] | None, str | None]:
        if (keys := tuple(row)) != self._keys:
            faults = [Fault(number, *fault) for fault in self._match(keys)]
            self.faults += faults
            self._keys = None if faults else keys
            if faults:
                return None, None
        values = list(map(row.get, self._order))  # type: ignore[arg-type]
        try:
            return values, id_text(row[self._id_key]) if self._id_key else None
        except ValueError as error:
            self.faults.append(Fault(number, "id", str(error)))
            return values, None

    def _by_position(self, row: object, number: int) -> list[Any] | None:
        expected = (
            f"{self.width} values or 8 rows of 8" if self.schema.takes_pictures else f"{self.width} values"
        )
        if not isinstance(row, list):
            came = described(row)
            expected = f"a row: a list of {expected}, or an object of them by name"
        elif len(row) == self.width:
            return row
        elif not row or not all(isinstance(part, list) for part in row):
            came = str(len(row))
            if self.schema.takes_pictures and len(row) > self.width:
                came += "; send a larger picture as an image file"
        elif self.schema.takes_pictures and list(map(len, row)) == [8] * 8:
            return list(chain.from_iterable(row))
        else:
            sizes = " or ".join(map(str, sorted(set(map(len, row)))[:3]))
            came = f"{len(row)} lists of {sizes}; several rows go in instances"
        self.faults.append(Fault(number, None, f"expected {expected}, got {came}"))
        return None

    def _entries(self, values: list[Any], number: int) -> list[Any]:
        if not self.schema.category_columns and NUMBERS.issuperset(map(type, values)):
            return values
        entries = list(map(_entry, self.schema.features, values))
        for feature, value, entry in zip(self.schema.features, values, entries, strict=True):
            if entry is None:
                self.faults.append(
                    Fault(number, feature.name, f"expected {feature.rule}, got {described(value)}")
                )
        return [0 if entry is None else entry for entry in entries]

    def read(self, rows: list[Any], first_row: int) -> Block:
        X, ids = np.zeros((len(rows), self.width)), []
        for number, row in enumerate(rows, first_row):
            values, row_id = (
                self._by_name(row, number)
                if isinstance(row, dict)
                else (self._by_position(row, number), None)
            )
            ids.append(row_id)
            if values is not None:
                X[number - first_row] = self._entries(values, number)
            if len(self.faults) >= MAX_FAULTS:
                break
        if self.faults:
            self.faults += islice(self.schema.faults(X, first_row), MAX_FAULTS)
        return Block(X, ids, first_row, sorted(self.faults, key=lambda fault: fault.row or 0))


def _plain_matrix(rows: list[Any], width: int) -> Floats | None:
    """The matrix of rows that are each a list of `width` numbers, or None if any is something else."""
    try:
        # Unlike numpy, struct refuses text, null and a wrong length, and is faster too.
        packed = starmap(struct.Struct(f"{width}d").pack, rows)
        X = np.fromiter(packed, f"S{8 * width}", len(rows)).view(float).reshape(-1, width)
    except (struct.error, TypeError):
        return None
    # It does take true and false, which can hide only where the matrix has a 1 or a 0.
    suspects = compress(rows, ((X == 0) | (X == 1)).any(axis=1).tolist()) if len(rows) > 4 else rows
    return None if bool in set(map(type, chain.from_iterable(suspects))) else X


class Records(Input):
    """`row_id` is an id that came beside a single row."""

    def __init__(self, rows: list[Any], schema: Schema, is_batch: bool = True) -> None:
        self.rows, self.schema, self.is_batch = rows, schema, is_batch
        self.row_count = len(rows)
        self.row_id: str | None = None

    def blocks(self, most_rows: int) -> Iterator[Block]:
        for start in range(0, len(self.rows), most_rows):
            block = self._block(self.rows[start : start + most_rows], start + 1)
            if self.row_id is not None and not block.faults:
                if block.ids and block.ids[0] not in (None, self.row_id):
                    raise InvalidInput(
                        "Expected one id, got one in features and another beside it. Remove one."
                    )
                block.ids = [self.row_id]
            yield block

    def _block(self, rows: list[Any], first_row: int) -> Block:
        X = None if self.schema.category_columns else _plain_matrix(rows, len(self.schema.features))
        return RowReader(self.schema).read(rows, first_row) if X is None else Block(X, None, first_row)

    def has_ids(self) -> bool:
        blocks = self.blocks(max(1, 2**16 // len(self.schema.features)))
        return any(row_id is not None for block in blocks for row_id in block.ids or ())
