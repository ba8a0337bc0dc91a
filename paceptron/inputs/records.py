"""Typed values as an input: rows of them, by position or by name, or columns of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.errors import MAX_FAULTS, Fault, InvalidInput
from paceptron.inputs.form import Block, Input, sound
from paceptron.inputs.keys import by_keys
from paceptron.inputs.matrices import matrix_of_lists
from paceptron.inputs.values import RowReader
from paceptron.model.schema import Schema

Values = Sequence[Any] | NDArray[Any]

# While looking for ids, about so many cells are held at once.
_SCANNED_CELLS = 2**16


def as_list(values: Values) -> Sequence[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


class Records(Input):
    """`names` are the columns of rows that are lists, and `ids` are those that came beside the rows."""

    row_count: int

    def __init__(
        self,
        rows: Values,
        schema: Schema,
        is_batch: bool = True,
        *,
        names: tuple[str, ...] | None = None,
        ids: Sequence[str | None] | None = None,
    ) -> None:
        self.rows, self.schema, self.is_batch, self.row_count = rows, schema, is_batch, len(rows)
        self._names, self._ids = names, ids
        if names is not None and (faults := by_keys(names, schema).faults):
            raise InvalidInput.of(Fault(None, *fault) for fault in faults)

    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        """The rows as JSON values, so many at a time."""
        for start in range(0, self.row_count, most_rows):
            yield as_list(self.rows[start : start + most_rows])

    def blocks(self, most_rows: int) -> Iterator[Block]:
        return self._blocks(most_rows, None)

    def sound_blocks(self, most_rows: int) -> Iterator[Block]:
        return sound(self._blocks(most_rows, MAX_FAULTS))

    def has_ids(self) -> bool:
        parts = self.parts(max(1, _SCANNED_CELLS // len(self.schema.features)))
        return self._ids is not None or any(
            RowReader(self.schema, self._names).has_ids(rows) for rows in parts
        )

    def _blocks(self, most_rows: int, most_faults: int | None) -> Iterator[Block]:
        start = 0
        for rows in self.parts(most_rows):
            block = self._block(rows, start + 1, most_faults)
            if self._ids is not None:
                block.ids = self._with_ids_beside(block.ids, self._ids[start : start + len(rows)])
            yield block
            start += len(rows)

    def _block(self, rows: Sequence[Any], first_row: int, most_faults: int | None) -> Block:
        if most_faults and self._names is None and self.schema.is_plain:
            X = matrix_of_lists(rows, len(self.schema.features))
            if X is not None:
                return Block(X, None, first_row)
        return RowReader(self.schema, self._names).read(rows, first_row, most_faults)

    def _with_ids_beside(
        self, own: Sequence[str | None] | None, beside: Sequence[str | None]
    ) -> Sequence[str | None]:
        if own is None:
            return beside
        if not self.is_batch and own[0] not in (None, beside[0]):
            raise InvalidInput("Expected one id, got one in features and another beside it. Remove one.")
        return [other if row_id is None else row_id for row_id, other in zip(own, beside, strict=True)]


class Columns(Records):
    """Columns of one length, by name."""

    def __init__(self, columns: Mapping[str, Values], schema: Schema) -> None:
        self._columns = list(columns.values())
        super().__init__(self._columns[0], schema, names=tuple(columns))

    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        for start in range(0, self.row_count, most_rows):
            columns = [as_list(column[start : start + most_rows]) for column in self._columns]
            yield list(map(list, zip(*columns, strict=True)))
