"""Which column of a table holds which feature of a model. Names match by `Schema.find`, never by likeness."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import dropwhile

from paceptron.errors import Fault, InvalidInput
from paceptron.model.cells import is_number
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, Schema
from paceptron.tables.header import column, placeholders, spelled
from paceptron.tables.names import listed, names_an_id, names_an_index, snake_case
from paceptron.tables.positions import Layout, find_layout
from paceptron.tables.table import Table


@dataclass(frozen=True)
class Columns:
    features: list[int]  # the table's column for each feature
    id: int | None


def names_most_features(schema: Schema, row: list[str]) -> bool:
    """Whether a row is this model's header."""
    if len(row) > 1 and _own_layout(schema, row):
        return True
    return 2 * len({_find(schema, cell) for cell in set(row)} - {None}) > len(schema.features)


def match(table: Table, schema: Schema) -> Columns:
    header = table.header
    unnamed = placeholders(header) if header else list(range(table.width))
    if header and len(unnamed) < table.width and (layout := _own_layout(schema, spelled(header))):
        return _from_layout(schema, layout, list(range(table.width)), header)
    found = defaultdict(list)
    for index, name in enumerate(header or ()):
        if (feature := _find(schema, name)) is not None:
            found[feature].append(index)
    if not header or (unnamed and not found):
        # A table need not start in a sheet's first column.
        spare = 0 if schema.nullable_columns else len(unnamed) - len(schema.features)
        unnamed = list(
            dropwhile(lambda index: index < spare and not any(column(table.sample, index)), unnamed)
        )
        layout = find_layout(schema, [column(table.sample, index) for index in unnamed])
        return _from_layout(schema, layout, unnamed, header)
    _refuse_repeats(schema, header, found)
    _refuse_gaps(schema, header, found)
    features = [found[feature][0] for feature in range(len(schema.features))]
    return Columns(features, _id_column(header, features))


def _find(schema: Schema, name: str) -> int | None:
    feature = schema.find(name)
    if feature is not None and is_number(name):
        # Without their punctuation, 1.5 and -15 would both spell 15.
        return feature if name in (schema.names[feature], *schema.features[feature].aliases) else None
    return feature


def _own_layout(schema: Schema, header: list[str]) -> Layout | None:
    """The layout of the file that the model was trained on, if this is its header, repeated names and all."""
    spellings = {feature.name: (feature.name, *feature.aliases) for feature in schema.features}
    for layout in schema.layouts:
        if len(layout) == len(header) and all(
            name in spellings[role] if role in spellings else name not in spellings
            for role, name in zip(layout, header, strict=True)
        ):
            return layout
    return None


def _from_layout(schema: Schema, layout: Layout, indices: list[int], header: list[str] | None) -> Columns:
    where = dict(zip(layout, indices, strict=True))
    features = [where[name] for name in schema.names]
    named_id = _id_column(header, [*features, where.get(LABEL_COLUMN, -1)]) if header else None
    return Columns(features, where.get(ID_COLUMN) if named_id is None else named_id)


def _id_column(header: list[str], used: list[int]) -> int | None:
    """A column called `id`, or else one like `patient_id`, or else the index that pandas or R put first."""
    taken = set(used)
    spare = [index for index in range(len(header)) if index not in taken]
    ids = [index for index in spare if names_an_id(header[index])]
    ids.sort(key=lambda index: snake_case(header[index]) != "id")
    return next(iter(ids), 0 if 0 in spare and names_an_index(header[0]) else None)


def _refuse_repeats(schema: Schema, header: list[str], found: dict[int, list[int]]) -> None:
    faults = [
        Fault(
            None,
            schema.names[feature],
            f"expected one column for it, got columns {' and '.join(str(index + 1) for index in indices[:5])} "
            f"({listed([header[index] for index in indices], 5)})",
        )
        for feature, indices in found.items()
        if len(indices) > 1
    ]
    if faults:
        raise InvalidInput.of(faults)


def _refuse_gaps(schema: Schema, header: list[str], found: dict[int, list[int]]) -> None:
    missing = [name for feature, name in enumerate(schema.names) if feature not in found]
    if not missing:
        return
    # A feature with one other spelling had that in the file that it was trained on.
    spellings = {f.name: f.aliases[0] if len(f.aliases) == 1 else f.name for f in schema.features}
    lacking = listed([spellings[name] for name in missing])
    unknown = [name for name in header if name and _find(schema, name) is None]
    others = f" Its columns that the model does not know are {listed(unknown)}." if unknown else ""
    advice = (
        "Add or rename the columns."
        if found
        else "It may be another data set. If not, rename the columns, or delete the header to match by position."
    )
    raise InvalidInput(
        f"The table lacks {len(missing)} of the model's {len(schema.names)} features: {lacking}."
        f"{others} {advice}",
        (Fault(None, name, "expected a column with this name, got none") for name in missing),
    )
