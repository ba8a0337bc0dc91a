"""A table to a model's matrix, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Fault, quoted
from paceptron.model.cells import canonical
from paceptron.model.rows import Block, Input, Unseen, texts_of
from paceptron.model.schema import GROUP_COLUMN, NAMED_ID_COLUMN, UNSEEN, Feature, Schema
from paceptron.readers.tables.columns import ColumnPlaces, id_column, match, names_most_features
from paceptron.readers.tables.header import Expected
from paceptron.readers.tables.names import columns_named, find_column, names_a_summary, names_an_index
from paceptron.readers.tables.numbers import advising_a_mark
from paceptron.readers.tables.table import CHUNK_ROWS, Chunk, Table


@dataclass(frozen=True, eq=False)
class Rows:
    X: Floats  # (n_rows, n_features), coded as `paceptron.model.schema` describes
    ids: list[str | None] | None
    ignored_columns: list[str]
    skipped_lines: list[str]  # titles, footnotes and empty rows
    notes: Sequence[str] = ()  # what had to be assumed of the file


@dataclass(eq=False, kw_only=True)
class Batch(Block):
    chunk: Chunk  # the cells that the rows were read from


def expected_by(schema: Schema) -> Expected:
    return Expected(
        is_header=partial(names_most_features, schema),
        words={*schema.classes, *(word for feature in schema.features for word in feature.categories)},
        may_end_empty=schema.features[-1].nullable,
        may_be_empty=len(schema.nullable_columns) == len(schema.features),
    )


class TableInput(Input):
    """A table as a model's rows. Its columns are matched at once, so that a wrong file is refused early."""

    def __init__(self, schema: Schema, table: Table) -> None:
        self._schema, self.table, self.row_count = schema, table, table.row_count
        self.columns = match(table, schema)
        named, group = schema.column_with(NAMED_ID_COLUMN), schema.column_with(GROUP_COLUMN)
        if named:
            self.columns = replace(self.columns, id=find_column(named, table.header, table.width, "id"))
        elif self.columns.id is not None and table.header:
            self.ids_only_count = names_an_index(table.header[self.columns.id])
        self._group_at = next(iter(columns_named(group, table.header or ())), None) if group else None
        used = {*self.columns.features, self.columns.id}
        self.ignored_columns = [table.name(index) for index in range(table.width) if index not in used]
        pairs = zip(schema.features, self.columns.features, strict=True)
        self._notation = table.notation([index for feature, index in pairs if not feature.categories])

    def blocks(self, most_rows: int = 0) -> Iterator[Batch]:
        return map(self._batch, self.table.chunks())

    def valid_blocks(self, most_rows: int) -> Iterator[Block]:
        with advising_a_mark():
            yield from super().valid_blocks(most_rows)

    def whole(self) -> Rows:
        blocks, ids = [], list[str | None]()
        for block in self.valid_blocks(CHUNK_ROWS):
            blocks.append(block.X)
            ids += block.ids or []
        table = self.table
        return Rows(
            np.concatenate(blocks), ids or None, self.ignored_columns, table.skipped.lines, table.notices()
        )

    def has_ids(self) -> bool:
        return self.columns.id is not None

    def remarks(self) -> dict[str, Any]:
        remarks = {
            "ignored_columns": self.ignored_columns,
            "skipped_lines": self.table.skipped.lines,
            "skipped_count": self.table.skipped.count,
        }
        if notices := self.table.notices():
            remarks |= {"encoding": "windows-1252", "notes": notices}
        return remarks

    def _batch(self, chunk: Chunk) -> Batch:
        X = np.empty((len(chunk.columns[0]), len(self._schema.features)))
        faults: dict[tuple[int | None, str | None], Fault] = {}
        texts: dict[float, str] = {}
        unseen: Unseen = {}
        for place, (feature, index) in enumerate(
            zip(self._schema.features, self.columns.features, strict=True)
        ):
            cells = chunk.columns[index]
            if feature.categories:
                X[:, place] = category_codes(feature, cells)
                spelled = str if feature.verbatim else canonical
                for row in np.flatnonzero(X[:, place] <= UNSEEN).tolist():
                    unseen[chunk.first_row - 1 + row, place] = spelled(cells[row])
                if feature.verbatim:
                    texts |= texts_of(X[:, place], cells)
                continue
            X[:, place], wrong = self._notation.read(cells, feature)
            for row, cell in enumerate(cells if wrong else (), chunk.first_row):
                if cell in wrong:
                    message = f"expected {feature.rule}, got {wrong[cell]}"
                    faults[row, feature.name] = Fault(row, feature.name, message)
        for fault in self._schema.faults(X, chunk.first_row):
            faults.setdefault((fault.row, fault.field), fault)
        ids, whole_rows = None, chunk.faults
        if self.columns.id is not None:
            ids = [cell.strip() or None for cell in chunk.columns[self.columns.id]]
            whole_rows = whole_rows | {
                row: Fault(
                    row, self.table.name(self.columns.id), f"expected a case, got the summary {quoted(name)}"
                )
                for row, name in enumerate(ids, chunk.first_row)
                if name and names_a_summary(name)
            }
        found = [*whole_rows.values(), *(fault for fault in faults.values() if fault.row not in whole_rows)]
        found.sort(key=lambda fault: fault.row or 0)
        groups = None if self._group_at is None else list(chunk.columns[self._group_at])
        return Batch(X, ids, chunk.first_row, found, texts, unseen, groups, chunk=chunk)


class Featureless(TableInput):
    """A table of ids and labels alone, as rows whose features are all unknown."""

    def __init__(self, schema: Schema, table: Table) -> None:
        self._schema, self.table = schema, table
        self.columns = ColumnPlaces([], id_column(table.header or [], []))

    def _batch(self, chunk: Chunk) -> Batch:
        X = np.broadcast_to(np.nan, (len(chunk.columns[0]), len(self._schema.features)))
        return Batch(X, None, chunk.first_row, list(chunk.faults.values()), chunk=chunk)


def category_codes(feature: Feature, cells: Sequence[str]) -> list[float]:
    texts = list(cells)
    codes = {text: feature.cell_code(text) for text in set(texts)}
    return [codes[text] for text in texts]
