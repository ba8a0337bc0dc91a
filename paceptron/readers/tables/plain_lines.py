"""A shortcut for long text tables: many lines at once, where they have no quotes and their numbers are bare.

simdjson reads those numbers with no Python object for a cell. Any other lines are left to the csv module.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from paceptron.arrays import Floats
from paceptron.readers.bare_numbers import is_bare, matrix_of_json

COLUMNS_SPLIT_APART = 3  # When more are wanted as text, it is quicker to split every line whole.


@dataclass(frozen=True)
class Layout:
    """Rows of `width` cells, of which those from `start` up to `end` are numbers."""

    width: int
    start: int
    end: int

    @classmethod
    def of(cls, sample: Sequence[Sequence[str]]) -> "Layout | None":
        """By the longest run of columns whose cells in the sample are all bare numbers, if that is most of them."""
        are_bare = [all(map(is_bare, column)) for column in zip(*sample, strict=True)]
        runs = [list(run) for bare, run in groupby(range(len(are_bare)), are_bare.__getitem__) if bare]
        longest = max(runs, key=len, default=[])
        return cls(len(are_bare), longest[0], longest[-1] + 1) if 2 * len(longest) > len(are_bare) else None


@dataclass(eq=False)
class PlainLines:
    lines: list[str]  # each with its line end
    separator: str
    layout: Layout
    numbers: Floats
    _split_apart: int = 0

    @classmethod
    def of(cls, lines: list[str], separator: str, layout: Layout) -> "PlainLines | None":
        text, parts, after = "".join(lines), lines, layout.width - layout.end
        if '"' in text or text.count(separator) != len(lines) * (layout.width - 1):
            return None
        if layout.start:
            parts = [line.split(separator, layout.start)[-1] for line in parts]
        if after:
            parts = [part.rsplit(separator, after)[0] for part in parts]
        rows = "],[".join(parts)
        if separator != ",":
            if rows.count(",") >= len(lines):  # a decimal comma
                return None
            rows = rows.replace(separator, ",")
        numbers = matrix_of_json(f"[[{rows}]]".encode(), layout.end - layout.start, len(lines))
        # A line that is short of cells could pass, but only beside one that is too long, which cannot.
        return (
            None if numbers is None or len(numbers) != len(lines) else cls(lines, separator, layout, numbers)
        )

    def columns(self) -> list[Sequence[str]]:
        return [Cells(self, index) for index in range(self.layout.width)]

    def cells(self, index: int) -> Sequence[str]:
        self._split_apart += 1
        if self._split_apart > COLUMNS_SPLIT_APART:
            return self._all_cells[index]
        if index == self.layout.width - 1:
            return [line[line.rfind(self.separator) + 1 : -1] for line in self.lines]
        return [line.split(self.separator, index + 1)[index] for line in self.lines]

    @cached_property
    def _all_cells(self) -> list[tuple[str, ...]]:
        return list(zip(*(line[:-1].split(self.separator) for line in self.lines), strict=True))


class Cells(Sequence[str]):
    """A column of some plain lines. Its texts are cut out only if they are asked for."""

    def __init__(self, lines: PlainLines, index: int) -> None:
        self._lines, self._index, layout = lines, index, lines.layout
        # Its values, if it is among the numbers and the decimal mark is a point.
        self.values = lines.numbers[:, index - layout.start] if layout.start <= index < layout.end else None

    @cached_property
    def _texts(self) -> Sequence[str]:
        return self._lines.cells(self._index)

    def __len__(self) -> int:
        return len(self._lines.lines)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __getitem__(self, place: Any) -> Any:
        return self._texts[place]
