"""Places a model's features in columns with no names. A layout is taken only if no other is as likely."""

from collections.abc import Sequence

from paceptron.errors import InvalidInput
from paceptron.model.cells import MISSING_NUMBER, is_number
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN, Schema
from paceptron.tables.header import counts_up
from paceptron.tables.names import counted
from paceptron.tables.numbers import is_text, is_whole, plain_value

Layout = tuple[str, ...]
Columns = Sequence[Sequence[str]]  # the first cells of each column

_ROLES = {ID_COLUMN: "an id", LABEL_COLUMN: "the label", OTHER_COLUMN: "an unused column"}


def find_layout(schema: Schema, columns: Columns) -> Layout:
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


def _fits(schema: Schema, layout: Layout, columns: Columns) -> bool:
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


def _strange_cells(schema: Schema, layout: Layout, columns: Columns) -> int:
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


def _best_centred(layouts: list[Layout], columns: Columns, sides: list[int]) -> list[Layout]:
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
