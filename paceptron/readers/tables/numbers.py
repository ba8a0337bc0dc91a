"""A column's cells to numbers. The decimal mark is decided once for a file, and never guessed."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import compress, filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, quoted
from paceptron.model.cells import (
    CURRENCIES,
    MISSING_NUMBER,
    as_text,
    is_number,
    number,
    reads_two_ways,
    split_unit,
)
from paceptron.model.schema import Feature
from paceptron.readers.tables.plain_lines import Cells

is_whole = re.compile(r"[-+]?\d+(?:[.,]0+)?", re.ASCII).fullmatch

Samples = Callable[[], Iterable[Iterable[str]]]

_MARK_NAMES = {".": "point", ",": "comma"}
_ONE_MARK = "(a file has one decimal mark)"


def is_text(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def plain_value(cell: str) -> float | None:
    """The value of a number with no thousands separator, for telling what a label or a column is."""
    plain = re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", cell, re.ASCII)
    return float(cell.replace(",", ".")) if plain else None


class Numbers(Sequence[str]):
    """Cells that came as numbers, with NaN for a missing value. They are spelled out only if asked for as text."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str]:
        # By way of its shortest text, a 32-bit 0.1 stays 0.1.
        is_short = self.values.dtype.kind == "f" and self.values.itemsize < 8
        values = self.values.astype(str).astype(float) if is_short else self.values
        return ("" if math.isnan(value) else as_text(value) for value in values.tolist())

    def __getitem__(self, place: Any) -> Any:
        return Numbers(self.values[place]) if isinstance(place, slice) else next(iter(self[place:][:1]))


class Percentage(str):
    """A workbook's 0.063 that it shows as 6.3%."""


class Notation:
    """How one file writes its numbers.

    `samples` gives its cells from the top, and is read only at need. A typed table has none: text in it has
    the mark that its feature was trained with.
    """

    def __init__(self, samples: Samples | None, implies_point: bool, decimal: str | None) -> None:
        self._samples, self._implies_point, self._decimal = samples, implies_point, decimal

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that the user named, or else that of most cells in the first sample to show one."""
        if self._decimal or not self._samples:
            return self._decimal
        for sample in self._samples():
            marked = (split_unit(cell.strip())[0] for cell in sample if "." in cell or "," in cell)
            telling = list(filterfalse(reads_two_ways, marked))
            points, commas = (sum(number(cell, mark) is not None for cell in telling) for mark in ".,")
            if points or commas:
                return "." if points >= commas else ","
        return None

    def read(self, cells: Sequence[str], feature: Feature) -> tuple[Floats, dict[str, str]]:
        """A column's values, NaN where there is none, and for each cell that is no number, what came."""
        if isinstance(cells, Numbers):
            values, wrong = cells.values.astype(float), dict[str, str]()
        else:
            values, wrong = self._read(cells, feature)
            if feature.unit == "%":
                values[[isinstance(cell, Percentage) for cell in cells]] *= 100
            if not self._decimal:
                doubtful = _doubtful_decimals(cells, values, feature)
                wrong |= {cell: _two_ways(feature.bare(cell)) for cell in doubtful}
        if feature.missing_numbers:
            values[np.isin(values, feature.missing_numbers)] = math.nan
        return values, wrong

    def _read(self, cells: Sequence[str], feature: Feature) -> tuple[Floats, dict[str, str]]:
        if isinstance(cells, Cells) and cells.values is not None and self._mark_for(".", feature) == ".":
            return cells.values.copy(), {}
        if (plain := self._plain(cells, feature)) is not None:
            return plain, {}
        filled = [cell not in feature.missing_texts for cell in cells]
        if (plain := self._plain(list(compress(cells, filled)), feature)) is not None:
            column = np.full(len(cells), math.nan)
            column[filled] = plain
            return column, {}
        results = {cell: self._one(cell.strip(), feature) for cell in set(cells)}
        values = {cell: result for cell, result in results.items() if isinstance(result, float)}
        wrong = {cell: result for cell, result in results.items() if isinstance(result, str)}
        if not self._decimal:
            wrong |= {cell: _two_ways(cell) for cell in _doubtful_thousands(values)}
        return np.array([values.get(cell, math.nan) for cell in cells], dtype=float), wrong

    def _plain(self, cells: Sequence[str], feature: Feature) -> Floats | None:
        """The values of a column of nothing but bare numbers, at the speed of `float`."""
        marks = "".join(cells).encode(errors="replace").translate(None, b"0123456789+-eE ")
        if marks.strip(b".") and marks.strip(b","):
            return None
        if marks:
            mark = self._mark_for(chr(marks[0]), feature)
            if chr(marks[0]) != mark:
                return None
            if mark == ",":
                cells = [cell.replace(",", ".") for cell in cells]
        try:
            return np.fromiter(map(float, cells), float, len(cells))
        except ValueError:
            return None

    def _mark_for(self, text: str, feature: Feature) -> str | None:
        """The decimal mark by which to read a number that has a point or a comma, unless that is in doubt."""
        if self.mark:
            return self.mark
        if not self._samples and feature.unit:
            return feature.decimal
        # Money has no third decimal place, so $1,800 needs only the format to agree with training.
        is_money = any(sign in feature.unit for sign in CURRENCIES)
        if is_money and self._implies_point == (feature.decimal == "."):
            return feature.decimal
        return "." if self._implies_point and "." in text else None

    def _one(self, cell: str, feature: Feature) -> float | str:
        """A cell's value or, if it has none that is certain, what came instead."""
        if cell in feature.missing_texts:
            return math.nan
        bare = feature.bare(cell)
        if not is_number(bare):
            return quoted(cell)
        mark = self._mark_for(bare, feature) if "." in bare or "," in bare else "."
        if mark is None:
            return _two_ways(bare)
        if (value := number(bare, mark)) is None:
            return f"{quoted(cell)} where other numbers have a decimal {_MARK_NAMES[mark]} {_ONE_MARK}"
        return value


