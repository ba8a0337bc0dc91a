"""Tells from its bytes what kind of file a table came in."""

import re
from collections.abc import Callable
from typing import TypeVar

from paceptron.errors import InvalidInput, PaceptronError, Unreadable, Unsupported, quoted
from paceptron.limits import Limits
from paceptron.tables.delimited import text_grid
from paceptron.tables.grid import Grid, Source

T = TypeVar("T")

_OTHER_KINDS = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1\x00": "an Arrow file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF....WEBP|BM....\x00{4})|II\*\x00|MM\x00\*": "a picture",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an HTML or XML document",
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "JSON",
}


def open_table(source: Source, limits: Limits, read: Callable[[Grid], T]) -> T:
    """Apply `read` to a text file, or to the one visible sheet of a workbook that it finds no fault with."""
    with source() as file:
        head = file.read(256)
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, head):
            raise Unsupported(f"Expected a table, got {kind}. Save the table as CSV or as a plain .xlsx.")
    if not head.startswith(b"PK\x03\x04"):
        return read(text_grid(source))

    from paceptron.tables.xlsx.workbook import sheets  # openpyxl is slow to import

    found: dict[str | None, T] = {}
    refusals: dict[str | None, PaceptronError] = {}
    for grid in sheets(source, limits):
        try:
            found[grid.sheet] = read(grid)
        except InvalidInput as error:
            refusals[grid.sheet] = error
        if len(found) > 1:
            names = " and ".join(map(quoted, found))
            raise InvalidInput(f"Expected one table, but the sheets {names} both fit. Hide or delete one.")
    if found:
        return found.popitem()[1]
    if not refusals:
        raise Unreadable("Expected a table, but the workbook has no visible sheet with anything on it.")
    if len(refusals) == 1:
        raise refusals.popitem()[1]
    reasons = " ".join(f"Sheet {quoted(name)}: {error}" for name, error in list(refusals.items())[:3])
    raise InvalidInput(f"None of the workbook's {len(refusals)} sheets fits. {reasons}")
