"""Tells from its bytes what kind of file a table came in, and opens it."""

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from paceptron.errors import InvalidInput, PaceptronError, Unreadable, Unsupported, quoted
from paceptron.limits import Limits
from paceptron.tables.delimited import text_grid
from paceptron.tables.grid import Grid, Source
from paceptron.tables.header import Expected
from paceptron.tables.names import columns_named, listed
from paceptron.tables.options import ReadOptions
from paceptron.tables.table import Table
from paceptron.tables.untyped import UntypedTable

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
        from paceptron.tables.xlsx.workbook import sheets  # openpyxl is slow to import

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
        from paceptron.tables.parquet.file import parquet_table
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
