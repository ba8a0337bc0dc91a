"""What every format gives its readers: a header, and rows of one width, a chunk at a time.

A format that has types, as Parquet, JSON and a DataFrame do, makes a `TypedTable`, in which nothing is guessed.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from paceptron.errors import Fault, InvalidInput, TooLarge, listed
from paceptron.limits import Limits, check_row_count
from paceptron.model.cells import as_text
from paceptron.readers.files import MAX_COLUMNS
from paceptron.readers.tables.header import Head
from paceptron.readers.tables.numbers import Notation, Numbers

# Text that is not UTF-8 is read as this, since detectors often take Western text for other code pages.
WESTERN = "cp1252"

CHUNK_ROWS = 4096
SAMPLE_ROWS, SAMPLE_CELLS = 200, 20_000

_MAX_LISTED = 200

CellColumns = Sequence[Sequence[str]]

_CHUNK_CELLS = 2**18
_EXACT = 2**53  # a float holds every whole number below this


@dataclass(frozen=True)
class Chunk:
    first_row: int
    columns: Sequence[Sequence[str]]
    faults: dict[int, Fault]  # by row, for the rows whose cells do not line up with the columns


class Skipped:
    """The lines of a file that are not data: how many, and the first of them."""

    def __init__(self, lines: Sequence[str] = ()) -> None:
        self.lines, self.count = list(lines), len(lines)

    def add(self, line: str) -> None:
        self.count += 1
        if len(self.lines) < _MAX_LISTED:
            self.lines.append(line)


class Table(ABC):
    header: list[str] | None
    width: int
    skipped: Skipped  # complete once every chunk has been read
    row_count: int | None = None  # where the format states it
    sheet: str | None = None
    is_typed = False  # whether the format itself tells numbers, text and missing values apart
    assumed_encoding: str | None = None  # for text, if the user named no encoding

    @property
    @abstractmethod
    def sample(self) -> Head:
        """The first rows, with no spaces around their cells."""

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    @abstractmethod
    def notation(self, indices: Sequence[int]) -> Notation:
        """The way in which these columns write numbers."""

    def title(self, index: int) -> str | None:
        """What the header has over a column, if there is a header."""
        return self.header[index] if self.header else None

    def name(self, index: int) -> str:
        return self.title(index) or f"column {index + 1}"

    def notices(self) -> list[str]:
        """What had to be assumed to read the file at all."""
        if self.assumed_encoding != WESTERN:
            return []
        return [
            "The file is not UTF-8, so it was read as Windows-1252. If its letters come out wrong, name its "
            "encoding, such as cp1250, with the `encoding` option."
        ]

    def warnings(self) -> list[str]:
        """The notices, and the lines that were skipped."""
        if not self.skipped.count:
            return self.notices()
        lines = listed(self.skipped.lines, total=self.skipped.count)
        return [*self.notices(), f"These lines are not data, and are skipped: {lines}."]


class TypedTable(Table):
    """A table whose format has types. `batches` gives its columns, so many rows at a time, from the top."""

    is_typed = True

    def __init__(
        self,
        header: list[str] | None,
        width: int,
        row_count: int,
        batches: Callable[[int], Iterator[CellColumns]],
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
        cls, header: list[str] | None, columns: CellColumns, limits: Limits, decimal: str | None
    ) -> "TypedTable":
        row_count = len(columns[0]) if columns else 0

        def batches(rows: int) -> Iterator[CellColumns]:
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
    """Python's values as cells. None and NaN are missing values."""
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
