"""Numbers that measure nothing: ids, row counters, codes and dates."""

import re

import numpy as np

from paceptron.arrays import Floats
from paceptron.tables.names import names_an_index, snake_case

_MIN_ROWS_TO_TELL = 10
_NUMBERED = (
    "user|cust|customer|patient|client|subject|sample|case|order|record|passenger|person|account|invoice"
)
_NAMES_AN_ID = re.compile(
    rf"(({_NUMBERED}|serial|ref|ticket)_?)?(no|nr|nbr|num|number|code|key)|({_NUMBERED}|p|u)id"
    r"|(.+_)?(serial|ref|case|record|sample)"
)
_MAY_NAME_AN_ID = re.compile(r".+_(no|nr|num|number|code|key)")
_NAMES_A_CODE = re.compile(r"(.+_)?(code|zip|zipcode|postcode|plz)")
_NAMES_A_DATE = re.compile(r"(.+_)?(date|datetime|timestamp)(_.+)?")
_EXCEL_DAYS = 36_526, 51_501  # the years 2000 to 2040


def numbers_rows(title: str | None, index: int, values: Floats) -> bool:
    """Whether a column of numbers is an id. Distinct values alone do not make it one: measurements have them."""
    if not are_whole(values) or len(values) < _MIN_ROWS_TO_TELL:
        return False
    if title is not None and names_an_index(title) and index == 0 and title != "index":
        return True
    if not _are_distinct(values):
        return False
    if title and (names_an_index(title) or _NAMES_AN_ID.fullmatch(snake_case(title))):
        return True
    if _may_be_id(title, index, values) and _mostly_in_order(values):
        return True
    is_shuffled_count = index == 0 and np.ptp(values) + 1 == len(np.unique(values)) == len(values)
    return bool((np.diff(values) == 1).all() or is_shuffled_count)


def may_be_dates(title: str | None, numbers: Floats) -> bool:
    if title and _NAMES_A_DATE.fullmatch(snake_case(title)):
        return bool(numbers.min() >= _EXCEL_DAYS[0])
    return False


def doubt(title: str | None, index: int, numbers: Floats) -> str | None:
    """What else a column that is kept as a quantity may be."""
    if may_be_dates(title, numbers):
        return "dates"
    if not are_whole(numbers):
        return None
    if title and _NAMES_A_CODE.fullmatch(snake_case(title)):
        return "codes"
    if _EXCEL_DAYS[0] <= numbers.min() and numbers.max() <= _EXCEL_DAYS[1]:
        return "dates, as a spreadsheet counts them"
    return "ids" if _may_be_id(title, index, numbers) and _are_distinct(numbers) else None


def _may_be_id(title: str | None, index: int, values: Floats) -> bool:
    if title is None:
        return index == 0 and bool(np.median(values) >= 10_000)
    return bool(_MAY_NAME_AN_ID.fullmatch(snake_case(title)))


def are_whole(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and not (values % 1).any())


def _are_distinct(values: Floats) -> bool:
    return len(np.unique(values)) >= 0.9 * len(values)


def _mostly_in_order(values: Floats) -> bool:
    """As numbers or as text, either of which a file may be sorted by."""
    return any(np.mean(order[1:] >= order[:-1]) >= 0.8 for order in (values, values.astype(str)))
