"""A whole column, of one table or several end to end, and how columns of ids, groups and times are read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.model.cells import MISSING_TEXT, as_text, canonical, is_number, spelling_key, unquoted
from paceptron.model.schema import UNSEEN, Feature
from paceptron.readers.tables import dates
from paceptron.readers.tables.names import names_an_id, names_an_index, snake_case
from paceptron.readers.tables.numbers import Notation, Numbers

_SUBJECT = re.compile(
    r"(user|cust|customer|patient|client|subject|person|participant|account|household|speaker|student)"
    r"(_?(id|no|nr|nbr|num|number|code|key|name))?"
)
_FEW_VALUES = 5


@dataclass(frozen=True, eq=False)
class Part:
    """What one table has of a column."""

    cells: Sequence[str]
    notation: Notation
    is_typed: bool


@dataclass(frozen=True, eq=False)
class WholeColumn:
    name: str
    title: str | None  # in the header, if there is one
    parts: list[Part]
    missing: tuple[str, ...] | None  # replaces the usual spellings of a missing value

    def __len__(self) -> int:
        return sum(len(part.cells) for part in self.parts)

    @cached_property
    def cells(self) -> list[str]:
        return [cell for part in self.parts for cell in part.cells]

    @property
    def is_typed_text(self) -> bool:
        return all(part.is_typed and not isinstance(part.cells, Numbers) for part in self.parts)

    def numbers(self, feature: Feature) -> tuple[Floats, dict[str, str]]:
        """The values, NaN where there is none, and for each cell that is no number, what came."""
        read = [part.notation.read(part.cells, feature) for part in self.parts]
        wrong = {cell: came for _, found in read for cell, came in found.items()}
        return np.concatenate([values for values, _ in read]), wrong

    @cached_property
    def texts(self) -> list[str]:
        """The cells as categories or labels, with "" for a missing value.

        A later table's `2.0` becomes an earlier one's `2`. Within one table, every spelling stays apart.
        """
        texts: list[str] = []
        for part in self.parts:
            cells = list(part.cells)
            spellings = self._spellings(set(cells), part.is_typed)
            if earlier := tuple(set(texts) - {""} - set(spellings.values())):
                spellings = _respelled(spellings, earlier)
            texts += [spellings[cell] for cell in cells]
        return texts

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    def missing_spellings(self, is_missing: Iterable[object]) -> set[str]:
        """The texts of the cells that were taken for missing values, other than the empty one."""
        return {cell.strip() for cell, missing in zip(self.cells, is_missing, strict=True) if missing} - {""}

    def _spellings(self, cells: set[str], is_typed: bool) -> dict[str, str]:
        usual = () if is_typed else MISSING_TEXT
        missing = {"", *(usual if self.missing is None else self.missing)}
        texts = {cell: canonical(cell) for cell in cells if cell.strip() not in missing}
        if all(unquoted(text) != text for text in texts.values()):
            texts = {cell: canonical(unquoted(text)) for cell, text in texts.items()}
        return dict.fromkeys(cells, "") | texts


def _respelled(spellings: dict[str, str], earlier: tuple[str, ...]) -> dict[str, str]:
    known = Feature("", categories=earlier, any_spelling=True)
    codes = {text: known.code(text) for text in spellings.values()}
    claims = Counter(codes.values())
    same = {text: earlier[int(code)] for text, code in codes.items() if code != UNSEEN and claims[code] == 1}
    return {cell: same.get(text, text) for cell, text in spellings.items()}


def names_a_subject(name: str) -> bool:
    return names_an_id(name) or bool(_SUBJECT.fullmatch(snake_case(name)))


def repeats_subjects(column: WholeColumn) -> bool:
    """Whether it holds ids, and some come twice. A column of very few values is a category, whatever its name."""
    return names_a_subject(column.name) and _FEW_VALUES <= len(column.counts) < column.counts.total()


def is_index(column: WholeColumn) -> bool:
    """Whether the column's name shows it to be the index that pandas or R wrote."""
    return column.title is not None and names_an_index(column.title)


def only_counts_rows(column: WholeColumn) -> bool:
    """Whether it is an index or runs 1, 2, 3 in each table, which would tell apart even the copies of a row."""
    return is_index(column) or numbers_the_rows(column.texts)


def numbers_the_rows(texts: Sequence[str]) -> bool:
    if not all(text.isdecimal() and len(text) < 19 for text in texts):
        return False
    numbers = list(map(int, texts))
    return numbers[0] <= 1 and all(b == a + 1 or b == numbers[0] != a for a, b in pairwise(numbers))


def _filled(column: WholeColumn, rows: Indices, what: str) -> list[str]:
    """The texts in these rows, which count from 0. A missing value among them is an error."""
    missing = [row for row in rows.tolist() if not column.texts[row]]
    if missing:
        raise InvalidInput.of(
            Fault(row + 1, column.name, f"expected the row's {what}, got no value") for row in missing
        )
    return [column.texts[row] for row in rows.tolist()]


def group_codes(column: WholeColumn, rows: Indices) -> Indices:
    """A code for each row's group. Spellings such as `7` and `007` make one group, which errs on the safe side."""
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


def time_texts(column: WholeColumn, rows: Indices) -> list[str | None]:
    """Each row's date by ISO 8601 or, in a column of plain numbers, its number. None where it has no value."""
    filled = np.array([row for row in rows.tolist() if column.texts[row]], np.intp)
    are_dates = all(map(dates.is_date, {column.texts[row] for row in filled.tolist()}))
    spelled = dates.iso if are_dates else as_text
    found = dict(zip(filled.tolist(), map(spelled, times(column, filled).tolist()), strict=True))
    return list(map(found.get, rows.tolist()))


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


def case_fields(
    rows: Indices, ids: WholeColumn | None, group: WholeColumn | None, others: Iterable[WholeColumn]
) -> dict[str, Any]:
    """The fields of a `Dataset` that say which case each of these rows is. `others` may hold a subject's ids."""
    return {
        "ids": [ids.texts[row] or None for row in rows.tolist()] if ids else None,
        "id_column": ids.name if ids else None,
        "groups": group_codes(group, rows) if group else None,
        "group_column": group.name if group else None,
        "repeated_id_columns": tuple(column.name for column in others if repeats_subjects(column)),
    }
