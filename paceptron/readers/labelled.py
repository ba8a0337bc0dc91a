"""Labelled rows for a model that exists: a table read by its schema, with a column of its classes."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import Fault, InvalidInput, counted, listed, quoted, row_numbers
from paceptron.limits import OFFLINE, Limits
from paceptron.model.cells import canonical, folded
from paceptron.model.rows import Dataset, only_valid
from paceptron.model.schema import UNSEEN, Schema
from paceptron.readers.files import AS_FOUND, ReadOptions
from paceptron.readers.formats import Data, origin_of
from paceptron.readers.labels import NO_LABEL, label_codes, parse_meanings
from paceptron.readers.tables.dates import are_dates
from paceptron.readers.tables.names import columns_named, find_column
from paceptron.readers.tables.numbers import advising_a_mark
from paceptron.readers.tables.reader import Batch, Reader
from paceptron.readers.tables.whole import (
    Part,
    WholeColumn,
    group_codes,
    is_index,
    names_a_subject,
    only_counts_rows,
    repeats_subjects,
)


def read_labelled(
    data: Data,
    schema: Schema,
    target: str,
    meanings: Sequence[str] = (),
    limits: Limits = OFFLINE,
    *,
    group: str | None = None,
    usual_group: str | None = None,
    reading: ReadOptions = AS_FOUND,
    keep_going: bool = False,
    any_id: bool = False,
    id_column: str | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Dataset:
    """The rows that have a label in `target`: a column's name, or its position from 1.

    `meanings` say what the table's labels stand for, as in `1=malignant`. With `keep_going`, bad rows are
    left out. With `any_id`, a column of ids may run 1, 2, 3. `advance` is called for each block.
    `usual_group` stands in for `group` if the table has such a column. `id_column` overrules the guess at the ids.
    """
    classes = parse_meanings(meanings, schema)
    with origin_of(data, limits, reading) as origin, advising_a_mark():
        reader = Reader.open(origin, schema, limits, reading=reading)
        table = reader.table
        label_at, id_at = _label_column(reader, schema, target), reader.columns.id
        if id_column is not None:
            id_at = find_column(id_column, table.header, table.width, "id")
        if group is None and usual_group and columns_named(usual_group, table.header or ()):
            group = usual_group
        group_at = None if group is None else find_column(group, table.header, table.width, "group")
        others = [index for index in range(table.width) if index not in (label_at, group_at)]
        subjects = [index for index in others if names_a_subject(table.name(index))]
        dated = [
            index
            for index in others
            if are_dates({row[index] for row in table.sample} - schema.missing_texts)
        ]
        found = _Rows(reader, schema, [label_at, group_at, id_at, *subjects])
        for batch in reader.batches() if keep_going else only_valid(reader.batches()):
            found.add(batch)
            advance()
        rows = found.valid_rows()

    labels = found.column(label_at)
    y, label_warnings = label_codes(
        labels.name, [labels.cells[row] for row in rows], (rows + 1).tolist(), schema, classes
    )
    rows, y = rows[y != NO_LABEL], y[y != NO_LABEL]
    ids = None if id_at is None or id_at == label_at else found.column(id_at)
    if ids and id_column is None and (is_index(ids) or (not any_id and only_counts_rows(ids))):
        ids = None
    unseen = found.unseen(rows)
    warnings = (*table.warnings(), *found.warnings(), *label_warnings, *_unseen_warnings(schema, unseen))
    return Dataset(
        schema,
        np.concatenate(found.blocks)[rows],
        y,
        f"Rows labelled by {quoted(labels.name)}.",
        notes=warnings,
        warnings=warnings,
        target=labels.name,
        ids=[ids.texts[row] or None for row in rows] if ids else None,
        groups=None if group_at is None else group_codes(found.column(group_at), rows),
        group_column=None if group_at is None else table.name(group_at),
        id_column=ids.name if ids else None,
        id_is_guessed=bool(ids and id_column is None and folded(ids.name) != "id"),
        date_columns=tuple(map(table.name, dated)),
        repeated_id_columns=tuple(table.name(at) for at in subjects if repeats_subjects(found.column(at))),
        bad_rows=len(found.bad),
        unseen=unseen,
    )


def _label_column(reader: Reader, schema: Schema, target: str) -> int:
    column = find_column(target, reader.table.header, reader.table.width)
    if column in reader.columns.features:
        feature = schema.names[reader.columns.features.index(column)]
        raise InvalidInput(
            f"{quoted(reader.table.name(column))} is read as the feature {feature}, so it is no target.",
            advice="Check {target}.",
        )
    return column


def _unseen_warnings(schema: Schema, unseen: dict[tuple[int, int], str]) -> list[str]:
    by_feature: dict[int, Counter[str]] = {}
    for (_, feature), text in unseen.items():
        by_feature.setdefault(feature, Counter())[text] += 1
    return [
        f"{schema.names[feature]} has a category that training never saw in {counted(texts.total(), 'row')}: "
        f"{listed([text for text, _ in texts.most_common()], 5)}."
        for feature, texts in sorted(by_feature.items())
    ]


class _Rows:
    """What is kept of a table's batches: their matrices, their faults, and the cells of some columns."""

    def __init__(self, reader: Reader, schema: Schema, columns: Sequence[int | None]) -> None:
        self._reader, self._schema = reader, schema
        self._cells: dict[int, list[str]] = {index: [] for index in columns if index is not None}
        self._unseen: dict[tuple[int, int], str] = {}
        self.blocks: list[Floats] = []
        self.bad: dict[int, Fault] = {}  # the first fault of each row that has any

    def add(self, batch: Batch) -> None:
        self.blocks.append(batch.X)
        for index, cells in self._cells.items():
            cells += batch.chunk.columns[index]
        for fault in batch.faults:
            self.bad.setdefault(fault.row or 0, fault)
        for feature in self._schema.category_columns:
            texts = batch.chunk.columns[self._reader.columns.features[feature]]
            for row in np.flatnonzero(batch.X[:, feature] == UNSEEN).tolist():
                self._unseen[batch.first_row - 1 + row, feature] = canonical(texts[row])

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

    def unseen(self, rows: Indices) -> dict[tuple[int, int], str]:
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
