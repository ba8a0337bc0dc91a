"""The size of a reply, told before the work is done, for the limit on it and for admission."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from paceptron.errors import TooLarge
from paceptron.inputs.form import Input
from paceptron.limits import Limits
from paceptron.model import Answers, Model
from service.runtime.admission import admit

ANSWER_BYTES = 120
NUMBER_BYTES = 24  # beside its name, with the quotes, the colon and the comma
# A reply may take this much for each row that a request may have. An explained digit takes about 2,700.
MOST_BYTES_PER_ROW = 4096


def _numbers_bytes(names: Iterable[object]) -> int:
    return sum(len(str(name).encode()) + NUMBER_BYTES for name in names)


@dataclass
class ReplySize:
    model: Model
    limits: Limits
    probabilities: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        schema = self.model.schema
        self._row_bytes = ANSWER_BYTES
        if self.probabilities:
            self._row_bytes += _numbers_bytes(schema.classes)
        if self.explain:
            self._row_bytes += 2 * _numbers_bytes(schema.classes) + _numbers_bytes(schema.names)

    def admitted(self, given: Input, parts: Iterator[Answers]) -> Iterator[Answers]:
        """The `parts`, unless their reply is too large. A table's is known only as its rows are read."""
        if given.row_count is None:
            return self._counted(parts)
        self._admit(given.row_count)
        return parts

    def _counted(self, parts: Iterator[Answers]) -> Iterator[Answers]:
        rows = 0
        for answers in parts:
            rows += len(answers)
            self._admit(rows)
            yield answers

    def _admit(self, rows: int) -> None:
        most_bytes = MOST_BYTES_PER_ROW * max(self.limits.max_rows, Limits.max_rows)
        if rows * self._row_bytes > most_bytes:
            asked = "explanations" if self.explain else "probabilities"
            raise TooLarge(
                f"With {asked}, the reply would be over the limit of {most_bytes:,} bytes. "
                f"Send this model at most {most_bytes // self._row_bytes:,} rows at a time."
            )
        admit(
            self.model, rows, rows * self._row_bytes, probabilities=self.probabilities, explain=self.explain
        )
