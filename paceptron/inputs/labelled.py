"""Labelled rows for a model that exists: a table read by its schema, with a column of its classes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from paceptron.errors import InvalidInput, Unreadable, quoted
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.form import sound
from paceptron.inputs.frames import frame_source, is_frame
from paceptron.inputs.label_meanings import NO_LABEL, parse_meanings, resolve
from paceptron.limits import OFFLINE, Limits
from paceptron.model.schema import Schema
from paceptron.tables.grid import Source, source_of
from paceptron.tables.names import find_column, listed, row_numbers
from paceptron.tables.reader import Reader, canonical

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Source"

_MAX_SPELLINGS = 1000


@contextmanager
def source_of_data(data: Data) -> Iterator[Source]:
    if is_frame(data):
        yield frame_source(data)
    elif isinstance(data, str | os.PathLike):
        try:
            with source_of(Path(data)) as source:
                yield source
        except OSError as error:
            raise Unreadable(f"Cannot read {data}: {error.strerror}.") from None
    elif callable(data):
        yield data
    else:
        raise InvalidInput(f"Expected a file's path or a DataFrame, got {type(data).__name__}.")


def title_of(data: Data) -> str:
    return quoted(Path(data).name) if isinstance(data, str | os.PathLike) else "a table"


def read_labelled(
    data: Data, schema: Schema, target: str, meanings: Sequence[str] = (), limits: Limits = OFFLINE
) -> Dataset:
    """The rows that have a label in `target`: a column's name, or its position from 1.

    `meanings` say what the table's labels stand for, as in `1=malignant`.
    """
    classes = parse_meanings(meanings, schema)
    with source_of_data(data) as source:
        return _labelled(Reader.open(source, schema, limits), schema, target, classes)


def _labelled(reader: Reader, schema: Schema, target: str, meanings: dict[str, int]) -> Dataset:
    column = find_column(target, reader.table.header, reader.table.width)
    name = reader.table.name(column)
    if column in reader.columns.features:
        feature = schema.names[reader.columns.features.index(column)]
        raise InvalidInput(
            f"{quoted(name)} is read as the feature {feature}, so it is no target.", advice="Check {target}."
        )
    blocks, texts = [], []
    first_rows: dict[str, int] = {}
    for batch in sound(reader.batches()):
        blocks.append(batch.X)
        for row, cell in enumerate(batch.chunk.columns[column], batch.chunk.first_row):
            texts.append(canonical(cell))
            first_rows.setdefault(texts[-1], row)
        if len(first_rows) > _MAX_SPELLINGS:
            raise InvalidInput(
                f"{quoted(name)} has over {_MAX_SPELLINGS:,} different values.", advice="Check {target}."
            )

    classes, notes = resolve(first_rows, name, schema, meanings)
    y = np.array([classes[text] for text in texts])
    labelled = y != NO_LABEL
    if not labelled.any():
        raise InvalidInput(f"{quoted(name)} holds no label at all.", advice="Check {target}.")
    X = np.concatenate(blocks)
    if unlabelled := (np.flatnonzero(~labelled) + 1).tolist():
        notes.append(
            f"{len(unlabelled):,} of {len(y):,} rows have no label and are left out: {row_numbers(unlabelled)}."
        )
        X, y = X[labelled], y[labelled]
    if reader.table.skipped:
        notes.append(f"These lines above or below the table are not data: {listed(reader.table.skipped)}.")
    return Dataset(schema, X, y, f"Rows labelled by {quoted(name)}.", tuple(notes))
