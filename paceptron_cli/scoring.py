"""One input file's answers, a block at a time."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from paceptron.errors import PaceptronError
from paceptron.inputs.dispatch import file_input
from paceptron.inputs.form import Block, Input
from paceptron.limits import OFFLINE
from paceptron.model import Model
from paceptron.model.answers import Record
from paceptron.tables.names import listed
from paceptron_cli.arguments import as_flag
from paceptron_cli.files import InputFile

BLOCK_ROWS = 4096


class Job:
    """A table's columns are matched at once, so that a wrong file stops the run before any long work."""

    def __init__(self, model: Model, file: InputFile, keep_going: bool) -> None:
        self._model, self.file, self._keep_going = model, file, keep_going
        self._input: Input | None = None
        self._refusal: Record = {}
        try:
            self._input = file_input(file.open, model.schema, OFFLINE)
        except PaceptronError as error:
            self._refusal = self._refused(error)
        self.is_picture = self._input is not None and self._input.is_picture
        self.has_ids = self._input is not None and self._input.has_ids()

    def records(self) -> Iterator[list[Record]]:
        """The API's records with `file` added, or with `error` where there is no answer."""
        for records in self._answers():
            for record in records:
                record["file"] = self.file.name
            yield records

    def notes(self) -> Iterator[str]:
        remarks = self._input.remarks() if self._input else {}
        if remarks.get("ignored_columns"):
            yield f"Ignored columns: {listed(remarks['ignored_columns'])}."
        if remarks.get("skipped_lines"):
            yield f"Lines above or below the table that are not data: {listed(remarks['skipped_lines'])}."

    def _answers(self) -> Iterator[list[Record]]:
        if self._input is None:
            yield [self._refusal]
        elif self.is_picture:
            try:
                yield self._model.predict(self._input).records()
            except PaceptronError as error:
                yield [self._refused(error)]
        else:
            with self.file.blamed():
                if self._keep_going:
                    yield from map(self._with_errors, self._input.blocks(BLOCK_ROWS))
                else:
                    yield from (answers.records() for _, answers in self._model.answer(self._input))

    def _refused(self, error: PaceptronError) -> Record:
        if not self._keep_going:
            with self.file.blamed():
                raise error
        return {"error": error.worded(as_flag)}

    def _with_errors(self, block: Block) -> list[Record]:
        errors = {
            (row or 0) - block.first_row: "; ".join([str(fault) for fault in faults][:3])
            for row, faults in groupby(block.faults, lambda fault: fault.row)
        }
        sound = np.delete(block.X, list(errors), axis=0)
        answers = iter(self._model.predict(sound).records() if len(sound) else ())
        records: list[Record] = [
            {"error": errors[row]} if row in errors else next(answers) for row in range(len(block.X))
        ]
        for record, row_id in zip(records, block.ids or (), strict=False):
            record["id"] = row_id
        return records
