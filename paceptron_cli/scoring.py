"""One input file's answers, a block at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from paceptron.errors import PaceptronError, counted, listed
from paceptron.limits import OFFLINE
from paceptron.model import Model
from paceptron.model.answers import Record
from paceptron.model.rows import Block, Input, Matrix
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import file_input, file_of
from paceptron.scorers.graph import NO_SCORE
from paceptron.writing import ANSWER_FIELDS, answer_lines, csv_lines, flattened
from paceptron_cli.arguments import as_flag, with_flags
from paceptron_cli.files import InputFile

BLOCK_ROWS = 4096
# Only these warnings are counted for the user, since a few rows of any file are far from the training rows.
COUNTED_WARNINGS = ("unseen_category", "missing_value")


@dataclass(frozen=True)
class Wishes:
    keep_going: bool
    probabilities: bool
    reading: ReadOptions


class Job:
    """The scoring of one file. Its columns are matched at once, so that a wrong file stops the run early."""

    def __init__(self, model: Model, file: InputFile, wishes: Wishes) -> None:
        self._model, self.file, self._wishes = model, file, wishes
        self.warned: Counter[str] = Counter()  # rows, by the code of their warning
        self._input: Input | None = None
        self._refusal: Record = {}
        try:
            self._input = file_input(file_of(file.open, OFFLINE, wishes.reading), model.schema)
        except PaceptronError as error:
            self._refusal = self._refused(error)
        self.is_picture = self._input is not None and self._input.is_picture
        self.has_ids = self._input is not None and self._input.has_ids()

    def lines(self, fields: Sequence[str]) -> Iterator[tuple[str, int, list[str]]]:
        """Each block's answers as CSV, with its count of rows and the errors of those that have no answer."""
        if self._input is not None and not (self.is_picture or self._wishes.keep_going):
            with self.file.blamed():
                for _, answers in self._model.answer(self._input, probabilities=self._wishes.probabilities):
                    self.warned.update(
                        warning["code"] for row in answers.warnings.values() for warning in row
                    )
                    yield answer_lines(answers, fields, {"file": self.file.name}), len(answers), []
            return
        for records in self._records():
            text = csv_lines([record.get(field) for field in fields] for record in records)
            yield text, len(records), [record["error"] for record in records if "error" in record]

    def _records(self) -> Iterator[list[Record]]:
        """The API's records with `file` added, or with `error` where there is no answer."""
        for records in self._answers():
            for record in records:
                record["file"] = self.file.name
                for warning in record.get("warnings", ()):
                    self.warned[warning["code"]] += 1
            yield list(map(flattened, records))

    def notes(self) -> Iterator[str]:
        remarks = self._input.remarks() if self._input else {}
        if remarks.get("ignored_columns"):
            yield f"Ignored columns: {listed(remarks['ignored_columns'])}."
        if remarks.get("skipped_lines"):
            lines = listed(remarks["skipped_lines"], total=remarks["skipped_count"])
            yield f"Skipped, as not data: {lines}."
        for note in remarks.get("notes", ()):
            yield f"{self.file.name}: {with_flags(note)}"

    def _answers(self) -> Iterator[list[Record]]:
        if self._input is None:
            yield [self._refusal]
        elif self.is_picture:
            try:
                yield from self._answered(self._model, self._input)
            except PaceptronError as error:
                yield [self._refused(error)]
        else:
            with self.file.blamed():
                yield from map(self._with_errors, self._input.blocks(BLOCK_ROWS))

    def _answered(self, model: Model, rows: object) -> Iterator[list[Record]]:
        for _, answers in model.answer(rows, probabilities=self._wishes.probabilities):
            yield answers.records()

    def _refused(self, error: PaceptronError) -> Record:
        if not self._wishes.keep_going:
            with self.file.blamed():
                raise error
        return {"error": error.worded(as_flag)}

    def _with_errors(self, block: Block) -> list[Record]:
        errors = {
            (row or 0) - block.first_row: "; ".join([str(fault) for fault in faults][:3])
            for row, faults in groupby(block.faults, lambda fault: fault.row)
        }
        valid = np.delete(np.arange(len(block.X)), list(errors))
        model = self._model.with_texts(block.texts)
        scored = model.can_score(block.X[valid])
        errors |= {row: f"row {block.first_row + row}: {NO_SCORE}" for row in valid[~scored].tolist()}
        answerable = block.X[valid[scored]]
        answers = chain.from_iterable(self._answered(model, Matrix(answerable)) if len(answerable) else ())
        records: list[Record] = [
            {"error": errors[row]} if row in errors else next(answers) for row in range(len(block.X))
        ]
        for record, row_id in zip(records, block.ids or (), strict=False):
            record["id"] = row_id
        return records


def output_fields(model: Model, jobs: Sequence[Job], wishes: Wishes) -> list[str]:
    pictures = any(job.is_picture for job in jobs)
    wanted = {
        "file": pictures or len(jobs) > 1,
        "id": any(job.has_ids for job in jobs),
        **dict.fromkeys(ANSWER_FIELDS, True),
        **{f"probabilities.{label}": wishes.probabilities for label in model.schema.classes},
        "review": model.rule.has_review,
        "guaranteed": pictures,
        "error": wishes.keep_going,
        "text": pictures,
    }
    return [field for field in wanted if wanted[field]]


def warning_counts(jobs: Sequence[Job]) -> list[str]:
    warned = sum((job.warned for job in jobs), Counter[str]())
    counts = [f"{code} on {counted(warned[code], 'row')}" for code in COUNTED_WARNINGS if warned[code]]
    return [f"Warnings: {', '.join(counts)}."] if counts else []
