"""Release 1.0's signatures for reading tables. Where 1.1 added an argument to one, that is taken too."""

from collections.abc import Callable, Container, Generator, Iterator, Sequence
from functools import partial

from paceptron.arrays import Floats
from paceptron.limits import Limits
from paceptron.model.rows import only_valid
from paceptron.model.schema import Feature, Schema
from paceptron.readers import text
from paceptron.readers.files import AS_FOUND, ReadOptions, Source
from paceptron.readers.formats import File, file_of, open_table
from paceptron.readers.tables import header, numbers, reader, untyped
from paceptron.readers.tables.header import Expected, Head
from paceptron.readers.tables.untyped import Grid

Recognises = Callable[[list[str]], bool]


class Reader(reader.TableInput):
    file: File  # Release 1.0's `read_labelled` takes a reader, where today's takes its file.

    @classmethod
    def open(
        cls, source: Source, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND
    ) -> "Reader":
        file = file_of(source, limits, reading)
        opened = open_table(file, reader.expected_by(schema), partial(cls, schema))
        opened.file = file
        return opened

    def batches(self) -> Iterator[reader.Batch]:
        return self.blocks()

    def sound_batches(self) -> Iterator[reader.Batch]:
        return only_valid(self.blocks())


class Notation(numbers.Notation):
    def __init__(
        self, samples: numbers.Samples | None, implies_point: bool, decimal: str | None = None
    ) -> None:
        super().__init__(samples, implies_point, decimal)

    def read(self, cells: Sequence[str], feature: Feature | None = None) -> tuple[Floats, dict[str, str]]:
        return super().read(cells, feature or Feature(""))


class Outline(untyped.Outline):
    def __init__(
        self, grid: Grid, head: Head, recognises: Recognises | Expected, may_end_empty: bool = False
    ) -> None:
        super().__init__(grid, head, _expected(recognises, may_end_empty))


class Table(untyped.UntypedTable):
    def __init__(
        self,
        grid: Grid,
        limits: Limits,
        recognises: Recognises,
        may_end_empty: bool = False,
        categories: Container[object] = (),
    ) -> None:
        super().__init__(grid, limits, Expected(recognises, categories, may_end_empty))


def _expected(recognises: Recognises | Expected, may_end_empty: bool = False) -> Expected:
    return recognises if isinstance(recognises, Expected) else Expected(recognises, (), may_end_empty)


def find_start(head: Head, recognises: Recognises | Expected) -> tuple[int, bool]:
    return header.find_start(head, _expected(recognises))


def lines(source: Source, encoding: str | None = None) -> Generator[str, None, None]:
    return text.decoded_lines(source, encoding or text.encoding_of(source))


def text_grid(source: Source, reading: ReadOptions = AS_FOUND) -> Grid:
    return text.text_grid(source, reading)


def sheets(source: Source, limits: Limits) -> Iterator[Grid]:
    from paceptron.readers import xlsx  # Deferred, since openpyxl is slow to import.

    return xlsx.sheets(source, limits, None, False)
