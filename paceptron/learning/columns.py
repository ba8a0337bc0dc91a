"""What one column of a user's table is: a number, a category, or nothing to learn from, such as an id."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Fault, InvalidInput, listed, quoted
from paceptron.learning.labels import lookalikes, natural_order
from paceptron.model.cells import MISSING_NUMBER, is_number, split_unit
from paceptron.model.schema import MAX_MAGNITUDE, UNSEEN, Feature
from paceptron.readers.tables.dates import are_dates
from paceptron.readers.tables.names import names_an_id, names_an_index, snake_case
from paceptron.readers.tables.whole import WholeColumn, is_index

# Each category is an input to the perceptron, so a table's text columns share a budget of them.
MIN_CATEGORIES, MAX_CATEGORIES, MAX_CATEGORIES_IN_ALL = 10, 100, 600

_FEW_VALUES, _MIN_REPEATS, _MOST_BANDS = 10, 5, 30
_PADDED = re.compile(r"0\d+", re.ASCII).fullmatch
_YEAR_MONTH_DAY = 1900_01_01, 2099_12_31


class Note(NamedTuple):
    text: str
    is_warning: bool


def routine(text: str) -> Note:
    return Note(text, is_warning=False)


def warning(text: str) -> Note:
    """A note that the user must see: of a guess that may be wrong, or of something left out unasked."""
    return Note(text, is_warning=True)


@dataclass(frozen=True, eq=False)
class Kept:
    feature: Feature
    values: Floats
    n_missing: int
    missing_spellings: set[str]
    notes: list[Note] = field(default_factory=list)
    holds_dates: bool = False
    cut: dict[int, str] = field(default_factory=dict)  # by row, the categories that were too rare to keep


@dataclass(frozen=True)
class LeftOut:
    notes: list[Note]
    is_id: bool = False
    holds_dates: bool = False


def left_out(column: WholeColumn, why: str, is_id: bool = False, holds_dates: bool = False) -> LeftOut:
    return LeftOut([warning(f"{quoted(column.name)} is left out: {why}")], is_id, holds_dates)


def unit_counts(column: WholeColumn, feature: Feature) -> Counter[str]:
    """How many different texts have each unit, or none. A bare zero fits any."""
    texts = column.counts.keys() - feature.missing_texts - {"0"}
    return Counter(split_unit(text)[1] for text in texts)


def as_numbers(column: WholeColumn, unit: str | None = None) -> Kept | LeftOut:
    """The column as numbers, which may carry `unit` or, if that is None, the column's commonest unit."""
    feature = Feature(column.name, missing=column.missing, binary=unit is None)
    if unit is None:
        unit = next((unit for unit, _ in unit_counts(column, feature).most_common() if unit), "")
    if unit:
        feature = replace(feature, unit=unit, decimal=column.parts[0].notation.mark or ".")
    return checked_numbers(column, feature, *column.numbers(feature))


def checked_numbers(
    column: WholeColumn, feature: Feature, values: Floats, wrong: dict[str, str]
) -> Kept | LeftOut:
    """The column as a feature, or left out if it is empty or constant. A cell that is no number is an error."""
    huge = (column.cells[row] for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE).tolist())
    if faults := wrong | {cell: quoted(cell) for cell in huge}:
        expected = "expected a number like the rest of the column, or an empty cell"
        raise InvalidInput.of(
            (
                Fault(row, column.name, f"{expected}, got {faults[cell]}")
                for row, cell in enumerate(column.cells, 1)
                if cell in faults
            ),
            advice="Or name the column in {ignore} or {categorical}, or the text in {missing}.",
        )
    is_missing = np.isnan(values)
    numbers, n_missing = values[~is_missing], int(is_missing.sum())
    if not len(numbers):
        return left_out(column, "it is empty.")
    if numbers.min() == numbers.max():
        advice = " If an empty cell there means no, write 0 in it and train again." if n_missing else ""
        return left_out(column, f"it is constant, with no value but {numbers[0]:g}.{advice}")
    feature = replace(feature, nullable=bool(n_missing), binary=bool(np.isin(numbers, (0, 1)).all()))
    notes = [routine(f"{quoted(column.name)} is read as numbers, in {feature.unit}.")] if feature.unit else []
    return Kept(
        feature, values, n_missing, column.missing_spellings(is_missing) if n_missing else set(), notes
    )


def as_categories(column: WholeColumn, most: int) -> Kept | LeftOut:
    counts, name = column.counts, quoted(column.name)
    if not counts:
        return left_out(column, "it is empty.")
    categories = tuple(sorted((text for text, _ in counts.most_common(most)), key=natural_order))
    feature = Feature(column.name, categories=categories, any_spelling=True, missing=column.missing)
    # A category that is too rare to keep is coded as the service will code it, or traffic would seem to drift.
    codes = {text: feature.code(text) for text in counts}
    values = np.array([codes.get(text, math.nan) for text in column.texts])
    note = f"{name} is read as categories: {listed(categories)}."
    if len(counts) > most:
        note += f" They are the commonest of {len(counts):,}; the others count as none of them."
    notes = [Note(note, is_warning=len(counts) > most)]
    if alike := lookalikes(categories):
        notes.append(warning(f"In {name}, {alike} are kept apart: if they mean the same, spell them alike."))
    feature = replace(feature, nullable=len(counts) > most or bool(np.isnan(values).any()))
    missing_spellings = column.missing_spellings(not text for text in column.texts)
    cut = {row: column.texts[row] for row in np.flatnonzero(values == UNSEEN).tolist()}
    return Kept(feature, values, len(column) - counts.total(), missing_spellings, notes, cut=cut)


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
    """Whether numbers that are written like codes also repeat like codes.

    Some programs pad their quantities too, but those take more values than codes do, or more widths.
    """
    counts = column.counts
    if 2 * len(counts) > counts.total():
        return False
    return column.is_typed_text or (len(counts) <= most and len(set(map(len, counts))) == 1)


def _one_unit(column: WholeColumn, feature: Feature) -> str:
    units = unit_counts(column, feature)
    return next(iter(units)) if len(units) == 1 else ""


def _meant_as_numbers(column: WholeColumn, feature: Feature, wrong: dict[str, str]) -> bool:
    """Whether a column's texts are strays among its numbers, and not categories like `2`, `3` and `4+`."""
    counts = Counter(cell for cell in column.cells if cell.strip() not in feature.missing_texts)
    texts = {cell: counts[cell] for cell in wrong if not is_number(cell.strip())}
    if not texts:
        return True
    share, distinct_numbers = sum(texts.values()) / counts.total(), len(counts) - len(texts)
    if distinct_numbers <= _FEW_VALUES:
        return share < 0.2 and min(texts.values()) < _MIN_REPEATS
    in_a_ledger = all(is_number(text.strip(" ()-")) for text in texts)  # which writes (4.50) or 4.50-
    return share < 0.2 or len(texts) <= _FEW_VALUES or in_a_ledger


def _text(column: WholeColumn, index: int, most: int) -> Kept | LeftOut:
    """A column of text as categories, or left out if it holds dates, ids, free text or one constant."""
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


# What follows tells ids, codes and dates from quantities, by their names and their values.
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
    """Whether the values mostly rise, as numbers or as text, since a file may be sorted either way."""
    return any(np.mean(order[1:] >= order[:-1]) >= 0.8 for order in (values, values.astype(str)))
