"""A grid's header and data rows, every row of one width, a chunk at a time."""

from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from paceptron.errors import Fault, InvalidInput, TooLarge, quoted
from paceptron.limits import Limits
from paceptron.tables.grid import MAX_COLUMNS, MAX_EMPTY_ROWS, Grid
from paceptron.tables.header import Head, Recognises, column
from paceptron.tables.names import listed, names_a_summary
from paceptron.tables.numbers import Notation
from paceptron.tables.outline import Outline, fitted, shown

_HEAD_ROWS, _HEAD_CELLS = 200, 20_000
_CHUNK_ROWS, _CHUNK_SIZE = 4096, 2**16
_MAX_FOOTNOTES = 20
_MAX_SUMMARIES = 6


@dataclass(frozen=True)
class Chunk:
    first_row: int
    columns: list[tuple[str, ...]]
    faults: dict[int, Fault]  # by row, for the rows whose cells do not line up with the columns


class Table:
    """`categories` are words that a case is known to hold, however much they look like a summary's title."""

    def __init__(
        self,
        grid: Grid,
        limits: Limits,
        recognises: Recognises,
        may_end_empty: bool = False,
        categories: Container[object] = (),
    ) -> None:
        self._grid, self._limits, self._categories = grid, limits, categories
        self._outline = outline = Outline(grid, self._head(), recognises, may_end_empty)
        self.header, self.width, self.sample = outline.header, outline.width, outline.sample
        self.skipped = outline.titles  # and the footnotes, once they are reached

    def name(self, index: int) -> str:
        return (self.header and self.header[index]) or f"column {index + 1}"

    def title(self, index: int) -> str | None:
        """What the header has over a column, if there is a header."""
        return self.header[index] if self.header else None

    def warnings(self) -> list[str]:
        """What a user must know of how the file was read. It is complete once every chunk has been read."""
        return [f"These lines are not data, and are skipped: {listed(self.skipped)}."] if self.skipped else []

    def notation(self, indices: Sequence[int]) -> Notation:
        """The way in which these columns write numbers."""

        def samples() -> Iterator[Iterator[str]]:
            yield (row[index] for row in self.sample[:50] for index in indices)
            for chunk in self.chunks():
                yield chain.from_iterable(chunk.columns[index] for index in indices)

        return Notation(samples, self._grid.implies_point)

    def chunks(self) -> Iterator[Chunk]:
        rows: list[list[str]] = []
        faults: dict[int, Fault] = {}
        first_row, size = 1, 0
        for number, (row, length) in enumerate(self._data(), 1):
            if number > self._limits.max_rows:
                raise TooLarge(f"The table has over {self._limits.max_rows:,} rows. Send it in parts.")
            if size > _CHUNK_SIZE or len(rows) == _CHUNK_ROWS:
                yield Chunk(first_row, list(zip(*rows, strict=True)), faults)
                rows, faults, first_row, size = [], {}, number, 0
            if len(row) != self.width:
                if misfit := self._outline.misfit(row):
                    faults[number] = Fault(number, None, misfit)
                row = fitted(row, self.width)
            rows.append(row)
            size += length + self.width
        if not rows:
            raise InvalidInput("Expected at least one row of data, got none.")
        for place, row in zip(range(number, 2, -1), reversed(rows[-_MAX_SUMMARIES:]), strict=False):
            if word := self._summary_title(row, rows):
                faults[place] = Fault(place, None, f"expected a case, got the summary row {quoted(word)}")
        yield Chunk(first_row, list(zip(*rows, strict=True)), faults)

    def _summary_title(self, row: list[str], last_rows: Head) -> str | None:
        """The `Total` or `Mean` in a row, unless its column has that for a category."""
        for index, cell in enumerate(row):
            word = cell.strip()
            if names_a_summary(word) and word not in self._categories:
                repeats = column(self.sample, index).count(word), column(last_rows, index).count(cell)
                if max(repeats) < 2:
                    return word
        return None

    def _filled(self) -> Iterator[tuple[list[str], int, bool]]:
        """Each row that holds anything, its count of characters, and whether an empty row came before it."""
        empty, after_gap = 0, False
        with closing(self._grid.records()) as records:
            for count, row in enumerate(records):
                if len(row) > MAX_COLUMNS:
                    raise TooLarge(
                        f"The table has a row of over {MAX_COLUMNS:,} cells. Put each row on a line."
                    )
                text = "".join(row)
                if text and not text.isspace():
                    yield row, len(text), after_gap
                    after_gap = False
                    continue
                empty, after_gap = empty + 1, True
                if empty > MAX_EMPTY_ROWS + count - empty:
                    raise TooLarge(f"The table has over {MAX_EMPTY_ROWS:,} empty rows. Delete them.")

    def _head(self) -> Head:
        head: Head = []
        size = 0
        for row, length, _ in self._filled():
            head.append([cell.strip() for cell in row])
            size += len(row) + length // 100
            if len(head) == _HEAD_ROWS or (size > _HEAD_CELLS and len(head) > 10):
                break
        if not head:
            raise InvalidInput("Expected at least one row, but every cell of the table is empty.")
        return head

    def _data(self) -> Iterator[tuple[list[str], int]]:
        """The rows under the header, without repeats of it and without the notes at the foot."""
        header = self._outline.header_row
        first_name = header[0] if header else None
        held: list[tuple[list[str], int]] = []
        for row, length, after_gap in islice(self._filled(), self._outline.start, None):
            if row[0].strip() == first_name and [cell.strip() for cell in row] == header:
                continue
            if len(held) < _MAX_FOOTNOTES and self._outline.is_footnote(row, after_gap or bool(held)):
                held.append((row, length))
                continue
            if held:
                yield from held
                held = []
            yield row, length
        self.skipped = self._outline.titles + [shown(row) for row, _ in held]
