"""A user's own table as a data set, with a note for everything that was done to it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from paceptron.errors import InvalidInput, quoted
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import Data, source_of_data, title_of
from paceptron.learning.columns import (
    MAX_CATEGORIES,
    MAX_CATEGORIES_IN_ALL,
    Kept,
    LeftOut,
    as_categories,
    read_column,
)
from paceptron.learning.labels import gives_away, read_labels
from paceptron.limits import OFFLINE
from paceptron.model.cells import is_number
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Schema
from paceptron.tables.formats import open_table
from paceptron.tables.grid import Grid
from paceptron.tables.header import spelled
from paceptron.tables.names import columns_named, find_column, listed, position, snake_case
from paceptron.tables.numbers import is_text
from paceptron.tables.table import Table

_MISSING_RULE = (
    "A missing number takes the median of the training rows, and a missing category counts as none of the "
    "categories. No row is dropped for it, and these columns may be missing when you predict."
)


def load_table(
    data: Data, target: str, ignore: Sequence[str] = (), categorical: Sequence[str] = ()
) -> Dataset:
    """Read a text table or workbook whose labels are in `target`. A column is a name, or a position from 1."""
    with source_of_data(data) as source:
        table, label_column = open_table(source, OFFLINE, partial(_with_target, target))
        cells = _Cells(table)
        labels = read_labels(table.name(label_column), cells.of(label_column))
        found = _read_columns(table, cells, label_column, ignore, categorical)

    kept = {index: column for index, column in found.items() if isinstance(column, Kept)}
    notes = [column.note for column in found.values() if column.note]
    if not kept:
        raise InvalidInput(
            " ".join(["The table has no column to learn from, beside the target.", *notes[:10]])
        )
    originals = spelled(table.header or [""] * table.width)
    names = _unique_names(originals, list(kept))
    features = tuple(
        replace(column.feature, name=names[index], aliases=tuple({originals[index]} - {names[index]}))
        for index, column in kept.items()
    )
    ids = [index for index, column in found.items() if not isinstance(column, Kept) and column.is_id]
    roles = dict.fromkeys(ids[:1], ID_COLUMN) | {label_column: LABEL_COLUMN} | names
    layout = tuple(roles.get(index, OTHER_COLUMN) for index in range(table.width))

    X = np.column_stack([column.values[labels.rows] for column in kept.values()])
    gaps = [f"{names[index]} ({column.missing:,})" for index, column in kept.items() if column.missing]
    notes += [f"Cells are missing in {', '.join(gaps)}. {_MISSING_RULE}"] if gaps else []
    notes += [
        f"{feature.name} gives the label away: it alone predicts nearly every row. It was kept. If it is not "
        "known before the label is, the scores mean nothing: remove it and train again."
        for feature, values in zip(features, X.T, strict=True)
        if gives_away(values, labels.y)
    ]
    notes = [*_reading_notes(table, originals, names), *labels.notes, *notes]
    description = f"{len(X):,} rows of {title_of(data)}, labelled by {quoted(table.name(label_column))}."
    seen = {
        names[index]: [float(np.nanmin(column.values)), float(np.nanmax(column.values))]
        for index, column in kept.items()
        if not column.feature.categories
    }
    used = {originals[index] for index in kept}
    spare = {originals[index]: role for index, role in enumerate(layout) if originals[index] not in used}
    schema = Schema(features, labels.classes, layouts=(layout,), seen_ranges=seen, spare_columns=spare)
    return Dataset(schema, X, labels.y, description, tuple(notes))


def _read_columns(
    table: Table, cells: "_Cells", label_column: int, ignore: Sequence[str], categorical: Sequence[str]
) -> dict[int, Kept | LeftOut]:
    ignored, coded = (
        {find_column(name, table.header, table.width) for name in names} for names in (ignore, categorical)
    )
    if twice := ignored & coded or {label_column} & (ignored | coded):
        raise InvalidInput(
            f"{quoted(table.name(min(twice)))} is given two roles.",
            advice="Name it in only one of {target}, {ignore} and {categorical}.",
        )
    others = [index for index in range(table.width) if index != label_column and index not in ignored]
    numeric = [index for index in others if index not in coded and _looks_numeric(table, index)]
    notation = table.notation(numeric)
    most = int(np.clip(MAX_CATEGORIES_IN_ALL // max(len(others) - len(numeric), 1), 10, MAX_CATEGORIES))
    return {
        index: as_categories(table.name(index), cells.of(index), most)
        if index in coded
        else read_column(table, index, cells.of(index), notation, most)
        for index in others
    } | {index: LeftOut(f"{quoted(table.name(index))} is left out, as asked.") for index in sorted(ignored)}


def _with_target(target: str, grid: Grid) -> tuple[Table, int]:
    if re.fullmatch(r"-\d+", target):
        raise InvalidInput(f"Expected the target's name, or its position from 1 at the left, got {target}.")
    by_name = position(target) is None
    table = Table(grid, OFFLINE, lambda row: by_name and len(row) > 1 and bool(columns_named(target, row)))
    index = find_column(target, table.header, table.width)
    if (
        table.header
        and by_name
        and any(map(is_number, table.header))
        and any(row[index] == table.header[index] for row in table.sample)
    ):
        raise InvalidInput(
            f"{quoted(target)} is a label, and the table has no header. Give the target's position: {index + 1}."
        )
    return table, index


def _looks_numeric(table: Table, index: int) -> bool:
    """Only such columns have a say in the decimal mark: `1,2` among answers like `1,2,4` is no number."""
    return 5 * sum(is_text(row[index]) for row in table.sample) <= len(table.sample)


class _Cells:
    """A table's cells by column. They are packed, since a string apiece would take eight times the memory."""

    def __init__(self, table: Table) -> None:
        self._packed: list[list[str]] = []
        for chunk in table.chunks():
            if chunk.faults:
                raise InvalidInput.of(chunk.faults.values())
            self._packed.append(["\0".join(column) for column in chunk.columns])

    def of(self, index: int) -> list[str]:
        return [cell for chunk in self._packed for cell in chunk[index].split("\0")]


def _unique_names(originals: Sequence[str], indices: Sequence[int]) -> dict[int, str]:
    """A snake_case name for each of these columns, never one that another column has in the file."""
    names: dict[int, str] = {}
    taken = set(originals)
    first_place = {name: index for index, name in reversed(list(enumerate(originals)))}
    for index in indices:
        name = stem = snake_case(originals[index]) or f"column_{index + 1}"
        if first_place.get(name) != index:
            suffixes = count(2)
            while name in taken:
                name = f"{stem}_{next(suffixes)}"
        taken.add(name)
        names[index] = name
    return names


def _reading_notes(table: Table, originals: Sequence[str], names: dict[int, str]) -> list[str]:
    notes = []
    if table.header is None:
        notes.append("The file has no header, so each column is named for its position, as in column_1.")
    if table.skipped:
        notes.append(f"These lines above or below the table are not data: {listed(table.skipped)}.")
    notes += [
        f"Column {index + 1} ({quoted(originals[index])}) is called {name}, to tell it from another."
        for index, name in names.items()
        if snake_case(originals[index]) not in ("", name)
    ]
    return notes
