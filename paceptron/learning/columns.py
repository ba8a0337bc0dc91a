"""Guesses what one column of a user's table is: a number, a category, or nothing to learn from."""

import re
from collections import Counter
from dataclasses import replace
from operator import itemgetter

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import quoted
from paceptron.learning.features import (
    Kept,
    LeftOut,
    as_categories,
    as_numbers,
    checked_numbers,
    left_out,
    unit_counts,
)
from paceptron.learning.identifiers import are_whole, doubt, may_be_dates, numbers_rows
from paceptron.learning.notes import Note, routine, warning
from paceptron.model.cells import MISSING_NUMBER, is_number, split_unit
from paceptron.model.feature import Feature
from paceptron.tables.cases import is_index
from paceptron.tables.dates import are_dates
from paceptron.tables.names import listed, names_an_id
from paceptron.tables.whole import WholeColumn

# Each category is an input to the perceptron, so a table's text columns share a budget of them.
MIN_CATEGORIES, MAX_CATEGORIES, MAX_CATEGORIES_IN_ALL = 10, 100, 600

_FEW_VALUES, _MIN_REPEATS, _MOST_BANDS = 10, 5, 30
_PADDED = re.compile(r"0\d+", re.ASCII).fullmatch
_YEAR_MONTH_DAY = 1900_01_01, 2099_12_31


def category_limit(sizes: list[int]) -> int:
    """The most categories that a column may keep, given each column's count. Small columns leave their share.

    >>> category_limit([2] * 29 + [50]), category_limit([2] * 50 + [100] * 10)
    (100, 50)
    """
    limits = range(MAX_CATEGORIES, MIN_CATEGORIES, -1)
    return next(
        (most for most in limits if np.minimum(sizes, most).sum() <= MAX_CATEGORIES_IN_ALL), MIN_CATEGORIES
    )


def read_column(column: WholeColumn, index: int, most_categories: int) -> Kept | LeftOut:
    """What a column is when the user does not say. `index` is its place in the table."""
    feature = Feature(column.name, missing=column.missing)
    values, wrong = column.numbers(feature)
    numbers = values[~np.isnan(values)]
    if column.title and names_an_id(column.title) and are_whole(numbers) and len(column.counts) != 2:
        # Leaving out an id that tells the rows apart is no guess.
        note = routine if len(column.counts) == len(column) else warning
        return LeftOut([note(f"{quoted(column.name)} is left out: its name says that it is an id.")], True)
    if wrong and (unit := _one_unit(column, feature)):
        return as_numbers(column, unit)
    if wrong and not _meant_as_numbers(column, feature, wrong):
        return _text(column, index, most_categories)
    if wrong or not len(numbers):
        return checked_numbers(column, feature, values, wrong)

    if numbers_rows(column.title, index, values):
        why = "it numbers the rows, as an id or an index does. To keep it, name it in `numeric`."
        return LeftOut(
            [Note(f"{quoted(column.name)} is left out: {why}", is_warning=not is_index(column))], is_id=True
        )
    if (
        _YEAR_MONTH_DAY[0] <= numbers.min()
        and numbers.max() <= _YEAR_MONTH_DAY[1]
        and are_dates(column.counts)
    ):
        return _text(column, index, most_categories)
    like_codes = _written_as_codes(column, numbers)
    if like_codes and _may_be_categories(column, most_categories):
        found = as_categories(column, most_categories)
        found.notes.append(
            warning(
                f"{quoted(column.name)} is read as codes, since its numbers {like_codes}. "
                "If they are quantities, name it in `numeric`."
            )
        )
        return found
    found = checked_numbers(column, feature, values, wrong)
    if isinstance(found, Kept) and (other := "codes" if like_codes else doubt(column.title, index, numbers)):
        found.notes.append(
            warning(
                f"{quoted(column.name)} is read as a quantity, but may hold {other}. "
                "If so, name it in `categorical` or `ignore`."
            )
        )
        return replace(found, holds_dates=may_be_dates(column.title, numbers))
    return found


def _written_as_codes(column: WholeColumn, numbers: Floats) -> str | None:
    """Why a column's numbers look like codes, if they do."""
    # A stray `?` is the usual reason for a column of numbers to have the type of text.
    if column.is_typed_text and MISSING_NUMBER.isdisjoint(cell.strip() for cell in column.cells if cell):
        return "are stored as text"
    if are_whole(numbers) and any(map(_PADDED, column.counts)):
        return "are padded with zeros"
    return None


def _may_be_categories(column: WholeColumn, most: int) -> bool:
    """Some programs pad their quantities too, but those take more values than codes do, or more widths."""
    counts = column.counts
    if 2 * len(counts) > counts.total():
        return False
    return column.is_typed_text or (len(counts) <= most and len(set(map(len, counts))) == 1)


def _one_unit(column: WholeColumn, feature: Feature) -> str:
    units = unit_counts(column, feature)
    return next(iter(units)) if len(units) == 1 else ""


def _meant_as_numbers(column: WholeColumn, feature: Feature, wrong: dict[str, str]) -> bool:
    """Whether a column's texts are strays among its numbers, and not categories like `2`, `3` and `4+`."""
    counts = Counter(cell for cell in column.cells if cell.strip() not in feature.gaps)
    texts = {cell: counts[cell] for cell in wrong if not is_number(cell.strip())}
    if not texts:
        return True
    share, distinct_numbers = sum(texts.values()) / counts.total(), len(counts) - len(texts)
    if distinct_numbers <= _FEW_VALUES:
        return share < 0.2 and min(texts.values()) < _MIN_REPEATS
    in_a_ledger = all(is_number(text.strip(" ()-")) for text in texts)  # which writes (4.50) or 4.50-
    return share < 0.2 or len(texts) <= _FEW_VALUES or in_a_ledger


def _text(column: WholeColumn, index: int, most: int) -> Kept | LeftOut:
    counts = column.counts
    if are_dates(counts):
        return left_out(column, "it holds dates, and later rows will have other ones.", holds_dates=True)
    if len(counts) == 1 and counts.total() == len(column):
        return left_out(column, f"it is constant, with no value but {listed(list(counts))}.")
    units = {text: split_unit(text)[1] for text in counts}
    unit, count = max(Counter(units.values()).items(), key=itemgetter(1), default=("", 0))
    amounts = ""
    if unit and len(counts) > _FEW_VALUES and 3 * count > len(counts):
        amounts = (
            f"it holds amounts in {unit}, but also {listed([text for text in units if units[text] != unit], 3)}. "
            "To read it as numbers, write all in one unit, and name any text for no value in `missing`."
        )
    if len(counts) > max(counts.total() / 2, 3) or (amounts and len(counts) > _MOST_BANDS):
        why = amounts or f"with {len(counts):,} different texts, it is an id or free text."
        return left_out(column, why, is_id=not amounts and index == 0 and len(counts) >= 0.9 * len(column))
    found = as_categories(column, most)
    if amounts:
        found.notes.append(warning(f"{quoted(column.name)} is read as categories: {amounts}"))
    return found
