"""A user's own table as a data set, with a note for everything that was done to it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, listed, quoted
from paceptron.learning.columns import (
    MAX_CATEGORIES,
    Kept,
    LeftOut,
    Note,
    as_categories,
    as_numbers,
    category_limit,
    read_column,
    routine,
    warning,
)
from paceptron.learning.labels import Labels, gives_away, read_labels
from paceptron.model.rows import Dataset
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Schema
from paceptron.readers.files import AS_FOUND, ReadOptions
from paceptron.readers.formats import Data, title_of
from paceptron.readers.stack import Stack, stacked
from paceptron.readers.tables.dates import are_dates
from paceptron.readers.tables.names import names_an_id, snake_case
from paceptron.readers.tables.numbers import advising_a_mark
from paceptron.readers.tables.whole import (
    WholeColumn,
    case_fields,
    names_a_subject,
    only_counts_rows,
    times,
)

_MISSING_RULE = (
    "A missing number takes the median of the training rows, and a missing category counts as none of the "
    "categories. No row is dropped for it, and these columns may be missing when you predict."
)
# The options whose columns are no features, each with the reason that a note gives.
_SET_ASIDE = {"ignore": ", as asked", "group": ": it names the groups", "time": ": it gives the time"}

Found = dict[int, Kept | LeftOut]


def load_table(
    data: "Data | Sequence[Data]",
    target: str,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    *,
    numeric: Sequence[str] = (),
    missing: Sequence[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    reading: ReadOptions = AS_FOUND,
) -> Dataset:
    """Read one or more tables whose labels are in `target`. A column is a name, or a position from 1.

    `missing` replaces the usual spellings of a missing value.
    """
    tables: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    named = {
        "target": [target],
        "ignore": ignore,
        "categorical": categorical,
        "numeric": numeric,
        "group": [] if group is None else [group],
        "time": [] if time is None else [time],
    }
    missing_texts = None if missing is None else tuple(text.strip() for text in missing)
    with stacked(tables, target, missing_texts, reading) as stack, advising_a_mark():
        try:
            roles = {option: {stack.find(name, option) for name in names} for option, names in named.items()}
            return _dataset(stack, roles, " and ".join(dict.fromkeys(map(title_of, tables))))
        except InvalidInput as error:
            if error.faults[0].row:
                error.args = (" ".join([error.args[0], *stack.row_ranges()]),)
            raise


def _dataset(stack: Stack, roles: dict[str, set[int]], title: str) -> Dataset:
    _check_roles(stack, roles)
    (label_at,) = roles["target"]
    stack.settle_marks(unheeded=roles["target"] | roles["ignore"] | roles["categorical"] | roles["group"])
    labels = read_labels(stack.column(label_at))
    found = _read_columns(stack, roles)
    kept = {index: column for index, column in found.items() if isinstance(column, Kept)}
    column_notes = [note for column in found.values() for note in column.notes]
    if not kept:
        reasons = [note.text for note in column_notes[:10]]
        raise InvalidInput(" ".join(["The table has no column to learn from, beside the target.", *reasons]))

    ids = [index for index, column in found.items() if isinstance(column, LeftOut) and column.is_id]
    schema = schema_of(stack, kept, label_at, ids, labels.classes)
    X = np.column_stack([column.values[labels.rows] for column in kept.values()])
    notes = [
        *map(warning, stack.warnings()),
        *map(routine, [*stack.row_ranges(), *renaming_notes(stack, list(kept), schema)]),
        *map(warning, labels.warnings),
        *column_notes,
        *_missing_notes(schema, list(kept.values())),
        *_leak_warnings(schema, X, labels),
    ]
    group = next(map(stack.column, roles["group"]), None)
    subjects = (
        index for index in found if index not in roles["group"] and names_a_subject(stack.name(index))
    )
    return Dataset(
        schema,
        X,
        labels.y,
        f"{len(X):,} rows of {title}, labelled by {quoted(stack.name(label_at))}.",
        notes=tuple(note.text for note in notes),
        warnings=tuple(note.text for note in notes if note.is_warning),
        target=stack.name(label_at),
        times=next((times(stack.column(index), labels.rows) for index in roles["time"]), None),
        time_column=next(map(stack.name, roles["time"]), None),
        file_of_row=stack.file_of_row[labels.rows],
        date_columns=tuple(stack.name(index) for index, column in found.items() if column.holds_dates),
        unseen={
            (place, feature): column.cut[row]
            for feature, column in enumerate(kept.values())
            for place, row in enumerate(labels.rows.tolist() if column.cut else ())
            if row in column.cut
        },
        **case_fields(labels.rows, _best_ids(stack, ids), group, map(stack.column, subjects)),
    )


def _check_roles(stack: Stack, roles: dict[str, set[int]]) -> None:
    for (one, these), (other, those) in combinations(roles.items(), 2):
        # A column may be set aside for two reasons at once, such as `ignore` and `group`.
        if (twice := these & those) and not {one, other} <= _SET_ASIDE.keys():
            raise InvalidInput(
                f"{quoted(stack.name(min(twice)))} is given two roles.",
                advice=f"Name it in only one of {{{one}}} and {{{other}}}.",
            )
    for index in roles["target"] | roles["group"] | roles["time"]:
        stack.require(index)


def _read_columns(stack: Stack, roles: dict[str, set[int]]) -> Found:
    aside = {index: option for option in _SET_ASIDE for index in roles[option]}
    others = [index for index in range(len(stack.names)) if index not in aside.keys() | roles["target"]]

    def read(index: int, most_categories: int) -> Kept | LeftOut:
        if index in roles["categorical"]:
            return as_categories(stack.column(index), most_categories)
        if index in roles["numeric"]:
            return as_numbers(stack.column(index))
        return read_column(stack.column(index), index, most_categories)

    found: Found = {index: read(index, MAX_CATEGORIES) for index in others}
    sizes = {
        index: len(column.feature.categories) for index, column in found.items() if isinstance(column, Kept)
    }
    most = category_limit(list(sizes.values()))
    for index, size in sizes.items():
        stack.require(index, advice="Or name it in {ignore}.")
        if size > most:
            found[index] = read(index, most)
    for index, option in sorted(aside.items()):
        column = stack.column(index)
        found[index] = LeftOut(
            [routine(f"{quoted(column.name)} is left out{_SET_ASIDE[option]}.")],
            is_id=option != "time" and names_an_id(column.name),
            holds_dates=option == "ignore" and are_dates(column.counts),
        )
    return found


def _best_ids(stack: Stack, candidates: Sequence[int]) -> WholeColumn | None:
    """Of the columns of ids, the one that tells most rows apart."""
    columns = [stack.column(index) for index in candidates if stack.is_whole(index)]
    real = [column for column in columns if column.counts and not only_counts_rows(column)]
    return max(real, key=lambda column: len(column.counts), default=None)


def _missing_notes(schema: Schema, kept: Sequence[Kept]) -> list[Note]:
    named = list(zip(schema.names, kept, strict=True))
    notes = []
    if counts := [f"{name} ({column.n_missing:,})" for name, column in named if column.n_missing]:
        notes.append(routine(f"Cells are missing in {', '.join(counts)}. {_MISSING_RULE}"))
    if spellings := sorted({text for column in kept for text in column.missing_spellings}):
        # Among categories, NA may be North America.
        guessed = [
            c for c in kept if c.missing_spellings and c.feature.categories and c.feature.missing is None
        ]
        text = (
            f"These texts are taken for missing values: {listed(spellings)}, in "
            f"{listed([name for name, column in named if column.missing_spellings])}. "
            "If one is a value, name the texts for a missing value with `missing`."
        )
        notes.append(Note(text, is_warning=bool(guessed)))
    return notes


def _leak_warnings(schema: Schema, X: Floats, labels: Labels) -> list[Note]:
    return [
        warning(
            f"{name} gives the label away: it alone predicts nearly every row. It was kept. If it is not "
            "known before the label is, the scores mean nothing: remove it and train again."
        )
        for name, values in zip(schema.names, X.T, strict=True)
        if gives_away(values, labels.y)
    ]


def schema_of(
    stack: Stack, kept: dict[int, Kept], label_at: int, ids: Sequence[int], classes: tuple[str, ...]
) -> Schema:
    """The schema of the columns that are kept. Each column is given by its place in `stack`."""
    originals = stack.names
    names = _unique_names(originals, list(kept))
    features = tuple(
        replace(column.feature, name=names[index], aliases=tuple({originals[index]} - {names[index]}))
        for index, column in kept.items()
    )
    known = dict.fromkeys(ids[:1], ID_COLUMN) | {label_at: LABEL_COLUMN} | names
    roles = tuple(known.get(index, OTHER_COLUMN) for index in range(len(originals)))
    seen = {
        names[index]: [float(np.nanmin(column.values)), float(np.nanmax(column.values))]
        for index, column in kept.items()
        if not column.feature.categories
    }
    used = {originals[index] for index in kept}
    spare = {name: role for name, role in zip(originals, roles, strict=True) if name not in used}
    return Schema(
        features, classes, layouts=(roles[: stack.first.width],), seen_ranges=seen, spare_columns=spare
    )


def _unique_names(originals: Sequence[str], indices: Sequence[int]) -> dict[int, str]:
    """A snake_case name for each of these columns, never one that another column has in the file."""
    names: dict[int, str] = {}
    taken = set(originals)
    first_place = {name: index for index, name in reversed(list(enumerate(originals)))}
    for index in indices:
        name = stem = snake_case(originals[index]) or f"column_{index + 1}"
        if first_place.get(name) != index:
            suffixes = count(2)
            while name in taken:
                name = f"{stem}_{next(suffixes)}"
        taken.add(name)
        names[index] = name
    return names


def renaming_notes(stack: Stack, kept: Sequence[int], schema: Schema) -> list[str]:
    notes = [
        f"Column {index + 1} ({quoted(stack.names[index])}) is called {name}, to tell it from another."
        for index, name in zip(kept, schema.names, strict=True)
        if snake_case(stack.names[index]) not in ("", name)
    ]
    if stack.first.header is None:
        notes.insert(0, "The file has no header, so each column is named for its position, as in column_1.")
    return notes
