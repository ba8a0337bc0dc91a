"""A table whose format has types, as Parquet, JSON and a DataFrame do. Nothing in it is guessed from text."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np

from paceptron.errors import InvalidInput, TooLarge
from paceptron.limits import Limits
from paceptron.model.cells import as_text
from paceptron.tables.grid import MAX_COLUMNS
from paceptron.tables.header import Head
from paceptron.tables.notation import Notation
from paceptron.tables.numbers import Numbers
from paceptron.tables.table import (
    CHUNK_ROWS,
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    Chunk,
    Skipped,
    Table,
    check_row_count,
)

Columns = Sequence[Sequence[str]]

_CHUNK_CELLS = 2**18
_EXACT = 2**53  # a float holds every whole number below this


class TypedTable(Table):
    """`batches` gives the columns of at most so many rows at a time, from the top each time it is called."""

    is_typed = True

    def __init__(
        self,
        header: list[str] | None,
        width: int,
        row_count: int,
        batches: Callable[[int], Iterator[Columns]],
        limits: Limits,
        decimal: str | None,
    ) -> None:
        if row_count < 1 or width < 1:
            raise InvalidInput("Expected at least one row of data, got none.")
        if width > MAX_COLUMNS:
            raise TooLarge(
                f"The table has over {MAX_COLUMNS:,} columns. Leave out those that are not needed."
            )
        check_row_count(row_count, limits)
        self.header = header and [name.strip() for name in header]
        self.width, self.row_count, self.skipped = width, row_count, Skipped()
        self._batches, self._decimal = batches, decimal

    @classmethod
    def of_columns(
        cls, header: list[str] | None, columns: Columns, limits: Limits, decimal: str | None
    ) -> "TypedTable":
        row_count = len(columns[0]) if columns else 0

        def batches(rows: int) -> Iterator[Columns]:
            for start in range(0, row_count, rows):
                yield [column[start : start + rows] for column in columns]

        return cls(header, len(columns), row_count, batches, limits, decimal)

    @classmethod
    def of_values(
        cls, values: Mapping[str, Sequence[object]], limits: Limits, decimal: str | None
    ) -> "TypedTable":
        return cls.of_columns(list(values), list(map(typed_column, values.values())), limits, decimal)

    @cached_property
    def sample(self) -> Head:
        columns = next(self._batches(max(10, min(SAMPLE_ROWS, SAMPLE_CELLS // self.width))))
        return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]

    def chunks(self) -> Iterator[Chunk]:
        first_row = 1
        for columns in self._batches(min(CHUNK_ROWS, _CHUNK_CELLS // self.width)):
            yield Chunk(first_row, columns, {})
            first_row += len(columns[0])

    def notation(self, indices: Sequence[int]) -> Notation:
        return Notation(None, implies_point=True, decimal=self._decimal)


def typed_column(values: Sequence[object]) -> Sequence[str]:
    """Python's values as cells. None and NaN are gaps."""
    if all(map(_fits_a_float, values)):
        return Numbers(np.array(values, dtype=float))
    return list(map(_cell, values))


def _fits_a_float(value: object) -> bool:
    if type(value) is int:
        return abs(value) < _EXACT
    return value is None or isinstance(value, float) or (isinstance(value, Decimal) and abs(value) < _EXACT)


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else as_text(value)
