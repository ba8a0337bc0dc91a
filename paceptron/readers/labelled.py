"""The one reader of labelled rows for a model that exists: for import, evaluate, certify, promote and feedback.

They come as a table with a column of labels, or as JSON cases that each have an id, features and a label.
Feedback may leave the features out, for the record of predictions to supply.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from marshmallow import ValidationError, fields

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, counted, listed, quoted, row_numbers
from paceptron.model.cells import as_text, folded
from paceptron.model.rows import Dataset, Unseen, only_valid
from paceptron.model.schema import Label, Schema
from paceptron.readers.files import AS_FOUND, ReadOptions
from paceptron.readers.formats import Data, File, open_table, opened, table_input
from paceptron.readers.json import Id, JsonRows, Strict, load
from paceptron.readers.json_files import json_columns
from paceptron.readers.labels import NO_LABEL, label_codes, parse_meanings
from paceptron.readers.records import Records
from paceptron.readers.tables.dates import are_dates
from paceptron.readers.tables.header import Expected
from paceptron.readers.tables.names import columns_named, find_column, names_an_id
from paceptron.readers.tables.numbers import Notation, advising_a_mark
from paceptron.readers.tables.reader import Batch, Featureless, TableInput
from paceptron.readers.tables.table import Table, TypedTable
from paceptron.readers.tables.whole import (
    Part,
    WholeColumn,
    case_fields,
    group_codes,
    is_index,
    names_a_subject,
    numbers_the_rows,
    only_counts_rows,
    time_texts,
)
from paceptron.scorers import BLOCK_CELLS

# {"1": "malignant"}, or as on the command line, "1=malignant".
LabelOption = Mapping[Label, Label] | Sequence[str] | str
MOST_BARE_COLUMNS = 16  # A wider table with none of the features is taken for another data set.


@dataclass(frozen=True)
class Roles:
    """Which columns hold what. A column is a name, or a position from 1."""

    target: str | None = None
    group: str | None = None
    id: str | None = None
    # The columns that had these roles in training, which stand in where the rows have a column of that name.
    usual_target: str | None = None
    usual_group: str | None = None
    # Feedback is stored by id, so there even 1, 2, 3 are ids. Elsewhere they only count the rows, copies included.
    # Its rows may also have a time, and may lack their features, their time or their group.
    is_feedback: bool = False
    time: str | None = None
    usual_time: str | None = None


def as_options(label: LabelOption) -> Sequence[str]:
    """The meanings as the command line has them."""
    if isinstance(label, Mapping):
        return [f"{text}={meaning}" for text, meaning in label.items()]
    return [label] if isinstance(label, str) else label


def read_labelled(
    data: Data,
    schema: Schema,
    roles: Roles,
    label: LabelOption = (),
    *,
    reading: ReadOptions = AS_FOUND,
    keep_going: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> Dataset:
    """The rows that have a label. `label` says what their labels stand for, as in `1=malignant`.

    With `keep_going`, a table's bad rows are left out. `advance` is called for each block.
    """
    meanings = parse_meanings(as_options(label), schema)
    with opened(data, reading) as origin, advising_a_mark():
        if isinstance(origin, File) and origin.format.objects:
            objects = origin.format.objects(origin)
            if objects.are_cases or (roles.is_feedback and _is_bare_case(objects.rows[0], schema)):
                return _from_cases(objects.rows, schema, roles, meanings)
            origin = _table_of_records(objects, origin, schema, roles)
        try:
            return _from_table(table_input(origin, schema), schema, roles, meanings, keep_going, advance)
        except InvalidInput:
            if not (roles.is_feedback and (bare := _featureless(origin, schema, roles))):
                raise
        labels = _from_table(bare, schema, roles, meanings, keep_going, advance)
        return replace(labels, lacks_features=np.ones(len(labels.y), bool))


def _featureless(origin: File | Table, schema: Schema, roles: Roles) -> Featureless | None:
    """The table, if its header has a column of labels and none of the features."""

    def is_header(row: list[str]) -> bool:
        names = roles.target, roles.usual_target, "label", roles.id, "id"
        return any(columns_named(name, row) for name in names if name)

    def read(table: Table) -> Featureless:
        header = table.header or []
        if schema.positions(header) or len(header) > MOST_BARE_COLUMNS or not is_header(header):
            raise InvalidInput("It is no table of ids and labels.")
        return Featureless(schema, table)

    with suppress(InvalidInput):
        return open_table(origin, Expected(is_header, set(map(str, schema.classes))), read)
    return None


def _from_table(
    reader: TableInput,
    schema: Schema,
    roles: Roles,
    meanings: dict[str, int],
    keep_going: bool,
    advance: Callable[[], object],
) -> Dataset:
    table = reader.table
    target = roles.target or _first_named(table, roles.usual_target, "label") or roles.usual_target
    if not target:
        raise InvalidInput("Expected the name of the label column.", advice="Give it with {target}.")
    label_at, group = (
        _label_column(reader, schema, target),
        roles.group or _first_named(table, roles.usual_group),
    )
    id_at = reader.columns.id if roles.id is None else find_column(roles.id, table.header, table.width, "id")
    group_at = None if group is None else find_column(group, table.header, table.width, "group")
    time = roles.time or _first_named(table, roles.usual_time)
    time_at = None if time is None else find_column(time, table.header, table.width, "time")
    others = [index for index in range(table.width) if index not in (label_at, group_at)]
    subjects = [index for index in others if names_a_subject(table.name(index))]
    dated = [
        index for index in others if are_dates({row[index] for row in table.sample} - schema.missing_texts)
    ]

    found = _Rows(reader, schema, [label_at, group_at, id_at, time_at, *subjects])
    for batch in reader.blocks() if keep_going else only_valid(reader.blocks()):
        found.add(batch)
        advance()
    rows, labels = found.valid_rows(), found.column(label_at)
    y, label_warnings = label_codes(
        labels.name, [labels.cells[row] for row in rows], (rows + 1).tolist(), schema, meanings
    )
    rows, y = rows[y != NO_LABEL], y[y != NO_LABEL]

    ids = None if id_at is None or id_at == label_at else found.column(id_at)
    if ids and roles.id is None and (is_index(ids) or (not roles.is_feedback and only_counts_rows(ids))):
        ids = None
    unseen = found.unseen(rows)
    warnings = (*table.warnings(), *found.warnings(), *label_warnings, *_unseen_warnings(schema, unseen))
    groups = None if group_at is None else found.column(group_at)
    data = Dataset(
        schema,
        np.concatenate(found.blocks)[rows],
        y,
        f"Rows labelled by {quoted(labels.name)}.",
        notes=warnings,
        warnings=warnings,
        target=labels.name,
        id_is_guessed=bool(ids and roles.id is None and folded(ids.name) != "id"),
        date_columns=tuple(map(table.name, dated)),
        bad_rows=len(found.bad),
        unseen=unseen,
        **case_fields(rows, ids, None if roles.is_feedback else groups, map(found.column, subjects)),
    )
    if roles.is_feedback and groups:
        data = replace(
            data, group_texts=[groups.texts[row] or None for row in rows], group_column=groups.name
        )
    if time_at is not None:
        data = replace(
            data, time_texts=time_texts(found.column(time_at), rows), time_column=table.name(time_at)
        )
    return data


def _first_named(table: Table, *names: str | None) -> str | None:
    return next((name for name in names if name and columns_named(name, table.header or ())), None)


def _label_column(reader: TableInput, schema: Schema, target: str) -> int:
    column = find_column(target, reader.table.header, reader.table.width)
    if column in reader.columns.features:
        feature = schema.names[reader.columns.features.index(column)]
        raise InvalidInput(
            f"{quoted(reader.table.name(column))} is read as the feature {feature}, so it is no target.",
            advice="Check {target}.",
        )
    return column


def _unseen_warnings(schema: Schema, unseen: Unseen) -> list[str]:
    by_feature: dict[int, Counter[str]] = {}
    for (_, feature), text in unseen.items():
        if not schema.features[feature].verbatim:  # these notes are stored, and such a text may be anything
            by_feature.setdefault(feature, Counter())[text] += 1
    return [
        f"{schema.names[feature]} has a category that training never saw in {counted(texts.total(), 'row')}: "
        f"{listed([text for text, _ in texts.most_common()], 5)}."
        for feature, texts in sorted(by_feature.items())
    ]


class _Rows:
    """What is kept of a table's batches: their matrices, their faults, and the cells of some columns."""

    def __init__(self, reader: TableInput, schema: Schema, columns: Sequence[int | None]) -> None:
        self._reader, self._schema = reader, schema
        self._cells: dict[int, list[str]] = {index: [] for index in columns if index is not None}
        self._unseen: Unseen = {}
        self.blocks: list[Floats] = []
        self.bad: dict[int, Fault] = {}  # the first fault of each row that has any

    def add(self, batch: Batch) -> None:
        self.blocks.append(batch.X)
        for index, cells in self._cells.items():
            cells += batch.chunk.columns[index]
        for fault in batch.faults:
            self.bad.setdefault(fault.row or 0, fault)
        self._unseen |= batch.unseen

    def valid_rows(self) -> Indices:
        """The places, from 0, of the rows with no fault."""
        rows = np.delete(np.arange(sum(map(len, self.blocks))), [row - 1 for row in self.bad])
        if not len(rows):
            raise InvalidInput.of(self.bad.values())
        return rows

    def column(self, index: int) -> WholeColumn:
        table = self._reader.table
        part = Part(self._cells[index], table.notation([]), table.is_typed)
        return WholeColumn(table.name(index), table.title(index), [part], self._schema.features[0].missing)

    def unseen(self, rows: Indices) -> Unseen:
        """The unknown categories, by their place among these rows and their feature."""
        places = {row: place for place, row in enumerate(rows.tolist())} if self._unseen else {}
        return {
            (places[row], feature): text for (row, feature), text in self._unseen.items() if row in places
        }

    def warnings(self) -> list[str]:
        if not self.bad:
            return []
        first = next(iter(self.bad.values()))
        return [
            f"Left out, as unreadable: {counted(len(self.bad), 'row')} ({row_numbers(list(self.bad))}). "
            f"The first is {first}."
        ]


