"""Labelled rows as a user hands them over: a file of any kind, or a DataFrame."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from paceptron.errors import InvalidInput, Unreadable, quoted
from paceptron.inputs.compression import unpacked
from paceptron.inputs.frames import frame_table, is_frame
from paceptron.inputs.json_files import is_json, json_columns
from paceptron.limits import Limits
from paceptron.tables.formats import Origin
from paceptron.tables.grid import Source, source_of
from paceptron.tables.options import ReadOptions
from paceptron.tables.typed import TypedTable

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Source"

_HEAD_BYTES = 256


@contextmanager
def origin_of(data: Data, limits: Limits, reading: ReadOptions) -> Iterator[Origin]:
    if is_frame(data):
        yield frame_table(data, reading)
    elif isinstance(data, str | os.PathLike):
        try:
            with source_of(Path(data)) as source:
                yield _content(source, limits, reading)
        except OSError as error:
            raise Unreadable(f"Cannot read {data}: {error.strerror}.") from None
    elif callable(data):
        yield _content(data, limits, reading)
    else:
        raise InvalidInput(f"Expected a file's path or a DataFrame, got {type(data).__name__}.")


def _content(source: Source, limits: Limits, reading: ReadOptions) -> Origin:
    source = unpacked(source, limits)
    with source() as file:
        if not is_json(file.read(_HEAD_BYTES)):
            return source
    return TypedTable.of_values(json_columns(source, limits), limits, reading.decimal)


def title_of(data: Data, nameless: str = "a table") -> str:
    return quoted(Path(data).name) if isinstance(data, str | os.PathLike) else nameless
