"""The one place that tells which format an input has, for the service, the command and the library.

`FORMATS` lists each format with its signature, its media types and the function that reads it.
"""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeAlias, TypeVar

from paceptron.errors import InvalidInput, PaceptronError, TooLarge, Unreadable, Unsupported, listed, quoted
from paceptron.limits import OFFLINE, Limits
from paceptron.model.rows import Input
from paceptron.model.schema import Schema
from paceptron.pictures import is_picture
from paceptron.readers.files import AS_FOUND, ReadOptions, Source, source_of, unpacked
from paceptron.readers.json import JsonRows, document_input
from paceptron.readers.json_files import JsonLines, is_json, json_input, json_rows, json_table
from paceptron.readers.objects import frame_table, is_frame, object_input
from paceptron.readers.picture import PictureInput
from paceptron.readers.tables.header import Expected
from paceptron.readers.tables.names import columns_named
from paceptron.readers.tables.reader import Rows, TableInput, expected_by
from paceptron.readers.tables.table import Table
from paceptron.readers.tables.untyped import Grid, UntypedTable
from paceptron.readers.text import text_grid

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Data: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Source | File"

HEAD_BYTES, SHORT_HEAD_BYTES = 2**16, 256
# These media types say nothing of what a body holds.
VAGUE_TYPES = ("text/plain", "application/octet-stream")
GZIP_TYPES = ("application/gzip", "application/x-gzip")
NOT_ARFF = "Expected a table, got an ARFF file. Save it as CSV, with the attributes as its header."
_has_object_lines = re.compile(rb"\}\r?\n\{").search  # which no single JSON document has


@dataclass(eq=False, slots=True)
class File:
    """Bytes whose format is known, with the limits and options by which to read them."""

    source: Source
    format: "Format"
    limits: Limits
    reading: ReadOptions = AS_FOUND

    def content(self) -> bytes:
        with self.source() as file:
            return file.read()


@dataclass(frozen=True, eq=False)
class Format:
    signature: Callable[[bytes], object]  # tests a file's first bytes
    media_types: tuple[str, ...]  # the usual one first
    # Opens the file as a table. A workbook gives its sheets, for `open_table` to choose from.
    table: Callable[[File, Expected], Table | Iterable[Grid]]
    # A format that is no table, or need not be one, goes straight to rows. Its media type is believed.
    rows: Callable[[File, Schema], Input] | None = None
    # The rows of JSON as they came, which may be labelled cases.
    objects: Callable[[File], JsonRows] | None = None


def _text(file: File, expected: Expected) -> Table:
    return UntypedTable(text_grid(file.source, file.reading), file.limits, expected)


def _workbook(file: File, _: Expected) -> Iterable[Grid]:
    from paceptron.readers.xlsx import sheets  # openpyxl is slow to import

    return sheets(file.source, file.limits, file.reading.decimal, with_hidden=file.reading.sheet is not None)


def _parquet(file: File, _: Expected) -> Table:
    try:
        from paceptron.readers.parquet import parquet_table
    except ModuleNotFoundError:
        raise Unsupported(
            "Reading Parquet needs pyarrow, which is not installed here. Install paceptron[parquet], "
            "or save the table as CSV."
        ) from None
    return parquet_table(file.source, file.limits, file.reading.decimal)


def _arff(file: File, expected: Expected) -> Table:
    """An ARFF file as a text table, if its declarations pass for titles above plain rows. Any other is refused."""
    table = _text(file, expected)
    if table.header is not None or any(chunk.faults for chunk in table.chunks()):
        raise Unsupported(NOT_ARFF)
    return table


def _refuse(kind: str, *_: object) -> NoReturn:
    raise Unsupported(f"Expected a table, got {kind}. Save the table as CSV or as a plain .xlsx.")


def _json(
    signature: Callable[[bytes], object],
    types: tuple[str, ...],
    rows: Callable[[File, Schema], Input],
    is_body: bool = False,
) -> Format:
    def objects(file: File) -> JsonRows:
        return json_rows(file.source, file.limits, is_body)

    return Format(
        signature,
        types,
        lambda file, _: json_table(objects(file), file.limits, file.reading.decimal),
        rows,
        objects,
    )


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: re.match(pattern, head)


