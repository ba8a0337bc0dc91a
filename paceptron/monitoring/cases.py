"""Labelled cases by name and value, so that any version can read them, and not only the one that took them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import orjson

from paceptron.arrays import Floats, Mask
from paceptron.errors import Fault, InvalidInput
from paceptron.inputs.dataset import Dataset
from paceptron.model import cells
from paceptron.model.schema import UNSEEN, Feature, Schema

MAX_ID_LENGTH = 200

Value = float | str | None


@dataclass(frozen=True)
class Cases:
    """One request's. A record is a JSON list: the label as text, then a value for each of `names`."""

    names: tuple[str, ...]
    ids: Sequence[str]
    records: Sequence[bytes]

    @classmethod
    def of(cls, data: Dataset) -> "Cases":
        if data.ids is None:
            raise InvalidInput("Expected a column named id, by which a case that comes again counts once.")
        if any(_id_faults(data.ids)):
            raise InvalidInput.of(_id_faults(data.ids))
        return cls(data.schema.names, list(map(str, data.ids)), list(_records(data)))


def is_id(text: str | None) -> bool:
    return text is not None and 0 < len(text.strip()) <= len(text) <= MAX_ID_LENGTH and "\0" not in text


def _id_faults(ids: Sequence[str | None]) -> Iterator[Fault]:
    expected = f"expected an id of 1 to {MAX_ID_LENGTH} characters, not all spaces and none of them NUL"
    return (Fault(row, "id", expected) for row, text in enumerate(ids, 1) if not is_id(text))


def _records(data: Dataset) -> Iterator[bytes]:
    schema = data.schema
    for row, (entries, label) in enumerate(zip(data.X, data.y.tolist(), strict=True)):
        values = entries.tolist()
        for column in schema.category_columns:
            if values[column] == UNSEEN:
                values[column] = data.unseen[row, column]
            elif values[column] >= 0:
                values[column] = schema.features[column].categories[int(values[column])]
        # A gap is written as null. The copy frees the spare room that orjson leaves in its bytes.
        yield bytes(memoryview(orjson.dumps([str(schema.classes[label]), *values])))


def parsed(records: Sequence[bytes]) -> list[list[Value]]:
    rows: list[list[Value]] = orjson.loads(b"[" + b",".join(records) + b"]")
    return rows


def coded(schema: Schema, names: Sequence[str], rows: list[list[Value]]) -> tuple[Floats, Mask]:
    """The values of parsed records as a version's matrix, and the rows that the version can read.

    A feature that the cases lack is unknown, which is not the same as a gap, so none of them can be read.
    """
    found = [schema.find(name) for name in names]
    if Counter(column for column in found if column is not None) != Counter(range(len(schema.features))):
        return np.zeros((len(rows), len(schema.features))), np.zeros(len(rows), bool)
    columns = np.empty((len(schema.features), len(rows)))
    _, *stored = zip(*rows, strict=True)
    for column, values in zip(found, stored, strict=True):
        if column is not None:
            columns[column] = _entries(schema.features[column], values)
    X = columns.T
    low, high = np.array([(feature.minimum, feature.maximum) for feature in schema.features]).T
    nullable = np.array([feature.nullable for feature in schema.features])
    return X, (((low <= X) & (high >= X)) | (np.isnan(X) & nullable)).all(axis=1)


def _entries(feature: Feature, values: Sequence[Value]) -> Floats:
    if not feature.categories and str not in set(map(type, values)):
        return np.array(values, float)
    entries = {value: _entry(feature, value) for value in set(values)}
    return np.array([entries[value] for value in values])


def _entry(feature: Feature, value: Value) -> float:
    """Infinity, which no feature allows, if it cannot hold the value."""
    entry = feature.entry(value)
    if entry is None and isinstance(value, str):  # a number here, but a category in the version that took it
        entry = cells.number(value, feature.decimal)
    return np.inf if entry is None else entry
