"""Rows of JSON values, by position or by name, to a block of the matrix."""

import math
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from paceptron.errors import Fault, quoted
from paceptron.inputs.form import Block
from paceptron.inputs.keys import Layout, by_keys, in_order
from paceptron.model.schema import Feature, Schema

NUMBERS = frozenset({int, float})
KINDS = {type(None): "null", list: "a list", dict: "an object", int: "a number", float: "a number"}
GRID_SIDE = 8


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


class RowReader:
    """Reads one block's rows, and gathers what is wrong with them. `names` are the columns of its lists."""

    def __init__(self, schema: Schema, names: tuple[str, ...] | None = None) -> None:
        self._schema, self._names = schema, names
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._layout_of_lists = in_order(schema) if names is None else by_keys(names, schema)
        self._faults: list[Fault] = []

    def read(self, rows: Sequence[Any], first_row: int, most_faults: int | None) -> Block:
        """With `most_faults`, it stops at so many, and leaves a sound block's ranges to the model's check."""
        X = np.full((len(rows), len(self._schema.features)), np.nan)
        ids: list[str | None] = [None] * len(rows)
        for at, row in enumerate(rows):
            if found := self._laid_out(row, first_row + at):
                layout, values = found
                X[at, layout.columns] = self._entries(layout, values, first_row + at)
                if layout.id_place is not None:
                    ids[at] = self._id(values[layout.id_place], first_row + at)
            else:  # within every range, so that the row earns no further faults
                X[at] = [feature.minimum for feature in self._schema.features]
            if most_faults and len(self._faults) >= most_faults:
                break
        if self._faults or not most_faults:
            self._faults += islice(self._schema.faults(X[: at + 1], first_row), most_faults)
        faults = sorted(self._faults, key=lambda fault: fault.row or 0)
        return Block(X, ids if ids.count(None) < len(ids) else None, first_row, faults)

    def has_ids(self, rows: Sequence[Any]) -> bool:
        for row in rows:
            layout, values = self._laid_out(row, 0) or (None, [])
            if layout and layout.id_place is not None and self._id(values[layout.id_place], 0) is not None:
                return True
        return False

    def _laid_out(self, row: object, number: int) -> tuple[Layout, list[Any]] | None:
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

    def _entries(self, layout: Layout, values: list[Any], number: int) -> list[Any]:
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
        return entries

    def _id(self, value: object, number: int) -> str | None:
        try:
            return id_text(value)
        except ValueError as error:
            self._faults.append(Fault(number, "id", str(error)))
            return None
