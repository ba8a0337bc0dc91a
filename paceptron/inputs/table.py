"""A table in a file, as an input."""

from collections.abc import Iterator
from typing import Any

from paceptron.inputs.form import Block, Input
from paceptron.limits import Limits
from paceptron.model.schema import Schema
from paceptron.tables.grid import Source
from paceptron.tables.options import AS_FOUND, ReadOptions
from paceptron.tables.reader import Reader


class TableInput(Input):
    """Its columns are matched at once, so that a wrong file is refused before any long work."""

    def __init__(
        self, source: Source, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND
    ) -> None:
        self.reader = Reader.open(source, schema, limits, reading=reading)

    def blocks(self, most_rows: int) -> Iterator[Block]:
        return self.reader.batches()

    def has_ids(self) -> bool:
        return self.reader.columns.id is not None

    def remarks(self) -> dict[str, Any]:
        return {"ignored_columns": self.reader.ignored_columns, "skipped_lines": self.reader.table.skipped}
