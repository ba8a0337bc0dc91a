"""The one place that tells which form some rows have."""

import os
from pathlib import Path

import numpy as np

from paceptron.errors import InvalidInput, Unreadable
from paceptron.inputs.compression import unpacked
from paceptron.inputs.form import Input, Matrix
from paceptron.inputs.frames import FrameInput, is_frame
from paceptron.inputs.picture import PictureInput
from paceptron.inputs.records import Records
from paceptron.inputs.table import TableInput
from paceptron.limits import OFFLINE, Limits
from paceptron.model.schema import Schema
from paceptron.pictures import is_picture
from paceptron.tables.grid import Source


def file_input(source: Source, schema: Schema, limits: Limits) -> Input:
    """A table or a picture, as its bytes say. It may be gzipped."""
    source = unpacked(source, limits)
    with source() as file:
        head = file.read(64)
        if is_picture(head):
            return PictureInput(head + file.read(), schema, limits)
    return TableInput(source, schema, limits)


def as_input(rows: object, schema: Schema) -> Input:
    """An array, lists, dicts by name, a DataFrame or a file's path. One row need not be in a list."""
    if isinstance(rows, Input):
        return rows
    if is_frame(rows):
        return FrameInput(rows, schema)
    if isinstance(rows, str | os.PathLike):
        path = Path(rows)
        try:
            return file_input(lambda: path.open("rb"), schema, OFFLINE)
        except OSError as error:
            raise Unreadable(f"Cannot read {rows}: {error.strerror}.") from None
    if isinstance(rows, np.ndarray):
        if rows.ndim == 2 and rows.dtype.kind in "fiu":
            return Matrix(rows.astype(float, copy=False))
        rows = rows.tolist()
    if isinstance(rows, dict):
        rows = [rows]
    if not isinstance(rows, list | tuple):
        raise InvalidInput(
            f"Expected an array, lists, dicts, a DataFrame or a path, got {type(rows).__name__}."
        )
    if not rows:
        raise InvalidInput("Expected at least one row, got none.")
    if not isinstance(rows[0], list | tuple | dict | np.ndarray):
        rows = [rows]
    return Records(list(map(_as_json, rows)), schema)


def _as_json(value: object) -> object:
    """A Python value as JSON would have carried it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    return None if isinstance(value, float) and np.isnan(value) else value
