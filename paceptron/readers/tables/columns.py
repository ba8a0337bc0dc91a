"""Which column of a table holds which feature of a model.

Names match by `Schema.positions`, never by likeness. With no names, a layout is taken only if no other is as likely.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from paceptron.errors import Fault, InvalidInput, counted, listed
from paceptron.model.cells import MISSING_NUMBER, is_number
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Schema
from paceptron.readers.tables.header import column, counts_up, placeholders, spelled
from paceptron.readers.tables.names import names_an_id, names_an_index, snake_case
from paceptron.readers.tables.numbers import is_text, is_whole, plain_value
from paceptron.readers.tables.table import Table

Layout = tuple[str, ...]
SampleColumns = Sequence[Sequence[str]]  # the first cells of each column

_ROLES = {ID_COLUMN: "an id", LABEL_COLUMN: "the label", OTHER_COLUMN: "an unused column"}


@dataclass(frozen=True)
class ColumnPlaces:
    features: list[int]  # the table's column for each feature
    id: int | None


def names_most_features(schema: Schema, row: list[str]) -> bool:
    """Whether a row is this model's header."""
    if len(row) > 1 and _own_layout(schema, row):
        return True
    return 2 * len(schema.positions(set(row))) > len(schema.features)


def match(table: Table, schema: Schema) -> ColumnPlaces:
    header = table.header
    unnamed = placeholders(header) if header else list(range(table.width))
    if header and len(unnamed) < table.width and (layout := _own_layout(schema, spelled(header))):
        return _from_layout(schema, layout, list(range(table.width)), header)
    found = schema.positions(header or ())
    if not header or (unnamed and not found):
        # A table need not start in a sheet's first column.
        spare = 0 if schema.nullable_columns else len(unnamed) - len(schema.features)
        unnamed = list(
            dropwhile(lambda index: index < spare and not any(column(table.sample, index)), unnamed)
        )
        layout = find_layout(schema, [column(table.sample, index) for index in unnamed])
        return _from_layout(schema, layout, unnamed, header)
    _refuse_repeats(schema, header, found)
    _refuse_absent(schema, header, found)
    features = [found[feature][0] for feature in range(len(schema.features))]
    return ColumnPlaces(features, id_column(header, features))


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


def _from_layout(
    schema: Schema, layout: Layout, indices: list[int], header: list[str] | None
) -> ColumnPlaces:
    where = dict(zip(layout, indices, strict=True))
    features = [where[name] for name in schema.names]
    # A label may be called `species_id`, but rows to predict may also have their ids where the label was.
    labels = [at for at, name in enumerate(header or ()) if schema.spare_columns.get(name) == LABEL_COLUMN]
    named_id = id_column(header, [*features, *labels]) if header else None
    return ColumnPlaces(features, where.get(ID_COLUMN) if named_id is None else named_id)


def id_column(header: list[str], used: list[int]) -> int | None:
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


def _refuse_absent(schema: Schema, header: list[str], found: dict[int, list[int]]) -> None:
    missing = [name for feature, name in enumerate(schema.names) if feature not in found]
    if not missing:
        return
    # A feature with one other spelling had that in the file that it was trained on.
    spellings = {f.name: f.aliases[0] if len(f.aliases) == 1 else f.name for f in schema.features}
    lacking = listed([spellings[name] for name in missing])
    unknown = [name for name in header if name and schema.find(name) is None]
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


def find_layout(schema: Schema, columns: SampleColumns) -> Layout:
    """What each of the columns holds: a feature's name, or a *_COLUMN."""
    names = schema.names
    if len(columns) == len(names):
        if len(columns[0]) >= 10 and counts_up(columns[0]):
            raise InvalidInput(
                f"Column 1 counts the rows, which leaves {len(names) - 1} columns for {len(names)} features. "
                "Add the missing column, or a header that names the columns."
            )
        return names
    usual = [
        (ID_COLUMN, *names),
        (LABEL_COLUMN, *names),
        (*names, LABEL_COLUMN),
        (ID_COLUMN, LABEL_COLUMN, *names),
        (ID_COLUMN, *names, LABEL_COLUMN),
    ]
    unlabelled = [tuple(role for role in layout if role != LABEL_COLUMN) for layout in schema.layouts]
    known = [layout for layout in (*schema.layouts, *unlabelled) if _fits(schema, layout, columns)]
    fitting = known + [layout for layout in usual if _fits(schema, layout, columns)]
    if schema.grid_sides and fitting:
        fitting = _best_centred(fitting, columns, schema.grid_sides)
    elif known:
        # The training file's layout stands, unless another puts the values far nearer to where training saw them.
        strange = _strange_cells(schema, known[0], columns)
        rivals = [other for other in fitting[1:] if 2 * _strange_cells(schema, other, columns) < strange]
        fitting = [known[0], *rivals]
    if len({layout.index(names[0]) for layout in fitting}) == 1:
        return fitting[0]
    if fitting:
        readings = "; or ".join(dict.fromkeys(map(_described, fitting)))
        raise InvalidInput(
            f"The {len(columns)} columns have no names, and can be read in more than one way: {readings}. "
            "Add a header that names them."
        )
    layouts = "; or ".join(dict.fromkeys(map(_described, (names, *schema.layouts))))
    raise InvalidInput(
        f"The table has {counted(len(columns), 'column')} with no names, and fits no layout "
        f"that this model knows: {layouts}. "
        "It may be another data set. If not, add a header that names the columns."
    )


