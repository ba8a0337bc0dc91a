"""What every kind of file is read into: rows of text cells."""

import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

# Opens the file afresh, so that it can be read more than once without being held in memory.
Source = Callable[[], BinaryIO]
Records = Generator[list[str], None, None]

# The size of an Excel sheet.
MAX_COLUMNS = 2**14
MAX_EMPTY_ROWS = 2**20

MAX_LINE = 2**20  # characters in a row


@dataclass(frozen=True)
class Grid:
    records: Callable[[], Records]
    # A workbook's cells have addresses. In text, one separator too many or too few moves all that follow.
    sheet: str | None = None
    # Whether 1.234 is a little over one in this format, if nothing in the file says otherwise.
    implies_point: bool = False
    # Whether rows begin with a quoted cell though numbers are bare, as R writes row names.
    quotes_first_cell: bool = False
    decimal: str | None = None  # the mark, if the user named it
    assumed_encoding: str | None = None  # of text, if the user named none


@contextmanager
def source_of(path: Path) -> Iterator[Source]:
    """A path as a source. A pipe, or `-` for standard input, can be read only once, so it is copied first."""
    if str(path) != "-" and path.is_file():
        yield lambda: path.open("rb")
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with (
            open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb") as pipe,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        yield lambda: copy.open("rb")
