"""Tells what kind of number a cell is, and holds those that came as numbers and not as text."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from paceptron.model.cells import (
    MISSING_NUMBER,
    as_text,
    is_number,
)

is_whole = re.compile(r"[-+]?\d+(?:[.,]0+)?", re.ASCII).fullmatch


def is_text(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def plain_value(cell: str) -> float | None:
    """The value of a number with no thousands separator, for telling what a label or a column is."""
    plain = re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", cell, re.ASCII)
    return float(cell.replace(",", ".")) if plain else None


class Numbers(Sequence[str]):
    """Cells that came as numbers, with NaN for a gap. They are spelled out only if asked for as text."""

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
