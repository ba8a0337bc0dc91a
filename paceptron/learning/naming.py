"""The schema for a user's table: a name for each feature, and what its other columns are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from paceptron.errors import quoted
from paceptron.learning.features import Kept
from paceptron.learning.stack import Stack
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Schema
from paceptron.tables.names import snake_case


def schema_of(
    stack: Stack, kept: dict[int, Kept], label_at: int, ids: Sequence[int], classes: tuple[str, ...]
) -> Schema:
    """Columns are given by their places in `stack`."""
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
