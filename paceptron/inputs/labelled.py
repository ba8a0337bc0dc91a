"""Labelled rows for a model that exists: a table read by its schema, with a column of its classes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from paceptron.arrays import Mask
from paceptron.errors import Fault, InvalidInput, Unreadable, quoted
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.form import sound
from paceptron.inputs.frames import frame_source, is_frame
from paceptron.inputs.label_meanings import NO_LABEL, label_codes, parse_meanings
from paceptron.limits import OFFLINE, Limits
from paceptron.model.cells import MISSING_TEXT
from paceptron.model.schema import Schema
from paceptron.tables.cases import case_ids, group_codes, names_a_subject, only_counts_rows, repeats_subjects
from paceptron.tables.dates import are_dates
from paceptron.tables.grid import Source, source_of
from paceptron.tables.names import find_column, row_numbers
from paceptron.tables.options import AS_FOUND, ReadOptions
from paceptron.tables.reader import Reader
from paceptron.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Source"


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
    data: Data,
    schema: Schema,
    target: str,
    meanings: Sequence[str] = (),
    limits: Limits = OFFLINE,
    *,
    group: str | None = None,
    reading: ReadOptions = AS_FOUND,
    keep_going: bool = False,
    any_id: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> Dataset:
    """The rows that have a label in `target`: a column's name, or its position from 1.

    `meanings` say what the table's labels stand for, as in `1=malignant`. With `keep_going`, bad rows are
    left out. With `any_id`, ids are kept even if they only count the rows. `advance` is called for each block.
    """
    classes = parse_meanings(meanings, schema)
    with source_of_data(data) as source:
        reader = Reader.open(source, schema, limits, reading=reading)
        table = reader.table
        label_column = _label_column(reader, schema, target)
        group_column = None if group is None else find_column(group, table.header, table.width)
        subjects = [index for index in range(table.width) if names_a_subject(table.name(index))]
        subjects = [index for index in subjects if index not in (label_column, group_column)]
        wanted = {label_column, group_column, reader.columns.id, *subjects}
        rows = _Rows(reader, {index for index in wanted if index is not None}, keep_going, advance)

    name = table.name(label_column)
    y, warnings = label_codes(name, rows.cells[label_column], rows.numbers, schema, classes)
    warnings = [*rows.warnings(), *warnings, *table.warnings()]
    rows.keep(y != NO_LABEL)
    groups = None
    if group_column is not None:
        groups = group_codes(table.name(group_column), rows.cells[group_column], rows.numbers, MISSING_TEXT)
    id_column, ids = None, None
    if reader.columns.id is not None:
        id_column = table.name(reader.columns.id)
        ids = case_ids(rows.cells[reader.columns.id], {""} if any_id else MISSING_TEXT)
        if not any_id and only_counts_rows(table.title(reader.columns.id), rows.all_ids):
            id_column, ids = None, None
    return Dataset(
        schema,
        rows.X,
        y[y != NO_LABEL],
        f"Rows labelled by {quoted(name)}.",
        notes=tuple(warnings),
        warnings=tuple(warnings),
        target=name,
        ids=ids,
        groups=groups,
        id_column=id_column,
        date_columns=_date_columns(table, label_column),
        repeated_id_columns=tuple(
            table.name(index) for index in subjects if repeats_subjects(rows.cells[index], MISSING_TEXT)
        ),
        bad_rows=len(rows.bad),
    )


def _label_column(reader: Reader, schema: Schema, target: str) -> int:
    column = find_column(target, reader.table.header, reader.table.width)
    if column in reader.columns.features:
        feature = schema.names[reader.columns.features.index(column)]
        raise InvalidInput(
            f"{quoted(reader.table.name(column))} is read as the feature {feature}, so it is no target.",
            advice="Check {target}.",
        )
    return column


def _date_columns(table: Table, label_column: int) -> tuple[str, ...]:
    return tuple(
        table.name(index)
        for index in range(table.width)
        if index != label_column and are_dates(sorted({row[index] for row in table.sample} - MISSING_TEXT))
    )


class _Rows:
    """A table's sound rows: their matrix, their numbers in the table, and their cells in some columns."""

    def __init__(
        self, reader: Reader, columns: set[int], keep_going: bool, advance: Callable[[], object]
    ) -> None:
        self.cells: dict[int, list[str]] = {index: [] for index in columns}
        self.bad: dict[int | None, Fault] = {}  # the first fault of each row that is left out
        blocks = []
        for batch in reader.batches() if keep_going else sound(reader.batches()):
            blocks.append(batch.X)
            for index, cells in self.cells.items():
                cells += batch.chunk.columns[index]
            for fault in batch.faults:
                self.bad.setdefault(fault.row, fault)
            advance()
        self.X = np.concatenate(blocks)
        self.all_ids = [] if reader.columns.id is None else self.cells[reader.columns.id]
        self.numbers = list(range(1, len(self.X) + 1))
        if len(self.bad) == len(self.X):
            raise InvalidInput.of(self.bad.values())
        self.keep(np.array([row not in self.bad for row in self.numbers]))

    def keep(self, kept: Mask) -> None:
        if not kept.all():
            self.X, self.numbers = self.X[kept], list(compress(self.numbers, kept))
            self.cells = {index: list(compress(cells, kept)) for index, cells in self.cells.items()}

    def warnings(self) -> list[str]:
        if not self.bad:
            return []
        rows, first = row_numbers([row or 0 for row in self.bad]), next(iter(self.bad.values()))
        return [
            f"Rows that cannot be read are left out, {len(self.bad):,} in all: {rows}. The first: {first}."
        ]
