"""What one column of a user's table is: a number, a category, or nothing to learn from."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.learning.labels import lookalikes, natural_order
from paceptron.model.cells import MISSING_NUMBER, MISSING_TEXT, canonical, is_number
from paceptron.model.schema import MAX_MAGNITUDE, UNSEEN, Feature
from paceptron.tables.names import listed, names_an_id, names_an_index, snake_case
from paceptron.tables.numbers import Notation
from paceptron.tables.reader import category_codes
from paceptron.tables.table import Table

# Each category is an input to the perceptron, so a table's text columns share a budget of them.
MAX_CATEGORIES, MAX_CATEGORIES_IN_ALL = 100, 600

_FEW_VALUES, _MIN_REPEATS = 10, 5
_MIN_ROWS_TO_TELL = 10
_MAY_NAME_AN_ID = re.compile(
    r"(.+_)?(no|nr|num|number|code|key|serial|ref|case|record|sample)|(user|cust|customer|patient|client|subject|sample|case|order|record|passenger|person|p|u)id"
)
_DATE = re.compile(r"(\d{4}([-/])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d)([ T].*)?")
_AMOUNT = re.compile(r"[-(]?([$£€¥])\s?-?[\d.,]+\)?|-?[\d.,]+\s?([^\d\s.,]{1,6})")


@dataclass(frozen=True, eq=False)
class Kept:
    feature: Feature
    values: Floats
    missing: int
    note: str | None = None


@dataclass(frozen=True)
class LeftOut:
    note: str
    is_id: bool = False


def read_column(
    table: Table, index: int, cells: Sequence[str], notation: Notation, most_categories: int
) -> Kept | LeftOut:
    name = table.name(index)
    title = table.header[index] if table.header else None
    values, wrong = notation.read(cells)
    numbers = values[~np.isnan(values)]
    if title and names_an_id(title) and (numbers == np.round(numbers)).all() and len(_counted(cells)) != 2:
        repeats = len(cells) - len(set(cells))
        caveat = f" {repeats:,} rows repeat an id: rows of one subject make the bounds too hopeful." * bool(
            repeats
        )
        return LeftOut(f"{quoted(name)} is left out: its name says that it is an id.{caveat}", is_id=True)
    if not wrong and _numbers_rows(title, index, values):
        return LeftOut(
            f"{quoted(name)} is left out: it numbers the rows, as an id or an index does.", is_id=True
        )
    if wrong and not _meant_as_numbers(cells, wrong):
        return _text(name, index, cells, most_categories)

    faults = wrong | {
        cells[row]: quoted(cells[row]) for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE).tolist()
    }
    if faults:
        raise InvalidInput.of(
            (
                Fault(
                    row,
                    name,
                    f"expected a number like the rest of the column, or an empty cell, got {faults[cell]}",
                )
                for row, cell in enumerate(cells, 1)
                if cell in faults
            ),
            advice="Or name the column in {ignore} or {categorical}.",
        )
    if not len(numbers):
        return LeftOut(f"{quoted(name)} is left out: it is empty.")
    missing = len(values) - len(numbers)
    if numbers.min() == numbers.max():
        advice = " If an empty cell there means no, write 0 in it and train again." * bool(missing)
        return LeftOut(
            f"{quoted(name)} is left out: it is constant, with no value but {numbers[0]:g}.{advice}"
        )
    return Kept(Feature(name, nullable=bool(missing)), values, missing)


def _numbers_rows(title: str | None, index: int, values: Floats) -> bool:
    """Whether a column of numbers is an id. Distinct values alone do not make it one: measurements have them."""
    if not np.isfinite(values).all() or (values % 1).any() or len(values) < _MIN_ROWS_TO_TELL:
        return False
    distinct = len(np.unique(values))
    if title is not None and names_an_index(title) and index == 0 and title != "index":
        return True
    if distinct < 0.9 * len(values):
        return False
    if title and (names_an_index(title) or _MAY_NAME_AN_ID.fullmatch(snake_case(title))):
        return True
    if title is None and index == 0 and np.median(values) >= 10_000:
        return True
    counts = (np.diff(values) == 1).all() or (index == 0 and np.ptp(values) + 1 == distinct == len(values))
    return bool(counts)


def _meant_as_numbers(cells: Sequence[str], wrong: dict[str, str]) -> bool:
    """Whether a column's texts are strays among its numbers, and not categories like `2`, `3` and `4+`."""
    counts = Counter(cell for cell in cells if cell.strip() not in MISSING_NUMBER)
    texts = {cell: counts[cell] for cell in wrong if not is_number(cell.strip())}
    if not texts:
        return True
    share, distinct_numbers = sum(texts.values()) / counts.total(), len(counts) - len(texts)
    if distinct_numbers <= _FEW_VALUES:
        return share < 0.2 and min(texts.values()) < _MIN_REPEATS
    return share < 0.2 or len(texts) <= _FEW_VALUES


def _counted(cells: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        if cell.strip() not in MISSING_TEXT:
            counts[canonical(cell)] += count
    return counts


def _text(name: str, index: int, cells: Sequence[str], most: int) -> Kept | LeftOut:
    counts = _counted(cells)
    if counts and all(map(_DATE.fullmatch, counts)):
        return LeftOut(f"{quoted(name)} is left out: it holds dates, and later rows will have other ones.")
    if len(counts) == 1 and counts.total() == len(cells):
        return LeftOut(
            f"{quoted(name)} is left out: it is constant, with no value but {listed(list(counts))}."
        )
    units = Counter(amount[1] or amount[2] for amount in map(_AMOUNT.fullmatch, counts) if amount)
    if len(counts) > _FEW_VALUES and 2 * max(units.values(), default=0) > len(counts):
        return LeftOut(
            f"{quoted(name)} is left out: it holds amounts with a unit, such as {listed(list(counts)[:1])}. "
            "To learn from it, write them as plain numbers."
        )
    if len(counts) > max(counts.total() / 2, 3):
        note = f"{quoted(name)} is left out: with {len(counts):,} different texts, it is an id or free text."
        return LeftOut(note, is_id=index == 0 and len(counts) >= 0.9 * len(cells))
    return _categories(name, cells, counts, most)


def as_categories(name: str, cells: Sequence[str], most: int) -> Kept | LeftOut:
    return _categories(name, cells, _counted(cells), most)


def _categories(name: str, cells: Sequence[str], counts: Counter[str], most: int) -> Kept | LeftOut:
    if not counts:
        return LeftOut(f"{quoted(name)} is left out: it is empty.")
    categories = tuple(sorted((text for text, _ in counts.most_common(most)), key=natural_order))
    values = np.array(category_codes(Feature(name, categories=categories), cells))
    values[values == UNSEEN] = math.nan
    note = f"{quoted(name)} is read as categories: {listed(categories)}."
    if len(counts) > most:
        note += f" They are the commonest of {len(counts):,}; the others count as none of them."
    if alike := lookalikes(categories):
        note += f" {alike} are kept apart: if they mean the same, spell them alike."
    feature = Feature(name, categories=categories, nullable=bool(np.isnan(values).any()))
    return Kept(feature, values, len(cells) - counts.total(), note)
