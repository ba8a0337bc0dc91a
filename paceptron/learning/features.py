"""A column of a user's table as a feature, once it is known to hold numbers or categories."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.learning.labels import lookalikes, natural_order
from paceptron.learning.notes import Note, routine, warning
from paceptron.model.cells import split_unit
from paceptron.model.feature import MAX_MAGNITUDE, Feature
from paceptron.tables.names import listed
from paceptron.tables.whole import WholeColumn


@dataclass(frozen=True, eq=False)
class Kept:
    feature: Feature
    values: Floats
    gaps: int
    gap_spellings: set[str]
    notes: list[Note] = field(default_factory=list)
    holds_dates: bool = False


@dataclass(frozen=True)
class LeftOut:
    notes: list[Note]
    is_id: bool = False
    holds_dates: bool = False


def left_out(column: WholeColumn, why: str, is_id: bool = False, holds_dates: bool = False) -> LeftOut:
    return LeftOut([warning(f"{quoted(column.name)} is left out: {why}")], is_id, holds_dates)


def unit_counts(column: WholeColumn, feature: Feature) -> Counter[str]:
    """How many different texts have each unit, or none. A bare zero fits any."""
    texts = column.counts.keys() - feature.gaps - {"0"}
    return Counter(split_unit(text)[1] for text in texts)


def as_numbers(column: WholeColumn, unit: str | None = None) -> Kept | LeftOut:
    """With no `unit` given, the column's numbers may carry its commonest one."""
    feature = Feature(column.name, missing=column.missing, binary=unit is None)
    if unit is None:
        unit = next((unit for unit, _ in unit_counts(column, feature).most_common() if unit), "")
    if unit:
        feature = replace(feature, unit=unit, decimal=column.parts[0].notation.mark or ".")
    return checked_numbers(column, feature, *column.numbers(feature))


def checked_numbers(
    column: WholeColumn, feature: Feature, values: Floats, wrong: dict[str, str]
) -> Kept | LeftOut:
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
    is_gap = np.isnan(values)
    numbers, gaps = values[~is_gap], int(is_gap.sum())
    if not len(numbers):
        return left_out(column, "it is empty.")
    if numbers.min() == numbers.max():
        advice = " If an empty cell there means no, write 0 in it and train again." if gaps else ""
        return left_out(column, f"it is constant, with no value but {numbers[0]:g}.{advice}")
    feature = replace(feature, nullable=bool(gaps), binary=bool(np.isin(numbers, (0, 1)).all()))
    notes = [routine(f"{quoted(column.name)} is read as numbers, in {feature.unit}.")] if feature.unit else []
    return Kept(feature, values, gaps, column.gap_spellings(is_gap) if gaps else set(), notes)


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
    gap_spellings = column.gap_spellings(not text for text in column.texts)
    return Kept(feature, values, len(column) - counts.total(), gap_spellings, notes)
