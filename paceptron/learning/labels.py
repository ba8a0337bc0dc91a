"""The classes in a user's target column, and what is odd about them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, listed, quoted, row_numbers
from paceptron.model.cells import folded, is_number
from paceptron.readers.tables.numbers import is_whole, plain_value
from paceptron.readers.tables.whole import WholeColumn

MAX_CLASSES = 100
RARE_ROWS, RARE_SHARE = 20, 0.01

_MAX_FRACTIONAL_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Labels:
    classes: tuple[str, ...]
    rows: Indices  # the rows that have a label
    y: Indices  # for those rows
    warnings: list[str]


def natural_order(text: str) -> tuple[float, list[str], str]:
    """A key that puts -1 before 2 before 10, and `stage 2` before `stage 10`."""
    number = plain_value(text)
    words = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())]
    return (np.inf if number is None else number, words, text)


def lookalikes(texts: Sequence[str]) -> str:
    """Those texts that differ only in case, spacing, a full stop or a number's notation, for a message."""
    groups: dict[float | str, list[str]] = defaultdict(list)
    for text in texts:
        number = plain_value(text)
        signs = re.sub(r"[\w\s.]", "", text)  # which tell A+ from A-
        groups[folded(text) + signs if number is None else number].append(text)
    return "; ".join(
        [" and ".join(map(quoted, group[:4])) for group in groups.values() if len(group) > 1][:5]
    )


def read_labels(column: WholeColumn) -> Labels:
    name, classes = column.name, tuple(sorted(column.counts, key=natural_order))
    place = {label: index for index, label in enumerate(classes)}
    codes = np.array([place.get(text, -1) for text in column.texts], dtype=np.intp)
    rows = np.flatnonzero(codes >= 0)
    _check_classes(name, classes, len(rows))
    _refuse_a_summary(name, classes, codes[rows], int(rows[-1]) + 1)

    notes = []
    if unlabelled := np.flatnonzero(codes < 0).tolist():
        marks = listed(sorted({column.cells[row].strip() for row in unlabelled}))
        note = (
            f"{len(unlabelled):,} of {len(column):,} rows have no label ({marks}) and are left out: "
            f"{row_numbers([row + 1 for row in unlabelled])}."
        )
        if column.missing is None and column.missing_spellings(codes < 0):
            note += " If such a text is a class, name the texts for a missing value with `missing`."
        notes.append(note)
    if alike := lookalikes(classes):
        notes.append(
            f"The labels {alike} are kept as separate classes. If they mean the same, spell them alike."
        )
    if len(classes) > _MAX_FRACTIONAL_CLASSES and all(map(is_number, classes)):
        notes.append(
            f"{quoted(name)} looks like a measurement. Each of its {len(classes)} values is a class of its own, "
            "and a near miss counts as wrong: a few ranges may serve better."
        )
    counts = np.bincount(codes[rows]).tolist()
    enough = max(RARE_ROWS, RARE_SHARE * len(rows) * min(1, 10 / len(classes)))
    if rare := [
        f"{quoted(label)} ({count})" for label, count in zip(classes, counts, strict=True) if count < enough
    ]:
        notes.append(
            f"Rare classes, with their rows: {', '.join(rare)}. They are kept, but the model learns little "
            "of them and can promise little."
        )
    return Labels(classes, rows, codes[rows], notes)


def _check_classes(name: str, classes: tuple[str, ...], n_rows: int) -> None:
    if len(classes) < 2:
        came = f"only {listed(classes)}" if classes else "no label at all"
        raise InvalidInput(
            f"Expected two or more classes in {quoted(name)}, got {came}.", advice="Check {target}."
        )
    numeric = all(map(is_number, classes))
    fractional = numeric and not all(map(is_whole, classes))
    most = _MAX_FRACTIONAL_CLASSES if fractional else MAX_CLASSES
    if len(classes) > min(most, max(10, n_rows / 2)):
        kind = "a continuous measurement" if numeric else "an id or free text"
        raise InvalidInput(
            f"Expected up to {most} classes with several rows each in {quoted(name)}, got {len(classes):,} "
            f"different values in {n_rows:,} rows ({listed(classes, 3)}). That looks like {kind}.",
            advice="Check {target}, or group the values into a few classes.",
        )


def _refuse_a_summary(name: str, classes: tuple[str, ...], y: Indices, last_row: int) -> None:
    """Raise `InvalidInput` if the last row's label is the sum or mean of those above, as in a row of totals."""
    values = np.array(list(map(plain_value, classes)), float)[y]
    last, above = values[-1], values[:-1]
    if len(above) >= 10 and np.isfinite(values).all() and last not in above:
        is_mean = last % 1 and not (above % 1).any() and abs(last - above.mean()) < 0.06
        if is_mean or last == above.sum() > 2 * above.max():
            came = f"{quoted(classes[y[-1]])}, the {'mean' if is_mean else 'sum'} of the rows above"
            raise InvalidInput.of([Fault(last_row, name, f"expected a case's label, got {came}")])


def gives_away(values: Floats, y: Indices) -> bool:
    """Whether one column alone gets right at least 98% of the rows that always guessing one class gets wrong."""
    known = ~np.isnan(values)
    counts = np.bincount(y)
    allowed = 0.02 * (len(y) - counts.max())
    distinct, group = np.unique(values, return_inverse=True)  # all missing values make one group
    if len(distinct) <= max(len(counts), len(y) / 10):
        table = np.bincount(group * len(counts) + y, minlength=len(distinct) * len(counts))
        return bool(len(y) - table.reshape(len(distinct), -1).max(axis=1).sum() <= allowed)
    # With a value for nearly every row, any column would pass that test. So count changes of class in order.
    ties = np.random.default_rng(0).random(len(y))
    changes = np.count_nonzero(np.diff(y[np.lexsort((ties, np.where(known, values, np.inf)))]))
    return bool(changes - (len(counts) - 1) <= 2 * allowed)