# A request's body, which alone can be a single row. curl sends the form type unless told otherwise.
JSON_BODY = _json(
    lambda _: False,
    ("application/json", "", "application/x-www-form-urlencoded"),
    lambda file, schema: document_input(file.content(), schema, file.limits),
    is_body=True,
)
JSON_LINES = _json(
    lambda _: False,
    tuple(f"application/{name}" for name in ("x-ndjson", "jsonl", "ndjson", "jsonlines", "x-jsonlines")),
    lambda file, schema: JsonLines(file.source, schema, file.limits),
)
JSON_FILE = _json(
    lambda head: is_json(head[:SHORT_HEAD_BYTES]),
    (),
    lambda file, schema: json_input(file.source, schema, file.limits),
)
PICTURE = Format(
    lambda head: is_picture(head[:SHORT_HEAD_BYTES]),
    tuple(f"image/{name}" for name in ("png", "jpeg", "webp", "gif", "bmp", "tiff", "heic", "heif", "avif")),
    partial(_refuse, "a picture"),
    lambda file, schema: PictureInput(file.content(), schema, file.limits),
)
XLSX = Format(
    _starts(rb"PK\x03\x04"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",), _workbook
)
PARQUET = Format(
    _starts(rb"PAR1[\x00-\x1f]"), ("application/vnd.apache.parquet", "application/x-parquet"), _parquet
)
ARFF = Format(_starts(rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s"), (), _arff)
# Windows calls a .csv file vnd.ms-excel.
TEXT = Format(
    lambda _: True,
    ("text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel"),
    _text,
)
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"ARROW1\x00": "an Arrow file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an HTML or XML document",
}
# The first whose signature fits is a file's format.
FORMATS = (
    JSON_BODY,
    JSON_LINES,
    JSON_FILE,
    Format(_starts(rb"%PDF-"), (), partial(_refuse, "a PDF document"), PICTURE.rows),
    PICTURE,
    XLSX,
    PARQUET,
    ARFF,
    *(Format(_starts(signature), (), partial(_refuse, kind)) for signature, kind in _NOT_READ.items()),
    TEXT,
)
_BY_MEDIA_TYPE = {media: format for format in FORMATS for media in format.media_types}


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def is_json_body(content_type: str, content: bytes) -> bool:
    """Whether a request's body is one JSON document."""
    if content_type == "application/json":  # as nearly every request has it
        return True
    media = media_type(content_type)
    if media in VAGUE_TYPES:
        return content[:64].lstrip().startswith(b"{") and not _has_object_lines(content)
    return media in JSON_BODY.media_types or media.endswith("+json")


def declared_format(content_type: str, content: bytes, is_upload: bool = False) -> Format | None:
    """The format that a request's media type stands for. None if that is left to its bytes, as a table's is."""
    if is_json_body(content_type, content):
        return None if is_upload else JSON_BODY
    media = media_type(content_type)
    format = PICTURE if media.startswith("image/") else _BY_MEDIA_TYPE.get(media)
    if format is None and not is_upload and media not in VAGUE_TYPES + GZIP_TYPES:
        usual = ", ".join(known.media_types[0] for known in FORMATS if known.media_types)
        raise Unsupported(
            f"Expected {usual} or multipart/form-data, got {quoted(media)}. Set Content-Type to one of those."
        )
    return format if format and format.rows else None


def file_of(
    source: Source, limits: Limits, reading: ReadOptions = AS_FOUND, format: Format | None = None
) -> File:
    """A file, which may be gzipped, in the format that was declared or else the one that its bytes show."""
    if format is not JSON_BODY:
        source = unpacked(source, limits)
    return File(source, format or _format_of(source), limits, reading)


def _format_of(source: Source) -> Format:
    with source() as file:
        head = file.read(HEAD_BYTES)
    return next(format for format in FORMATS if format.signature(head))


@contextmanager
def opened(data: Data, reading: ReadOptions = AS_FOUND) -> Iterator[File | Table]:
    """Open rows as a user hands them over, as a file or a table. A pipe can be read only until the block ends."""
    if isinstance(data, File):  # Clients call any JSON file ndjson, so labelled rows go by their bytes.
        yield file_of(data.source, data.limits) if data.format is JSON_LINES else data
    elif is_frame(data):
        yield frame_table(data, reading)
    elif isinstance(data, str | os.PathLike):
        try:
            with source_of(Path(data)) as source:
                yield file_of(source, OFFLINE, reading)
        except OSError as error:
            raise Unreadable(f"Cannot read {data}: {error.strerror}.") from None
    elif callable(data):
        yield file_of(data, OFFLINE, reading)
    else:
        raise InvalidInput(f"Expected a file's path or a DataFrame, got {type(data).__name__}.")


def title_of(data: Data, nameless: str = "a table") -> str:
    return quoted(Path(data).name) if isinstance(data, str | os.PathLike) else nameless


def file_input(file: File, schema: Schema) -> Input:
    """A file's rows for a model."""
    return file.format.rows(file, schema) if file.format.rows else table_input(file, schema)


def table_input(origin: File | Table, schema: Schema) -> TableInput:
    return open_table(origin, expected_by(schema), partial(TableInput, schema))


def as_input(rows: object, schema: Schema) -> Input:
    """An `Input` from an array, lists, dicts by name, a DataFrame or a path. One row need not be in a list."""
    if is_frame(rows):
        given = table_input(frame_table(rows), schema)
        given.index = rows.index
        return given
    if isinstance(rows, str | os.PathLike):
        try:
            return file_input(file_of(lambda: Path(rows).open("rb"), OFFLINE), schema)
        except OSError as error:
            raise Unreadable(f"Cannot read {rows}: {error.strerror}.") from None
    return object_input(rows, schema)


def read_table(content: bytes, schema: Schema, limits: Limits, *, reading: ReadOptions = AS_FOUND) -> Rows:
    """Read and validate a text table, an .xlsx workbook or a Parquet file."""
    if len(content) > limits.max_bytes:
        raise TooLarge(f"The file has over {limits.max_bytes:,} bytes. Send it in parts.")
    source = partial(io.BytesIO, content)
    if (format := _format_of(source)) is JSON_FILE:
        _refuse("JSON")
    return table_input(File(source, format, limits, reading), schema).whole()


def open_table(origin: File | Table, expected: Expected, read: Callable[[Table], T]) -> T:
    """Apply `read` to a table. Of a workbook, that is the named sheet, or else the one that `read` accepts."""
    if isinstance(origin, Table):
        return read(origin)
    try:
        found = origin.format.table(origin, expected)
        if isinstance(found, Table):
            return read(found)
    except (InvalidInput, Unreadable):
        if origin.format is ARFF:
            raise Unsupported(NOT_ARFF) from None
        raise

    def read_sheet(grid: Grid) -> T:
        return read(UntypedTable(grid, origin.limits, expected))

    sheet = origin.reading.sheet
    return _fitting(found, read_sheet) if sheet is None else read_sheet(_named(found, sheet))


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
    """What `read` makes of the one sheet that it accepts. It is an error if none fits, or if several do."""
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
