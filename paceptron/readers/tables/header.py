"""Finds where a table starts: past any titles, at its header or at its first row of data."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from paceptron.errors import InvalidInput, quoted
from paceptron.model.cells import is_number
from paceptron.readers.tables.numbers import is_text, is_whole, plain_value

Head = list[list[str]]  # the first rows that are not empty, with no spaces around their cells

_COLUMNS_SAMPLED = 1000
_CHANCE_RUN = 5  # a row of data may count up this far
_LONG_RUN, _MOST_DROPPED = 8, 4


@dataclass(frozen=True)
class Expected:
    """What a reader knows of a table before it sees one."""

    is_header: Callable[[list[str]], bool]  # by its names
    # Texts that data rows hold, however much they look like a column's name or a summary's title.
    words: Container[object] = ()
    may_end_empty: bool = False  # a separator at the end of every row may stand before a missing value
    may_be_empty: bool = False  # a row with no value at all is a case


def extent(row: Sequence[str]) -> int:
    """The count of cells up to the last that holds anything."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def usual(counts: Sequence[int]) -> int:
    """The commonest count, and of equally common ones the largest."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))[0]


def column(rows: Head, index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on, or 1, 2, 3."""
    return any(all(cell == str(count) for count, cell in enumerate(cells, start)) for start in (0, 1))


def placeholders(names: Sequence[str]) -> list[int]:
    """The columns that pandas (0, 1, 2) or R (V1, V2, V3) numbered because it had no names for them."""
    found = [index for index, name in enumerate(names) if re.fullmatch(r"V?\d{1,9}", name, re.ASCII)]
    if len(found) < 2 or found[-1] - found[0] >= len(found):
        return []
    digits = [names[index].removeprefix("V") for index in found]
    numbers = list(map(int, digits))
    # They keep their numbers when a few others, such as the id and the label, are dropped.
    thinned = len(found) >= _LONG_RUN and numbers[-1] < len(found) + _MOST_DROPPED
    return found if counts_up(digits) or (thinned and _rises(numbers)) else []


def _rises(numbers: Sequence[float | None]) -> bool:
    return None not in numbers and all((a or 0) < (b or 0) for a, b in pairwise(numbers))


def alike(cell: str, other: str) -> bool:
    """Whether two texts are of one series, as `Patient 9` and `Patient 12` are."""
    words, others = cell.split(), other.split()
    return words[:1] == others[:1] and len(words) == len(others)


def spelled(header: Sequence[str]) -> list[str]:
    """The header with `column_3` for a third column that has no name, or only pandas' number."""
    numbered = {index for index in placeholders(header) if header[index].isdigit()}
    unnamed = numbered or {index for index, name in enumerate(header) if not name}
    return [f"column_{index + 1}" if index in unnamed else name for index, name in enumerate(header)]


def find_start(head: Head, expected: Expected) -> tuple[int, bool]:
    """Where the table's first row is, and whether it is a header."""
    width = usual([extent(row) for row in head if any(map(is_number, row))] or list(map(extent, head)))
    named = [index for index, row in enumerate(head) if expected.is_header(row)]
    if named:
        # A line above the table may name a column too.
        start = next((index for index in named if not _is_title(head[index], width, head)), named[0])
        for row in head[:start]:
            if extent(row) >= max(width, 3) and _mostly_numbers(row) and not placeholders(row):
                raise InvalidInput(
                    f"Expected the header above the data, but a row of numbers ({quoted(', '.join(row))}) "
                    "comes before it. Move the header to the top."
                )
        # Under several full rows, it is a row of data that happens to hold a name.
        if width < 3 or sum(extent(row) >= width and all(row[:width]) for row in head[:start]) < 3:
            return start, True
    start = next((index for index, row in enumerate(head) if not _is_title(row, width, head)), 0)
    filled = [cell for cell in head[start] if cell]
    if 2 * sum(is_text(cell) and cell in expected.words for cell in filled) >= len(filled):
        return start, False
    return start, _is_header(head[start], head[start + 1 :])


def _mostly_numbers(row: list[str]) -> bool:
    return 2 * sum(map(is_number, row)) >= sum(map(bool, row))


def _is_title(row: list[str], width: int, head: Head) -> bool:
    filled = [cell for cell in row if cell]
    if not filled or not is_text(filled[0]):
        return False
    full = (other for other in head if other is not row and extent(other) >= width)
    if row[0] and any(
        other[0] == row[0] or (len(row) >= width and alike(other[0], row[0])) for other in full
    ):
        return False  # a category or an id, in a row of data with missing values
    if extent(row) <= 2 < width and (not is_number(filled[-1]) or filled[0].endswith(":")):
        return True
    sparse = 2 * len(filled) <= width
    return sparse and (
        not any(map(is_number, filled)) or (2 * len(row) <= width and not _mostly_numbers(row))
    )


def _is_header(row: list[str], below: Head) -> bool:
    """Whether a row with no known name in it is unlike the rows below."""
    if not below:
        return not any(map(is_number, row)) or len(placeholders(row)) > _CHANCE_RUN
    # Aligned on the right, since R writes no name over its row names.
    shift = int(all(extent(other) == len(row) + 1 for other in below))
    columns = [column(below, index + shift) for index in range(min(len(row), _COLUMNS_SAMPLED))]
    numeric = [index for index, cells in enumerate(columns) if any(cells) and _mostly_numbers(cells[:50])]
    if numeric and 2 * sum(is_text(row[index]) for index in numeric) >= len(numeric):
        return True
    words = [index for index, cells in enumerate(columns) if index not in numeric and any(cells)]
    if any(row[index] and row[index] in columns[index] for index in words):
        return False

    numbered = placeholders(row)
    if len(numbered) > _CHANCE_RUN and 2 * len(numbered) > len(row):
        return True
    if len(numbered) > 2 and row[numbered[0]] == "0" and 2 * len(numbered) > len(row):
        if not all(is_whole(cell) for index in numeric for cell in columns[index] if cell):
            return True
        raise InvalidInput(
            f"The first row ({quoted(', '.join(row))}) may be data, or the numbers of the columns. "
            "Give the table a header with names."
        )
    # What is left is a header of words over words, or of years or wavelengths over numbers.
    titled = [index for index in numeric if is_text(row[index]) and not any(map(is_text, columns[index]))]
    names = [row[index] for index in numeric if index not in titled]
    plausible = len(names) > _CHANCE_RUN or (len(names) != 1 and all(map(is_whole, names)))
    categories = any(2 * len(set(columns[index])) <= len(below) for index in words + titled)
    return len(below) >= 10 and _rises(list(map(plain_value, names))) and plausible and categories
