"""The one place that tells which form some rows have."""

import os
from pathlib import Path

from paceptron.errors import Unreadable
from paceptron.inputs.compression import unpacked
from paceptron.inputs.form import Input
from paceptron.inputs.frames import FrameInput, is_frame
from paceptron.inputs.json_files import is_json, json_input
from paceptron.inputs.objects import object_input
from paceptron.inputs.picture import PictureInput
from paceptron.inputs.table import TableInput
from paceptron.limits import OFFLINE, Limits
from paceptron.model.schema import Schema
from paceptron.pictures import is_picture
from paceptron.tables.grid import Source
from paceptron.tables.options import AS_FOUND, ReadOptions


def file_input(source: Source, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND) -> Input:
    """A picture, JSON or a table, as its bytes say. It may be gzipped."""
    source = unpacked(source, limits)
    with source() as file:
        head = file.read(256)
        if is_picture(head):
            return PictureInput(head + file.read(), schema, limits)
    if is_json(head):
        return json_input(source, schema, limits)
    return TableInput(source, schema, limits, reading=reading)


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
    return object_input(rows, schema)
