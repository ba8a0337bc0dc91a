"""The columns that say which case a row is, whose it is, and when it came."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.model.cells import is_number, spelling_key
from paceptron.model.feature import Feature
from paceptron.tables import dates
from paceptron.tables.names import names_an_id, names_an_index, snake_case
from paceptron.tables.whole import WholeColumn

_SUBJECT = re.compile(
    r"(user|cust|customer|patient|client|subject|person|participant|account|household|speaker|student)"
    r"(_?(id|no|nr|nbr|num|number|code|key|name))?"
)
_FEW_VALUES = 5


def names_a_subject(name: str) -> bool:
    return names_an_id(name) or bool(_SUBJECT.fullmatch(snake_case(name)))


def repeats_subjects(column: WholeColumn) -> bool:
    """Whether it holds ids, and some come twice. A column of very few values is a category, whatever its name."""
    return names_a_subject(column.name) and _FEW_VALUES <= len(column.counts) < column.counts.total()


def is_index(column: WholeColumn) -> bool:
    """Whether pandas or R wrote it, as its name says."""
    return column.title is not None and names_an_index(column.title)


def only_counts_rows(column: WholeColumn) -> bool:
    """Whether it is an index or runs 1, 2, 3 in each table, which would tell apart even the copies of a row."""
    if is_index(column):
        return True
    if not all(text.isdecimal() and len(text) < 19 for text in column.texts):
        return False
    numbers = list(map(int, column.texts))
    return numbers[0] <= 1 and all(b == a + 1 or b == numbers[0] != a for a, b in pairwise(numbers))


def _filled(column: WholeColumn, rows: Indices, what: str) -> list[str]:
    """The texts in these rows, which count from 0."""
    gaps = [row for row in rows.tolist() if not column.texts[row]]
    if gaps:
        raise InvalidInput.of(
            Fault(row + 1, column.name, f"expected the row's {what}, got no value") for row in gaps
        )
    return [column.texts[row] for row in rows.tolist()]


def group_codes(column: WholeColumn, rows: Indices) -> Indices:
    """Spellings such as `7` and `007` make one group, which errs on the safe side."""
    texts = _filled(column, rows, "group")
    codes: dict[str, int] = {}
    by_text = {text: codes.setdefault(spelling_key(text), len(codes)) for text in dict.fromkeys(texts)}
    return np.array([by_text[text] for text in texts], dtype=np.intp)


def times(column: WholeColumn, rows: Indices) -> Floats:
    """A column of dates as seconds, or one of numbers as it is."""
    texts = _filled(column, rows, "time")
    distinct = list(dict.fromkeys(texts))
    if all(map(is_number, distinct)) and not all(map(dates.is_date, distinct)):
        values = column.numbers(Feature(column.name, missing=()))[0][rows]
    else:
        moments = _moments(column.name, distinct)
        values = np.array([moments[text] for text in texts], dtype=float)
    if not np.isfinite(values).all():
        expected = "expected dates alone, such as 2024-03-17, or plain numbers alone"
        raise InvalidInput.of(
            Fault(row + 1, column.name, f"{expected}, got {quoted(column.texts[row])}")
            for row in rows[~np.isfinite(values)].tolist()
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
