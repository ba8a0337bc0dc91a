"""A user's training tables, joined end to end, before there is any model to read them by.

Each is opened by the name or the place of its labels. Later ones are matched to the first by their columns' names.
"""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np

from paceptron.errors import InvalidInput, PaceptronError, quoted
from paceptron.model.cells import MISSING_NUMBER, is_number, split_unit
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data, open_table, opened, title_of
from paceptron.readers.tables.header import Expected, column, spelled
from paceptron.readers.tables.names import columns_named, find_column, position
from paceptron.readers.tables.numbers import Numbers
from paceptron.readers.tables.table import Table
from paceptron.readers.tables.whole import Part, WholeColumn


@contextmanager
def open_with_target(data: Data, target: str, reading: ReadOptions) -> Iterator[tuple[Table, int]]:
    """The table, and the place of its labels."""
    if re.fullmatch(r"-\d+", target):
        raise InvalidInput(f"Expected the target's name, or its position from 1 at the left, got {target}.")
    expected = Expected(is_header=partial(_names_target, target))
    with opened(data, reading) as origin:
        yield open_table(origin, expected, partial(_with_target, target, reading))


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


class _Loaded:
    """A table's cells by column. Text is packed, since a string apiece would take eight times the memory."""

    def __init__(self, title: str, table: Table) -> None:
        self.title, self.table, self.rows = title, table, 0
        self._chunks: list[Sequence[Sequence[str]]] = []
        for chunk in table.chunks():
            if chunk.faults:
                raise InvalidInput.of(chunk.faults.values())
            self._chunks.append(chunk.columns if table.is_typed else list(map("\0".join, chunk.columns)))
            self.rows += len(chunk.columns[0])

    def cells(self, index: int) -> Sequence[str]:
        pieces = [chunk[index] for chunk in self._chunks]
        numbers = [piece.values for piece in pieces if isinstance(piece, Numbers)]
        if len(numbers) == len(pieces):
            return Numbers(np.concatenate(numbers))
        return [cell for piece in pieces for cell in (piece.split("\0") if isinstance(piece, str) else piece)]


class Stack:
    """Tables end to end. Its columns are those of the first table, and then any that only later ones have."""

    def __init__(self, tables: list[_Loaded], missing: tuple[str, ...] | None) -> None:
        self._tables, self._missing = tables, missing
        self.first = tables[0].table
        self.names = spelled(self.first.header or [""] * self.first.width)
        # For each table, where it has each column.
        self._places = [{index: index for index in range(self.first.width)}]
        self._places += [self._matched(later) for later in tables[1:]]
        self.file_of_row = np.repeat(np.arange(len(tables)), [loaded.rows for loaded in tables])
        self._numeric = [self._numeric_columns(loaded.table) for loaded in tables]
        self.settle_marks(unheeded=())

    def settle_marks(self, unheeded: Container[int]) -> None:
        """Find each table's decimal mark from its columns of numbers, except those that are `unheeded`."""
        self._notations = [
            loaded.table.notation(
                [at for index, at in places.items() if at in numeric and index not in unheeded]
            )
            for loaded, places, numeric in zip(self._tables, self._places, self._numeric, strict=True)
        ]

    def find(self, name: str, option: str) -> int:
        header = self.first.header and [*self.first.header, *self.names[self.first.width :]]
        return find_column(name, header, len(self.names), option)

    def name(self, index: int) -> str:
        return self.first.name(index) if index < self.first.width else self.names[index]

    def column(self, index: int) -> WholeColumn:
        """The column's cells, in those tables that have it."""
        parts = [
            Part(loaded.cells(places[index]), notation, loaded.table.is_typed)
            for loaded, places, notation in zip(self._tables, self._places, self._notations, strict=True)
            if index in places
        ]
        title = self.first.title(index) if index < self.first.width else self.names[index]
        return WholeColumn(self.name(index), title, parts, self._missing)

    def is_whole(self, index: int) -> bool:
        return all(index in places for places in self._places)

    def require(self, index: int, advice: str = "") -> None:
        """Refuse tables of which some lack this column."""
        if not self.is_whole(index):
            has = [index in places for places in self._places]
            raise InvalidInput(
                f"{quoted(self.name(index))} is a column of {self._tables[has.index(True)].title}, "
                f"but not of {self._tables[has.index(False)].title}. Add or rename it.",
                advice=advice,
            )

    def warnings(self) -> list[str]:
        return [
            f"{loaded.title}: {warning}" if len(self._tables) > 1 else warning
            for loaded in self._tables
            for warning in loaded.table.warnings()
        ]

    def row_ranges(self) -> list[str]:
        """A note on how rows are numbered, where there are several tables."""
        starts = np.cumsum([1, *(loaded.rows for loaded in self._tables)]).tolist()
        ranges = [f"{loaded.title} from {start}" for loaded, start in zip(self._tables, starts, strict=False)]
        return [f"Rows are numbered through the tables: {', '.join(ranges)}."] if len(ranges) > 1 else []

    def _numeric_columns(self, table: Table) -> set[int]:
        """The columns that are mostly numbers. Only they decide the decimal mark, since `1,2` may be a list."""
        missing = MISSING_NUMBER.union(self._missing or ())
        return {
            index
            for index, cells in enumerate(zip(*table.sample, strict=True))
            if 5 * sum(cell not in missing and not is_number(split_unit(cell)[0]) for cell in cells)
            <= len(cells)
        }

    def _matched(self, later: _Loaded) -> dict[int, int]:
        table, first = later.table, self.first
        if table.header == first.header and table.width == first.width:
            return self._places[0]
        if not (table.header and first.header):
            raise InvalidInput(
                f"The columns of {later.title} cannot be matched to those of {self._tables[0].title}. "
                "Give each table a header that names them."
            )
        places: dict[int, int] = {}
        names = spelled(table.header)
        for at, name in enumerate(names):
            # A name that both tables have is no other spelling of anything.
            same = [
                i
                for i in columns_named(name, self.names)
                if self.names[i] == name or self.names[i] not in names
            ]
            if len(same) > 1 or places.keys() & same:
                raise InvalidInput(f"{quoted(name)} in {later.title} fits more than one column. Rename it.")
            if not same:
                self.names.append(name)
            places[same[0] if same else len(self.names) - 1] = at
        return places


@contextmanager
def stacked(
    tables: Sequence[Data], target: str, missing: tuple[str, ...] | None, reading: ReadOptions
) -> Iterator[Stack]:
    if not tables:
        raise InvalidInput("Expected at least one table, got none.")
    loaded: list[_Loaded] = []
    with ExitStack() as files:
        for number, data in enumerate(tables, 1):
            title = title_of(data, f"table {number}")
            name = (loaded and _name_in(loaded[0].table, target)) or target
            try:
                table, _ = files.enter_context(open_with_target(data, name, reading))
                loaded.append(_Loaded(title, table))
            except PaceptronError as error:
                if len(tables) > 1:
                    error.args = (f"{title}: {error.args[0]}",)
                raise
        yield Stack(loaded, missing)


def _name_in(table: Table, target: str) -> str | None:
    """The name of a target that may have been given by its position."""
    title = table.title(find_column(target, table.header, table.width))
    return title if title and position(title) is None else None
