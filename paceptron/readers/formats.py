"""The one place that tells which format an input has, for the service, the command and the library."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from paceptron.errors import InvalidInput, PaceptronError, Unreadable, Unsupported, listed, quoted
from paceptron.limits import OFFLINE, Limits
from paceptron.model.rows import Input
from paceptron.model.schema import Schema
from paceptron.pictures import is_picture
from paceptron.readers.files import AS_FOUND, ReadOptions, Source, source_of, unpacked
from paceptron.readers.json_files import is_json, json_columns, json_input
from paceptron.readers.objects import FrameInput, frame_table, is_frame, object_input
from paceptron.readers.picture import PictureInput
from paceptron.readers.tables.header import Expected
from paceptron.readers.tables.names import columns_named
from paceptron.readers.tables.reader import TableInput
from paceptron.readers.tables.table import Table, TypedTable
from paceptron.readers.tables.untyped import Grid, UntypedTable
from paceptron.readers.text import text_grid

if TYPE_CHECKING:
    import pandas as pd


Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Source"

_JSON_HEAD = 256

T = TypeVar("T")
Origin: TypeAlias = Source | Table  # a file, or a table that was never one

_OTHER_KINDS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"ARROW1\x00": "an Arrow file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF....WEBP|BM....\x00{4})|II\*\x00|MM\x00\*": "a picture",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an HTML or XML document",
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "JSON",
}
_PARQUET = re.compile(rb"PAR1[\x00-\x1f]")
_ARFF = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_HEAD_BYTES = 2**16


@contextmanager
def origin_of(data: Data, limits: Limits, reading: ReadOptions) -> Iterator[Origin]:
    if is_frame(data):
        yield frame_table(data, reading)
    elif isinstance(data, str | os.PathLike):
        try:
            with source_of(Path(data)) as source:
                yield _content(source, limits, reading)
        except OSError as error:
            raise Unreadable(f"Cannot read {data}: {error.strerror}.") from None
    elif callable(data):
        yield _content(data, limits, reading)
    else:
        raise InvalidInput(f"Expected a file's path or a DataFrame, got {type(data).__name__}.")


def _content(source: Source, limits: Limits, reading: ReadOptions) -> Origin:
    source = unpacked(source, limits)
    with source() as file:
        if not is_json(file.read(_JSON_HEAD)):
            return source
    return TypedTable.of_values(json_columns(source, limits), limits, reading.decimal)


def title_of(data: Data, nameless: str = "a table") -> str:
    return quoted(Path(data).name) if isinstance(data, str | os.PathLike) else nameless


def open_table(
    origin: Origin, limits: Limits, reading: ReadOptions, expected: Expected, read: Callable[[Table], T]
) -> T:
    """Apply `read` to a table. Of a workbook, that is the named sheet, or else the one that `read` accepts."""
    if isinstance(origin, Table):
        return read(origin)
    with origin() as file:
        head = file.read(_HEAD_BYTES)
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, head):
            raise Unsupported(f"Expected a table, got {kind}. Save the table as CSV or as a plain .xlsx.")

    def read_grid(grid: Grid) -> T:
        return read(UntypedTable(grid, limits, expected))

    if head.startswith(b"PK\x03\x04"):
        from paceptron.readers.xlsx import sheets  # openpyxl is slow to import

        grids = sheets(origin, limits, reading.decimal, with_hidden=reading.sheet is not None)
        return (
            _fitting(grids, read_grid) if reading.sheet is None else read_grid(_named(grids, reading.sheet))
        )
    if _PARQUET.match(head):
        return read(_parquet_table(origin, limits, reading))
    if _ARFF.match(head):
        return _past_arff_declarations(
            lambda: UntypedTable(text_grid(origin, reading), limits, expected), read
        )
    return read_grid(text_grid(origin, reading))


def _parquet_table(source: Source, limits: Limits, reading: ReadOptions) -> Table:
    try:
        from paceptron.readers.parquet import parquet_table
    except ModuleNotFoundError:
        raise Unsupported(
            "Reading Parquet needs pyarrow, which is not installed here. Install paceptron[parquet], "
            "or save the table as CSV."
        ) from None
    return parquet_table(source, limits, reading.decimal)


def _past_arff_declarations(open_as_text: Callable[[], Table], read: Callable[[Table], T]) -> T:
    """ARFF is not read as such, but a short file's declarations can pass for titles above plain rows."""
    try:
        table = open_as_text()
        if table.header is None and not any(chunk.faults for chunk in table.chunks()):
            return read(table)
    except (InvalidInput, Unreadable):
        pass
    raise Unsupported(
        "Expected a table, got an ARFF file. Save it as CSV, with the attributes as its header."
    )


def _named(grids: Iterable[Grid], name: str) -> Grid:
    by_name = {grid.sheet or "": grid for grid in grids}
    found = columns_named(name, list(by_name))
    if len(found) != 1:
        raise InvalidInput(
            f"The workbook has no sheet {quoted(name)}. Its sheets are {listed(list(by_name), 20)}.",
            advice="Correct {sheet}.",
        )
    return list(by_name.values())[found[0]]


def _fitting(grids: Iterable[Grid], read: Callable[[Grid], T]) -> T:
    found: dict[str | None, T] = {}
    refusals: dict[str | None, PaceptronError] = {}
    for grid in grids:
        try:
            found[grid.sheet] = read(grid)
        except InvalidInput as error:
            refusals[grid.sheet] = error
        if len(found) > 1:
            names = " and ".join(map(quoted, found))
            raise InvalidInput(
                f"Expected one table, but the sheets {names} both fit.", advice="Name one with {sheet}."
            )
    if found:
        return found.popitem()[1]
    if not refusals:
        raise Unreadable("Expected a table, but the workbook has no visible sheet with anything on it.")
    if len(refusals) == 1:
        raise refusals.popitem()[1]
    reasons = " ".join(f"Sheet {quoted(name)}: {error}" for name, error in list(refusals.items())[:3])
    raise InvalidInput(f"None of the workbook's {len(refusals)} sheets fits. {reasons}")


def file_input(source: Source, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND) -> Input:
    """A picture, JSON or a table, as its bytes say. It may be gzipped."""
    source = unpacked(source, limits)
    with source() as file:
        head = file.read(256)
        if is_picture(head):
            return PictureInput(head + file.read(), schema, limits)
    if is_json(head):
        return json_input(source, schema, limits)
    return TableInput(source, schema, limits, reading=reading)


def as_input(rows: object, schema: Schema) -> Input:
    """An array, lists, dicts by name, a DataFrame or a file's path. One row need not be in a list."""
    if isinstance(rows, Input):
        return rows
    if is_frame(rows):
        return FrameInput(rows, schema)
    if isinstance(rows, str | os.PathLike):
        path = Path(rows)
        try:
            return file_input(lambda: path.open("rb"), schema, OFFLINE)
        except OSError as error:
            raise Unreadable(f"Cannot read {rows}: {error.strerror}.") from None
    return object_input(rows, schema)
