"""A table in text or on a sheet, where the header and the data must be told from the lines around them."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any

from paceptron.errors import Fault, InvalidInput, OnlyAHeader, TooLarge, quoted
from paceptron.limits import Limits, check_row_count
from paceptron.model.cells import is_number
from paceptron.readers.bare_numbers import is_bare
from paceptron.readers.files import MAX_COLUMNS, MAX_EMPTY_ROWS
from paceptron.readers.tables.header import (
    Expected,
    Head,
    alike,
    column,
    counts_up,
    extent,
    find_start,
    usual,
)
from paceptron.readers.tables.names import names_a_summary, names_an_id, names_an_index
from paceptron.readers.tables.numbers import Notation, is_text, is_whole
from paceptron.readers.tables.plain_lines import Layout, PlainLines
from paceptron.readers.tables.table import CHUNK_ROWS, SAMPLE_CELLS, SAMPLE_ROWS, Chunk, Skipped, Table

Records = Generator[list[str], None, None]

NO_DATA = "Expected at least one row of data, but the table has only a header."

_RULER = re.compile(r":?-{2,}:?|")  # under a Markdown table's header
_NOTE = re.compile(r"[#*]+ |```|\(\d+ rows?\b|\w[\w ]{0,40}: ")


@dataclass(frozen=True)
class Grid:
    records: Callable[[], Records]
    # A workbook's cells have addresses. In text, one separator too many or too few moves all that follow.
    sheet: str | None = None
    # Whether 1.234 is a little over one in this format, if nothing in the file says otherwise.
    implies_point: bool = False
    # Whether rows begin with a quoted cell though numbers are bare, as R writes row names.
    quotes_first_cell: bool = False
    decimal: str | None = None  # the mark, if the user named it
    assumed_encoding: str | None = None  # of text, if the user named none
    # The same records, but with runs of lines that fit the layout left whole.
    in_runs: Callable[[Layout], Generator[list[str] | PlainLines, None, None]] | None = None


class Outline:
    """The shape of a table as its first rows show it: its titles, its header, its width and where its data starts."""

    def __init__(self, grid: Grid, head: Head, expected: Expected) -> None:
        self._grid = grid
        top, has_header = find_start(head, expected)
        self.titles = [shown(row) for row in head[:top]]
        self.header_row = head[top] if has_header else None  # as it is written
        self.start = top + has_header
        if has_header and self.start < len(head) and all(map(_RULER.fullmatch, head[self.start])):
            self.start += 1
        body = [row for row in head[self.start :] if row != self.header_row]
        body = [row for row in body if not may_be_footnote(row, len(head[top]))] or body
        if not body and not expected.may_be_empty:
            raise OnlyAHeader(NO_DATA)
        body = body or [[""] * len(head[top])]
        self._usual_length = usual([len(row) for row in body])
        self.header = self._names(self.header_row, body) if self.header_row else None
        self.width = len(self.header) if self.header else self._unnamed_width(body, expected.may_end_empty)
        self.sample: Head = [fitted(row, self.width) for row in body]
        self._ends_filled = all(row[-1] for row in self.sample)

    def misfit(self, row: list[str]) -> str | None:
        """What is wrong with a row whose length is not `width`, unless each cell is still in its column."""
        if self._grid.sheet is not None:
            lines_up = self.header is not None or extent(row) <= self.width
        else:
            # Where the last column can be empty, a spare empty cell may be what a stray separator pushed out.
            harmless = self._ends_filled or len(row) == self._usual_length
            lines_up = harmless and extent(row) <= self.width < len(row)
        if lines_up:
            return None
        model = "the header" if self.header else "the other rows"
        if len(row) > self.width:
            cause = "a name may be missing, or a cell may hold a separator without quotes around it"
        else:
            cause = "a cell may be missing, or the row may be a note"
        return f"expected {self.width} cells as in {model}, got {len(row)} ({quoted(shown(row))}); {cause}"

    def is_footnote(self, row: list[str], set_apart: bool) -> bool:
        """Whether a row reads as a note. One that only an empty row sets apart must be unlike the ids."""
        if not may_be_footnote(row, self.width):
            return False
        if _NOTE.match(row[0]):
            return True
        return set_apart and " " in row[0].strip() and not any(alike(row[0], case[0]) for case in self.sample)

    def _names(self, header: list[str], body: Head) -> list[str]:
        if self._has_row_names(header, body):
            return ["", *header]
        # A separator at the end of the header makes no column, unless most rows have something under it.
        used = usual([extent(row) for row in body])
        width = used if self._grid.sheet is not None else min(used, len(header))
        return fitted(header, max(extent(header), width))

    def _has_row_names(self, header: list[str], body: Head) -> bool:
        """Whether the header is one short because R wrote it, and not because it lacks its last name."""
        if self._grid.sheet is not None or len(header) < 2 or not header[-1]:
            return False
        if self._usual_length != len(header) + 1 or not any(row[-1] for row in body):
            return False
        first = column(body, 0)
        if not _may_be_ids(first):
            return False
        if (names_an_id(header[0]) or names_an_index(header[0])) and not _may_be_ids(column(body, 1)):
            return False
        return self._grid.quotes_first_cell or (len(body) > 2 and counts_up(first))

    def _unnamed_width(self, body: Head, may_end_empty: bool) -> int:
        used = max(extent(row) for row in body if len(row) == self._usual_length)
        return min(self._usual_length, used + may_end_empty)


def _may_be_ids(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(is_whole(cell) or is_text(cell) for cell in cells)


def may_be_footnote(row: list[str], width: int) -> bool:
    if width < 2 or any(row[width // 2 :]):
        return False
    return not any(is_number(cell.strip()) for cell in row)


def fitted(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


def shown(row: list[str]) -> str:
    return ", ".join(filter(None, map(str.strip, row)))


_CHUNK_SIZE = 2**16
_MAX_FOOTNOTES = 20
_MAX_SUMMARIES = 6
_FIRST_ROWS = 32  # Below so many lines of titles, plain lines could come before the header does.

# A row and its count of characters, after the count of cells in each empty row just above it.
_Line = tuple[list[int], Any, int]  # In place of a row it may have `PlainLines`.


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
        first_row, size, number = 1, 0, 0
        for row, length in self._data():
            number += 1
            if rows and (size > _CHUNK_SIZE or len(rows) == CHUNK_ROWS or isinstance(row, PlainLines)):
                check_row_count(number, self._limits)
                yield Chunk(first_row, list(zip(*rows, strict=True)), faults)
                rows, faults, first_row, size = [], {}, number, 0
            if isinstance(row, PlainLines):
                number += len(row.lines) - 1
                check_row_count(number, self._limits)
                yield Chunk(first_row, row.columns(), {})
                first_row = number + 1
                continue
            if len(row) != self.width:
                if misfit := self._outline.misfit(row):
                    faults[number] = Fault(number, None, misfit)
                row = fitted(row, self.width)
            rows.append(row)
            size += length + self.width
        if not number:
            raise OnlyAHeader(NO_DATA)
        if not rows:
            return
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

    def _lines(self, layout: Layout | None) -> Iterator[_Line]:
        """Each row that holds anything, and then one of no cells, to carry the empty rows at the end."""
        empty, above = 0, list[int]()
        in_runs, count = self._grid.in_runs, -1
        with closing(in_runs(layout) if in_runs and layout else self._grid.records()) as records:
            for row in records:
                if isinstance(row, PlainLines):
                    yield above, row, 0
                    above, count = [], count + len(row.lines)
                    continue
                count += 1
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
        for above, row, length in self._lines(None):
            if not row or len(head) == SAMPLE_ROWS or (size > SAMPLE_CELLS and len(head) > 10):
                break
            spaced += bool(head) and 0 in above
            head.append([cell.strip() for cell in row])
            size += len(row) + length // 100
        if not head:
            raise InvalidInput("Expected at least one row, but every cell of the table is empty.")
        return head, self._grid.sheet is None and spaced == len(head) - 1 > 1

    def _layout(self) -> Layout | None:
        """That of plain lines. There is none where the header, if it came again, could pass for such a line."""
        outline = self._outline
        layout = Layout.of(outline.sample) if self._grid.in_runs and outline.start < _FIRST_ROWS else None
        names = (
            (outline.header_row or ["no header"] * self.width)[layout.start : layout.end] if layout else []
        )
        return None if all(map(is_bare, names)) else layout

    def _body(self, skipped: Skipped) -> Iterator[_Line]:
        """The lines under the header, without the notes at the foot."""
        held: list[_Line] = []
        for place, line in enumerate(self._lines(self._layout())):
            above, row, _ = line
            if place < self._outline.start:
                continue
            if not row:
                break
            may_be_note = isinstance(row, list) and len(held) < _MAX_FOOTNOTES
            if may_be_note and self._outline.is_footnote(row, bool(above or held)):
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

    def _data(self) -> Iterator[tuple[list[str] | PlainLines, int]]:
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
            if isinstance(row, PlainLines):
                count += len(row.lines)
                yield row, 0
            elif row and row[0].strip() == first_name and [cell.strip() for cell in row] == header:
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
