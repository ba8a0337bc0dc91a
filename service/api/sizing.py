"""The size of a request's work and of its reply, told beforehand, for the limits on them and for admission."""

from collections.abc import Iterable, Iterator

from paceptron.errors import TooLarge
from paceptron.inputs.form import Input
from paceptron.limits import Limits
from paceptron.model import Answers, Model
from service.runtime.admission import admit

ANSWER_BYTES = 120
NUMBER_BYTES = 24  # beside its name, with the quotes, the colon and the comma
# The limits, for each row that a request may have. An explained digit takes about 2,900 bytes.
MOST_BYTES_PER_ROW = 4096
MOST_VALUES_PER_ROW = 1000  # A value that a row leaves out costs as much time as one that it gives.


def _numbers_bytes(names: Iterable[object]) -> int:
    return sum(len(str(name).encode()) + NUMBER_BYTES for name in names)


class Sizing:
    def __init__(
        self, model: Model, limits: Limits, probabilities: bool = False, explain: bool = False
    ) -> None:
        self._model, self._probabilities, self._explain = model, probabilities, explain
        self._allowed_rows = max(limits.max_rows, Limits.max_rows)
        self._row_bytes = ANSWER_BYTES
        if probabilities:
            self._row_bytes += _numbers_bytes(model.schema.classes)
        if explain:
            self._row_bytes += 2 * _numbers_bytes(model.schema.classes) + _numbers_bytes(model.schema.names)

    def admitted(self, given: Input, parts: Iterator[Answers]) -> Iterator[Answers]:
        """The `parts`, unless they are too many. A text table's rows are counted only as they are read."""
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
        most_bytes, most_values = (
            MOST_BYTES_PER_ROW * self._allowed_rows,
            MOST_VALUES_PER_ROW * self._allowed_rows,
        )
        width = len(self._model.schema.features)
        most_rows = min(most_bytes // self._row_bytes, most_values // width)
        if rows > most_rows:
            problem = f"Rows times features would be over the limit of {most_values:,}."
            if rows * self._row_bytes > most_bytes:
                asked = "explanations" if self._explain else "probabilities"
                problem = f"With {asked}, the reply would be over the limit of {most_bytes:,} bytes."
            raise TooLarge(f"{problem} Send at most {most_rows:,} rows at a time.")
        reply_bytes = rows * self._row_bytes
        admit(self._model, rows, reply_bytes, probabilities=self._probabilities, explain=self._explain)
