"""Opens a table that no model is known for, by the name or the place of its labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from paceptron.errors import InvalidInput, quoted
from paceptron.inputs.sources import Data, origin_of
from paceptron.limits import OFFLINE
from paceptron.model.cells import is_number
from paceptron.tables.formats import open_table
from paceptron.tables.header import Expected, column
from paceptron.tables.names import columns_named, find_column, position
from paceptron.tables.options import ReadOptions
from paceptron.tables.table import Table


@contextmanager
def open_with_target(data: Data, target: str, reading: ReadOptions) -> Iterator[tuple[Table, int]]:
    """The table, and the place of its labels."""
    if re.fullmatch(r"-\d+", target):
        raise InvalidInput(f"Expected the target's name, or its position from 1 at the left, got {target}.")
    expected = Expected(is_header=partial(_names_target, target))
    with origin_of(data, OFFLINE, reading) as origin:
        yield open_table(origin, OFFLINE, reading, expected, partial(_with_target, target, reading))


def _names_target(target: str, row: list[str]) -> bool:
    return position(target) is None and len(row) > 1 and bool(columns_named(target, row))


def _with_target(target: str, reading: ReadOptions, table: Table) -> tuple[Table, int]:
    index = find_column(target, table.header, table.width)
    if table.is_typed:
        return table, index
    labels = column(table.sample, index)
    by_name = position(target) is None
    if table.header and by_name and any(map(is_number, table.header)) and table.header[index] in labels:
        raise InvalidInput(
            f"{quoted(target)} is a label, and the table has no header. Give the target's position: {index + 1}."
        )
    # A sheet that only describes the columns names the target too.
    if table.sheet is not None and reading.sheet is None and len(set(labels)) == len(labels):
        raise InvalidInput(
            f"Expected classes in {quoted(table.name(index))}, but no value in it comes twice.",
            advice="Check {target}, or name the sheet with {sheet}.",
        )
    return table, index
