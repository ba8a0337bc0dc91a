"""The columns that say which case a row is, whose it is, and when it came."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.model.cells import canonical, is_number, spelling_key
from paceptron.tables import dates
from paceptron.tables.names import names_an_id, names_an_index, snake_case
from paceptron.tables.numbers import Notation

_SUBJECT = re.compile(
    r"(user|cust|customer|patient|client|subject|person|participant|account|household|speaker|student)"
    r"(_?(id|no|nr|nbr|num|number|code|key|name))?"
)
_FEW_VALUES = 5


def names_a_subject(name: str) -> bool:
    return names_an_id(name) or bool(_SUBJECT.fullmatch(snake_case(name)))


def repeats_subjects(cells: Iterable[str], gaps: Container[str]) -> bool:
    """Whether some ids come twice. A column of very few values is a category, whatever its name."""
    filled = [cell for cell in map(str.strip, cells) if cell not in gaps]
    return _FEW_VALUES <= len(set(filled)) < len(filled)


def case_ids(cells: Iterable[str], gaps: Container[str]) -> list[str | None]:
    return [None if text in gaps else text for text in map(str.strip, cells)]


def only_counts_rows(title: str | None, cells: Sequence[str]) -> bool:
    """Whether a column is an index or runs 1, 2, 3, which would tell apart even the copies of a row."""
    if title is not None and names_an_index(title):
        return True
    numbers = [int(text) for text in map(str.strip, cells) if text.isdecimal() and len(text) < 19]
    if len(numbers) < len(cells):
        return False
    # Where files were joined, the count may start again.
    return numbers[0] <= 1 and all(b == a + 1 or b == numbers[0] != a for a, b in pairwise(numbers))


def _refuse_gaps(
    name: str, cells: Sequence[str], rows: Sequence[int], gaps: Container[str], what: str
) -> None:
    faults = [
        Fault(row, name, f"expected the row's {what}, got no value")
        for row, cell in zip(rows, cells, strict=True)
        if cell.strip() in gaps
    ]
    if faults:
        raise InvalidInput.of(faults)


def group_codes(name: str, cells: Sequence[str], rows: Sequence[int], gaps: Container[str]) -> Indices:
    """`rows` number the cells. Spellings such as `7` and `007` make one group, which errs on the safe side."""
    _refuse_gaps(name, cells, rows, gaps, "group")
    codes: dict[str, int] = {}
    by_cell = {cell: codes.setdefault(spelling_key(cell), len(codes)) for cell in dict.fromkeys(cells)}
    return np.array([by_cell[cell] for cell in cells], dtype=np.intp)


def times(
    name: str, cells: Sequence[str], rows: Sequence[int], gaps: Container[str], notation: Notation
) -> Floats:
    """A column of dates as seconds, or one of numbers as it is."""
    _refuse_gaps(name, cells, rows, gaps, "time")
    texts = list(map(canonical, cells))
    distinct = list(dict.fromkeys(texts))
    if all(map(is_number, distinct)) and not all(map(dates.is_date, distinct)):
        values, wrong = notation.read(texts)
    else:
        moments = _moments(name, distinct)
        values = np.array([moments[text] for text in texts], dtype=float)
        wrong = {text: quoted(text) for text, moment in moments.items() if moment is None}
    if wrong:
        expected = "expected only dates, such as 2024-03-17, or only numbers"
        raise InvalidInput.of(
            Fault(row, name, f"{expected}, got {wrong[text]}")
            for row, text in zip(rows, texts, strict=True)
            if text in wrong
        )
    return values


def _moments(name: str, texts: Sequence[str]) -> dict[str, float | None]:
    """Each text's time, with the day or the month first as the whole column shows."""
    by_day, by_month = ({text: dates.seconds(text, first) for text in texts} for first in (True, False))
    unread = [sum(moment is None for moment in reading.values()) for reading in (by_day, by_month)]
    if unread == [0, 0] and by_day != by_month:
        doubtful = next(text for text in texts if by_day[text] != by_month[text])
        raise InvalidInput(
            f"Nothing in {quoted(name)} shows whether the day or the month comes first in {quoted(doubtful)}. "
            "Write the dates with the year first, as in 2024-03-17."
        )
    return by_day if unread[0] <= unread[1] else by_month
