"""A table in text or on a sheet, where the header and the data must be told from the lines around them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from paceptron.errors import Fault, InvalidInput, OnlyAHeader, TooLarge, quoted
from paceptron.limits import Limits
from paceptron.tables.grid import MAX_COLUMNS, MAX_EMPTY_ROWS, Grid
from paceptron.tables.header import Expected, Head, column
from paceptron.tables.names import names_a_summary
from paceptron.tables.notation import Notation
from paceptron.tables.outline import NO_DATA, Outline, fitted, shown
from paceptron.tables.table import (
    CHUNK_ROWS,
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    Chunk,
    Skipped,
    Table,
    check_row_count,
)

_CHUNK_SIZE = 2**16
_MAX_FOOTNOTES = 20
_MAX_SUMMARIES = 6

# A row and its count of characters, after the count of cells in each empty row just above it.
_Line = tuple[list[int], list[str], int]


class UntypedTable(Table):
    def __init__(self, grid: Grid, limits: Limits, expected: Expected) -> None:
        self._grid, self._limits, self._expected = grid, limits, expected
        head, self._double_spaced = self._head()
        self._outline = outline = Outline(grid, head, expected)
        self.header, self.width, self.skipped = outline.header, outline.width, Skipped(outline.titles)
        self.sheet, self.assumed_encoding = grid.sheet, grid.assumed_encoding

    @property
    def sample(self) -> Head:
        return self._outline.sample

    def notation(self, indices: Sequence[int]) -> Notation:
        def samples() -> Iterator[Iterator[str]]:
            yield (row[index] for row in self.sample[:50] for index in indices)
            for chunk in self.chunks():
                yield chain.from_iterable(chunk.columns[index] for index in indices)

        return Notation(samples, self._grid.implies_point, self._grid.decimal)

    def chunks(self) -> Iterator[Chunk]:
        rows: list[list[str]] = []
        faults: dict[int, Fault] = {}
        first_row, size = 1, 0
        for number, (row, length) in enumerate(self._data(), 1):
            if size > _CHUNK_SIZE or len(rows) == CHUNK_ROWS:
                check_row_count(number, self._limits)
                yield Chunk(first_row, list(zip(*rows, strict=True)), faults)
                rows, faults, first_row, size = [], {}, number, 0
            if len(row) != self.width:
                if misfit := self._outline.misfit(row):
                    faults[number] = Fault(number, None, misfit)
                row = fitted(row, self.width)
            rows.append(row)
            size += length + self.width
        if not rows:
            raise OnlyAHeader(NO_DATA)
        check_row_count(number, self._limits)
        for place, row in zip(range(number, 2, -1), reversed(rows[-_MAX_SUMMARIES:]), strict=False):
            if word := self._summary_title(row, rows):
                faults[place] = Fault(place, None, f"expected a case, got the summary row {quoted(word)}")
        yield Chunk(first_row, list(zip(*rows, strict=True)), faults)

    def _summary_title(self, row: list[str], last_rows: Head) -> str | None:
        """The `Total` or `Mean` in a row, unless its column has that for a category."""
        for index, cell in enumerate(row):
            word = cell.strip()
            if names_a_summary(word) and word not in self._expected.words:
                repeats = column(self.sample, index).count(word), column(last_rows, index).count(cell)
                if max(repeats) < 2:
                    return word
        return None

    def _lines(self) -> Iterator[_Line]:
        """Each row that holds anything, and then one of no cells, to carry the empty rows at the end."""
        empty, above = 0, list[int]()
        with closing(self._grid.records()) as records:
            for count, row in enumerate(records):
                if len(row) > MAX_COLUMNS:
                    raise TooLarge(
                        f"The table has a row of over {MAX_COLUMNS:,} cells. Put each row on a line."
                    )
                text = "".join(row)
                if text and not text.isspace():
                    yield above, row, len(text)
                    above = []
                    continue
                empty += 1
                above.append(len(row))
                if empty > MAX_EMPTY_ROWS + count - empty:
                    raise TooLarge(f"The table has over {MAX_EMPTY_ROWS:,} empty rows. Delete them.")
        yield above, [], 0

    def _head(self) -> tuple[Head, bool]:
        """The first rows that hold anything, and whether a blank line follows each as part of its line end."""
        head: Head = []
        size, spaced = 0, 0
        for above, row, length in self._lines():
            if not row or len(head) == SAMPLE_ROWS or (size > SAMPLE_CELLS and len(head) > 10):
                break
            spaced += bool(head) and 0 in above
            head.append([cell.strip() for cell in row])
            size += len(row) + length // 100
        if not head:
            raise InvalidInput("Expected at least one row, but every cell of the table is empty.")
        return head, self._grid.sheet is None and spaced == len(head) - 1 > 1

    def _body(self, skipped: Skipped) -> Iterator[_Line]:
        """The lines under the header, without the notes at the foot."""
        held: list[_Line] = []
        for place, line in enumerate(self._lines()):
            above, row, _ = line
            if place < self._outline.start:
                continue
            if not row:
                break
            if len(held) < _MAX_FOOTNOTES and self._outline.is_footnote(row, bool(above or held)):
                held.append(line)
                continue
            if held:
                yield from held
                held = []
            yield line
        for _, note, _ in held:
            skipped.add(shown(note))
        # One empty row sets the notes apart, and is none of the table's.
        yield (held[0][0][:-1], [], 0) if held else line

    def _data(self) -> Iterator[tuple[list[str], int]]:
        """The rows of data, each with its count of characters. Every other line goes into `skipped`."""
        header, skipped = self._outline.header_row, Skipped(self._outline.titles)
        first_name = header[0] if header else None
        count = 0
        for above, row, length in self._body(skipped):
            for cells in above:
                if not self._is_empty_row(cells, before_a_row=bool(row), after_a_row=bool(count)):
                    continue
                if self._expected.may_be_empty and (self.sheet is not None or max(cells, 1) >= self.width):
                    count += 1
                    yield [""] * self.width, 0
                else:
                    skipped.add(f"(an empty row after row {count})" if count else "(an empty first row)")
            if row and row[0].strip() == first_name and [cell.strip() for cell in row] == header:
                skipped.add(f"(the header again after row {count})")
            elif row:
                count += 1
                yield row, length
        self.skipped = skipped

    def _is_empty_row(self, cells: int, before_a_row: bool, after_a_row: bool) -> bool:
        """Whether an empty line of so many cells is part of the table, and not the space around it."""
        if not (after_a_row or self.header) and self._outline.titles:
            return False
        if cells >= (self.width if self.sheet is None else 1):
            return True
        return before_a_row and bool(after_a_row or self.header) and not self._double_spaced
