"""A table's columns, as its first rows show them, and whether a later row lines up with them."""

import re

from paceptron.errors import OnlyAHeader, quoted
from paceptron.model.cells import is_number
from paceptron.tables.grid import Grid
from paceptron.tables.header import Expected, Head, alike, column, counts_up, extent, find_start, usual
from paceptron.tables.names import names_an_id, names_an_index
from paceptron.tables.numbers import is_text, is_whole

NO_DATA = "Expected at least one row of data, but the table has only a header."

_RULER = re.compile(r":?-{2,}:?|")  # under a Markdown table's header
_NOTE = re.compile(r"[#*]+ |```|\(\d+ rows?\b|\w[\w ]{0,40}: ")


class Outline:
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
        room = used if self._grid.sheet is not None else min(used, len(header))
        return fitted(header, max(extent(header), room))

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
