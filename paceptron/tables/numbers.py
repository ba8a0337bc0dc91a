"""A column's cells to numbers. The decimal mark is decided once for a file, and never guessed."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress, filterfalse

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import quoted
from paceptron.model.cells import MISSING_NUMBER, is_number, number, reads_two_ways

_MARK_NAMES = {".": "point", ",": "comma"}

is_whole = re.compile(r"[-+]?\d+(?:[.,]0+)?", re.ASCII).fullmatch


def is_text(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def plain_value(cell: str) -> float | None:
    """The value of a number with no thousands separator, for telling what a label or a column is."""
    plain = re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", cell, re.ASCII)
    return float(cell.replace(",", ".")) if plain else None


class Notation:
    """How one file writes its numbers. `samples` gives its cells from the top, and is read only at need."""

    def __init__(self, samples: Callable[[], Iterable[Iterable[str]]], implies_point: bool) -> None:
        self._samples = samples
        self._implies_point = implies_point

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark of most cells in the first sample that shows one."""
        for sample in self._samples():
            marked = (cell.strip() for cell in sample if "." in cell or "," in cell)
            telling = list(filterfalse(reads_two_ways, marked))
            points, commas = (sum(1 for cell in telling if number(cell, mark) is not None) for mark in ".,")
            if points or commas:
                return "." if points >= commas else ","
        return None

    def read(self, cells: Sequence[str]) -> tuple[Floats, dict[str, str]]:
        """A column's values, NaN where there is none, and for each cell that is no number, what came."""
        values, wrong = self._read(cells)
        return values, wrong | {cell: _two_ways(cell.strip()) for cell in _doubtful_decimals(cells, values)}

    def _read(self, cells: Sequence[str]) -> tuple[Floats, dict[str, str]]:
        if (plain := self._plain(cells)) is not None:
            return plain, {}
        filled = [cell not in MISSING_NUMBER for cell in cells]
        if (plain := self._plain(list(compress(cells, filled)))) is not None:
            column = np.full(len(cells), math.nan)
            column[filled] = plain
            return column, {}
        results = {cell: self._one(cell.strip()) for cell in set(cells)}
        values = {cell: result for cell, result in results.items() if isinstance(result, float)}
        wrong = {cell: result for cell, result in results.items() if isinstance(result, str)}
        wrong |= {cell: _two_ways(cell.strip()) for cell in self._doubtful_thousands(values)}
        return np.array([values.get(cell, math.nan) for cell in cells], dtype=float), wrong

    def _plain(self, cells: Sequence[str]) -> Floats | None:
        """The values of a column of nothing but bare numbers, at the speed of `float`."""
        text = "\0".join(cells)
        marks = text.encode().translate(None, b"0123456789+-eE \0")
        if marks.strip(b".") and marks.strip(b","):
            return None
        if marks:
            mark = self._mark or ("." if self._implies_point else None)
            if chr(marks[0]) != mark:
                return None
            if mark == ",":
                cells = text.replace(",", ".").split("\0")
        try:
            return np.fromiter(map(float, cells), float, len(cells))
        except ValueError:
            return None

    def _one(self, cell: str) -> float | str:
        """A cell's value or, if it has none that is certain, what came instead."""
        if cell in MISSING_NUMBER:
            return math.nan
        if not is_number(cell):
            return quoted(cell)
        mark = self._mark if "." in cell or "," in cell else "."
        if mark is None and not (self._implies_point and "." in cell):
            return _two_ways(cell)
        mark = mark or "."
        if (value := number(cell, mark)) is None:
            return f"{quoted(cell)} in a file whose other numbers have a decimal {_MARK_NAMES[mark]}"
        return value

    def _doubtful_thousands(self, values: dict[str, float]) -> list[str]:
        """Cells like 1,095 in a column like 0.54 and 2.7, where the wrong mark is likelier than a thousand."""
        grouped = {
            cell for cell, value in values.items() if abs(value) >= 1000 and reads_two_ways(cell.strip())
        }
        others = [
            abs(value) for cell, value in values.items() if cell not in grouped and math.isfinite(value)
        ]
        if not any(value % 1 for value in others):
            return []
        largest = max(others)
        return [cell for cell in grouped if abs(values[cell]) > 30 * largest]


def _doubtful_decimals(cells: Sequence[str], values: Floats) -> set[str]:
    """Cells like 1.365 in a column like 364 and 673, where a thousand is likelier than the file's mark says."""
    sizes = np.abs(values)
    whole = sizes == np.floor(sizes)
    hundreds = np.count_nonzero(whole & (sizes >= 100))
    if hundreds < 2 or np.count_nonzero(sizes[~whole] < 20) < 2 or sizes[whole].max() >= 1000:
        return set()
    marked = {cell for cell in cells if ("." in cell or "," in cell) and is_number(cell.strip())}
    return marked if all(reads_two_ways(cell.strip()) for cell in marked) else set()


def _two_ways(cell: str) -> str:
    whole, decimal = re.sub("[.,]", "", cell), cell.replace(",", ".")
    return (
        f"{quoted(cell)}, which is ambiguous: it may be {whole} or {decimal} "
        "(leave out thousands separators, or write a fourth decimal place)"
    )