def _table_of_records(objects: JsonRows, file: File, schema: Schema, roles: Roles) -> Table:
    """JSON records as a table, with an empty column for each absent feature that may be missing.

    As for /predict, no column is added if there is a stray key, which may have been meant for that feature.
    """
    columns = json_columns(objects, file.limits)
    names, known = (
        list(columns),
        ["label", *schema.spare_columns, *filter(None, [roles.target, roles.group, roles.id, roles.time])],
    )
    found = schema.positions(names)
    strays = (name for name in names if schema.find(name) is None and not names_an_id(name))
    if found and all(columns_named(name, known) for name in strays):
        absent = [schema.names[column] for column in schema.nullable_columns if column not in found]
        columns |= dict.fromkeys(absent, [None] * len(objects.rows))
    return TypedTable.of_values(columns, file.limits, file.reading.decimal)


def _check_label(value: object) -> None:
    if not isinstance(value, str | int | float):
        raise ValidationError("expected text, a number, true or false")


class Case(Strict):
    id = Id(required=True)
    features = fields.Raw(
        metadata={
            "description": "A row, as /predict takes it. Feedback may leave it to the record of predictions."
        }
    )
    label = fields.Raw(required=True, validate=_check_label, metadata={"description": "Its true class."})
    time = fields.String(allow_none=True, metadata={"description": "When it was predicted, by ISO 8601."})
    group = Id(allow_none=True, metadata={"description": "Whose row it is, if several are one customer's."})