def _fits(schema: Schema, layout: Layout, columns: SampleColumns) -> bool:
    if len(layout) != len(columns):
        return False
    numeric = {feature.name for feature in schema.features if not feature.categories}
    for role, all_cells in zip(layout, columns, strict=True):
        cells = [cell for cell in all_cells if cell not in MISSING_NUMBER]
        if role == ID_COLUMN and not _may_be_ids(schema, cells):
            return False
        if role == LABEL_COLUMN and 2 * sum(_may_be_label(schema, cell) for cell in cells) < len(cells):
            return False
        if role in numeric and 2 * sum(map(is_text, cells)) >= len(cells) > 0:
            return False
        if role == layout[0] and role in numeric and len(cells) >= 10 and counts_up(cells):
            return False
    return True


def _strange_cells(schema: Schema, layout: Layout, columns: SampleColumns) -> int:
    """How many numbers a layout puts outside the range that their feature had in training."""
    return sum(
        not schema.seen_ranges[role][0] <= value <= schema.seen_ranges[role][1]
        for role, cells in zip(layout, columns, strict=True)
        if role in schema.seen_ranges
        for value in map(plain_value, cells)
        if value is not None
    )


def _may_be_label(schema: Schema, cell: str) -> bool:
    labels = [str(label) for label in schema.classes]
    if cell in labels or is_text(cell):
        return True
    if any(map(is_number, labels)):
        return plain_value(cell) in {plain_value(label) for label in labels} - {None}
    # Named classes are often saved as small codes.
    return bool(is_whole(cell)) and abs(plain_value(cell) or 0) <= max(4, len(labels))


def _may_be_ids(schema: Schema, cells: list[str]) -> bool:
    if any(is_number(cell) and not is_whole(cell) for cell in cells):
        return False
    words = {str(label) for label in (*schema.classes, *schema.class_aliases) if is_text(str(label))}
    repeats = len(cells) > 2 and len(set(cells)) <= min(len(cells) - 1, len(schema.classes))
    return not (repeats and all(_may_be_label(schema, cell) for cell in cells)) and words.isdisjoint(cells)


def _best_centred(layouts: list[Layout], columns: SampleColumns, sides: list[int]) -> list[Layout]:
    """The layouts under which the rows look most like pictures: no ink in the first corner, little at the sides."""

    def least_inked(layouts: list[Layout], places: list[int]) -> list[Layout]:
        ink = {}
        for layout in layouts:
            pixels = [cells for role, cells in zip(layout, columns, strict=True) if role not in _ROLES]
            ink[layout] = sum(_total(pixels[place]) for place in places)
        return [layout for layout in layouts if ink[layout] <= 2 * min(ink.values())]

    layouts = least_inked(layouts, [0])
    label_last = [layout for layout in layouts if layout[-1] == LABEL_COLUMN]
    # The last corner is nearly always blank too, so anything there is a label.
    if label_last and _total(columns[-1]):
        return label_last
    return least_inked(layouts, sides)


def _total(cells: Sequence[str]) -> float:
    return sum(abs(plain_value(cell) or 0) for cell in cells)


def _described(layout: Layout) -> str:
    """A layout in words, such as `an id, the label, 30 features`."""
    parts: list[str | int] = []
    for role in layout:
        if role not in _ROLES and parts and isinstance(parts[-1], int):
            parts[-1] += 1
        else:
            parts.append(_ROLES.get(role, 1))
    return ", ".join(counted(part, "feature") if isinstance(part, int) else part for part in parts)
