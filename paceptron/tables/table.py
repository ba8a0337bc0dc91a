"""What every kind of table gives its readers: a header, and rows of one width, a chunk at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paceptron.errors import Fault, TooLarge
from paceptron.limits import Limits
from paceptron.tables.decoding import WESTERN
from paceptron.tables.header import Head
from paceptron.tables.names import listed
from paceptron.tables.notation import Notation

CHUNK_ROWS = 4096
SAMPLE_ROWS, SAMPLE_CELLS = 200, 20_000

_MAX_LISTED = 200


@dataclass(frozen=True)
class Chunk:
    first_row: int
    columns: Sequence[Sequence[str]]
    faults: dict[int, Fault]  # by row, for the rows whose cells do not line up with the columns


class Skipped:
    """The lines of a file that are not data: how many, and the first of them."""

    def __init__(self, lines: Sequence[str] = ()) -> None:
        self.lines, self.count = list(lines), len(lines)

    def add(self, line: str) -> None:
        self.count += 1
        if len(self.lines) < _MAX_LISTED:
            self.lines.append(line)


class Table(ABC):
    header: list[str] | None
    width: int
    skipped: Skipped  # complete once every chunk has been read
    row_count: int | None = None  # where the format states it
    sheet: str | None = None
    is_typed = False  # whether the format itself tells a number from text, and a gap from either
    assumed_encoding: str | None = None  # of text whose user named none

    @property
    @abstractmethod
    def sample(self) -> Head:
        """The first rows, with no spaces around their cells."""

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    @abstractmethod
    def notation(self, indices: Sequence[int]) -> Notation:
        """The way in which these columns write numbers."""

    def title(self, index: int) -> str | None:
        """What the header has over a column, if there is a header."""
        return self.header[index] if self.header else None

    def name(self, index: int) -> str:
        return self.title(index) or f"column {index + 1}"

    def notices(self) -> list[str]:
        """What had to be assumed to read the file at all."""
        if self.assumed_encoding != WESTERN:
            return []
        return [
            "The file is not UTF-8, so it was read as Windows-1252. If its letters come out wrong, name its "
            "encoding, such as cp1250, with the `encoding` option."
        ]

    def warnings(self) -> list[str]:
        """The notices, and the lines that were skipped."""
        if not self.skipped.count:
            return self.notices()
        lines = listed(self.skipped.lines, total=self.skipped.count)
        return [*self.notices(), f"These lines are not data, and are skipped: {lines}."]


def check_row_count(count: int, limits: Limits) -> None:
    if count > limits.max_rows:
        raise TooLarge(f"Expected at most {limits.max_rows:,} rows, got more. Send them in parts.")
