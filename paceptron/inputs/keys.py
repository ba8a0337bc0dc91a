"""Which feature each key of a row stands for. The work follows the keys, not the model's width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from paceptron.arrays import Indices
from paceptron.errors import MAX_FAULTS, quoted
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, Feature, Schema, folded


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the features and the id lie among a row's values."""

    features: Sequence[Feature]
    columns: Indices | slice  # each of those features' column in the matrix
    places: list[int] | None = None  # and its place among the values, unless all values are features
    id_place: int | None = None
    faults: Sequence[tuple[str, str]] = ()  # (field, message)


def in_order(schema: Schema) -> Layout:
    return Layout(schema.features, slice(None))


def _only_numbered(keys: Sequence[str], schema: Schema) -> bool:
    """Whether the keys are 0, 1, 2 and so on, as pandas calls the columns that have no name."""
    return len(keys) == len(schema.features) and all(
        key == str(place) and schema.find(key) is None for place, key in enumerate(keys)
    )


def by_keys(keys: Sequence[str], schema: Schema) -> Layout:
    if _only_numbered(keys, schema):
        return in_order(schema)
    places: dict[int, int] = {}  # by column
    faults: list[tuple[str, str]] = []
    id_place, spare = None, schema.spare_columns
    for place, key in enumerate(keys):
        column = None if key in spare else schema.find(key)
        if column in places:
            earlier = quoted(keys[places[column]])
            faults.append((schema.names[column], f"expected once, got both {earlier} and {quoted(key)}"))
        elif column is not None:
            places[column] = place
        elif id_place is None and folded(key) == "id" and spare.get(key) != LABEL_COLUMN:
            id_place = place
        elif key not in spare:
            faults.append((key[:60], "expected a feature that /model-info lists, got this name"))
        if len(faults) == MAX_FAULTS:
            return Layout((), slice(0), faults=faults)
    if id_place is None and spare:
        id_place = next((place for place, key in enumerate(keys) if spare.get(key) == ID_COLUMN), None)

    features = [schema.features[column] for column in places]
    required = len(schema.features) - len(schema.nullable_columns)
    if sum(not feature.nullable for feature in features) < required:
        absent = (
            (feature.name, f"expected {feature.rule}, but the row has no such key")
            for column, feature in enumerate(schema.features)
            if column not in places and not feature.nullable
        )
        faults = [*faults[: MAX_FAULTS // 2], *islice(absent, MAX_FAULTS)]
    return Layout(
        features,
        np.array(list(places), np.intp),
        list(places.values()) if len(places) < len(keys) else None,
        id_place,
        faults,
    )