CASE = Case()


def _is_bare_case(row: object, schema: Schema) -> bool:
    """Whether the first of a list of records is an id and a label, with no features."""
    return (
        isinstance(row, dict)
        and {"id", "label"} <= row.keys() <= CASE.fields.keys()
        and not schema.positions(row)
    )


def _from_cases(objects: list[Any], schema: Schema, roles: Roles, meanings: dict[str, int]) -> Dataset:
    cases = [_case(case, row) for row, case in enumerate(objects, 1)]
    lacks_features = np.array(["features" not in case for case in cases])
    if lacks_features.any() and not roles.is_feedback:
        bare = np.flatnonzero(lacks_features).tolist()
        raise InvalidInput.of(Fault(row + 1, "features", "expected a row, got none") for row in bare)
    X, unseen = _features_of(cases, np.flatnonzero(~lacks_features), schema)
    labels = [as_text(case["label"]) for case in cases]
    y, notes = label_codes("label", labels, range(1, len(X) + 1), schema, meanings)
    if unlabelled := np.flatnonzero(y == NO_LABEL).tolist():
        raise InvalidInput.of(
            Fault(row + 1, "label", f"expected a class, got {quoted(labels[row])}") for row in unlabelled
        )
    ids, rows = [case["id"] for case in cases], np.arange(len(cases))
    data = Dataset(
        schema,
        X,
        y,
        "Cases in JSON.",
        notes=tuple(notes),
        warnings=tuple(notes),
        ids=ids if roles.is_feedback or not numbers_the_rows([text or "" for text in ids]) else None,
        unseen=unseen,
    )
    groups, times = (_column_of(cases, field) for field in ("group", "time"))
    if roles.is_feedback:
        texts = [text or None for text in groups.texts]
        return replace(
            data, group_texts=texts, time_texts=time_texts(times, rows), lacks_features=lacks_features
        )
    if roles.group and not groups.counts:
        raise InvalidInput("These cases have no groups.", advice="Give each its group, or leave out {group}.")
    return replace(data, groups=group_codes(groups, rows)) if groups.counts else data


def _column_of(cases: list[dict[str, Any]], field: str) -> WholeColumn:
    cells = [case.get(field) or "" for case in cases]
    return WholeColumn(
        field, field, [Part(cells, Notation(None, implies_point=True, decimal=None), True)], None
    )


def _features_of(cases: list[dict[str, Any]], places: Indices, schema: Schema) -> tuple[Floats, Unseen]:
    """The matrix of all the cases, of which those at `places` have features."""
    X, unseen = np.full((len(cases), len(schema.features)), np.nan), Unseen()
    given = Records([cases[place]["features"] for place in places], schema)
    try:
        for block in given.valid_blocks(max(1, BLOCK_CELLS // len(schema.features))):
            schema.check(block.X, block.first_row)
            X[places[block.first_row - 1 :][: len(block.X)]] = block.X
            unseen |= {(int(places[row]), column): text for (row, column), text in block.unseen.items()}
    except InvalidInput as error:
        raise InvalidInput.of(
            replace(fault, row=fault.row and int(places[fault.row - 1]) + 1) for fault in error.faults
        ) from None
    return X, unseen


def _case(case: object, row: int) -> dict[str, Any]:
    try:
        return load(CASE, case)
    except InvalidInput as error:
        raise InvalidInput.of(replace(fault, row=row) for fault in error.faults) from None