def _doubtful_thousands(values: dict[str, float]) -> list[str]:
    """Cells like 1,095 in a column like 0.54 and 2.7, where the wrong mark is likelier than a thousand."""
    grouped = {cell for cell, value in values.items() if abs(value) >= 1000 and reads_two_ways(cell.strip())}
    others = [abs(value) for cell, value in values.items() if cell not in grouped and math.isfinite(value)]
    if not any(value % 1 for value in others):
        return []
    largest = max(others)
    return [cell for cell in grouped if abs(values[cell]) > 30 * largest]


def _doubtful_decimals(cells: Sequence[str], values: Floats, feature: Feature) -> set[str]:
    """Cells like 1.365 in a column like 364 and 673, where a thousand is likelier than the file's mark says."""
    sizes = np.abs(values)
    whole = sizes == np.floor(sizes)
    hundreds = np.count_nonzero(whole & (sizes >= 100))
    if hundreds < 2 or np.count_nonzero(sizes[~whole] < 20) < 2 or sizes[whole].max() >= 1000:
        return set()
    bare = {cell: feature.bare(cell).strip() for cell in cells if "." in cell or "," in cell}
    marked = {cell for cell in bare if is_number(bare[cell])}
    return marked if all(reads_two_ways(bare[cell]) for cell in marked) else set()


def _two_ways(cell: str) -> str:
    cell = cell.strip()
    whole, decimal = re.sub("[.,]", "", cell), cell.replace(",", ".")
    return f"{quoted(cell)}, which is ambiguous: it may be {whole} or {decimal} {_ONE_MARK}"


@contextmanager
def advising_a_mark() -> Iterator[None]:
    """Name the option that settles the decimal mark, in a refusal that it would settle."""
    try:
        yield
    except InvalidInput as error:
        if any(fault.message.endswith(_ONE_MARK) for fault in error.faults):
            error.advice = "Or name the decimal mark with {decimal}."
        raise
