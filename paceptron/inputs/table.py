"""A table, as an input."""

from collections.abc import Iterator
from typing import Any

from paceptron.inputs.form import Block, Input
from paceptron.limits import Limits
from paceptron.model.schema import Schema
from paceptron.tables.formats import Origin
from paceptron.tables.notation import advising_a_mark
from paceptron.tables.options import AS_FOUND, ReadOptions
from paceptron.tables.reader import Reader


class TableInput(Input):
    """Its columns are matched at once, so that a wrong file is refused before any long work."""

    def __init__(
        self, source: Origin, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND
    ) -> None:
        self.reader = Reader.open(source, schema, limits, reading=reading)
        self.row_count = self.reader.table.row_count

    def blocks(self, most_rows: int) -> Iterator[Block]:
        return self.reader.batches()

    def sound_blocks(self, most_rows: int) -> Iterator[Block]:
        with advising_a_mark():
            yield from super().sound_blocks(most_rows)

    def has_ids(self) -> bool:
        return self.reader.columns.id is not None

    def remarks(self) -> dict[str, Any]:
        table = self.reader.table
        remarks = {
            "ignored_columns": self.reader.ignored_columns,
            "skipped_lines": table.skipped.lines,
            "skipped_count": table.skipped.count,
        }
        if notices := table.notices():
            remarks |= {"encoding": "windows-1252", "notes": notices}
        return remarks
