"""How large a Parquet file is once unpacked, found before pyarrow sees it.

pyarrow allocates whatever a page's header asks for, has no limit to set, and aborts the process when asked
about the columns in some damaged footers. So the footer and the pages' headers are read here.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from paceptron.errors import TooLarge, Unsupported
from paceptron.limits import Limits
from paceptron.tables.parquet.thrift import I32, I64, LIST, STRUCT, Struct, read_struct
from paceptron.tables.table import check_row_count

# Fields of the footer, of an element of its schema, of a row group, and of a column's chunk in that.
_SCHEMA, _ROW_GROUPS = (2, LIST), (4, LIST)
_FIXED_LENGTH, _CHILDREN = (2, I32), (5, I32)
_CHUNKS, _ROWS = (1, LIST), (3, I64)
_ABOUT_CHUNK, _VALUES, _DATA_AT, _DICTIONARY_AT = (3, STRUCT), (5, I64), (9, I64), (11, I64)
# Fields of a page's header, and of the struct in it that says what kind of page it is.
_UNPACKED_SIZE, _PACKED_SIZE = (2, I32), (3, I32)
_DATA, _DICTIONARY, _DATA_V2 = (5, STRUCT), (7, STRUCT), (8, STRUCT)
_COUNT, _ENCODING = (1, I32), {_DATA: (2, I32), _DATA_V2: (4, I32)}
_DELTA_TEXT_ENCODINGS = 6, 7

_MAX_PAGE, _MAX_HEADER = 2**28, 2**15
# The least that each thing counts for, in bytes, since each takes memory or time beyond its own bytes.
_A_THRIFT_BYTE, _A_CELL, _A_PAGE, _A_LISTED_VALUE = 16, 2, 512, 8


@dataclass(frozen=True)
class Sizes:
    rows: int
    # For each column of text that is stored as differences, the most bytes that a value can have. Else 0.
    longest_deltas: list[int]
    fixed_row_bytes: int  # of the columns whose values have one length


def check_size(unpacked: int, limits: Limits) -> None:
    if unpacked > limits.max_bytes:
        raise TooLarge(f"Unpacked, the Parquet file is over {limits.max_bytes:,} bytes. Send it in parts.")


def checked_sizes(file: BinaryIO, limits: Limits) -> Sizes:
    footer = _footer(file, limits)
    _, *columns = footer[_SCHEMA]
    if any(column.get(_CHILDREN) for column in columns):
        raise Unsupported(
            "Expected one value in each cell, but the Parquet file has a column of lists or records. "
            "Leave it out, or give each of its parts a column."
        )
    groups = footer[_ROW_GROUPS]
    rows = sum(abs(group[_ROWS]) for group in groups)
    check_row_count(rows, limits)
    fixed = sum(abs(column.get(_FIXED_LENGTH, 0)) for column in columns)
    check_size(rows * max(fixed, _A_CELL * len(columns)), limits)

    longest, total = [0] * len(columns), 0
    for group in groups:
        for index, chunk in enumerate(group[_CHUNKS]):
            for size, has_deltas in _pages(file, chunk[_ABOUT_CHUNK], group[_ROWS]):
                total += max(size, _A_PAGE)
                check_size(total, limits)
                if has_deltas:
                    longest[index] = max(longest[index], size)
    return Sizes(rows, longest, fixed)


def _footer(file: BinaryIO, limits: Limits) -> Struct:
    end = file.seek(-8, io.SEEK_END)
    size, signature = int.from_bytes(file.read(4), "little"), file.read(4)
    if signature != b"PAR1" or size > end:
        raise ValueError("the file is cut short")
    check_size(_A_THRIFT_BYTE * size, limits)
    file.seek(end - size)
    return read_struct(io.BytesIO(file.read(size)))


def _pages(file: BinaryIO, chunk: Struct, rows: int) -> Iterator[tuple[int, bool]]:
    """The bytes that each page takes in memory, and whether it holds text as differences."""
    start, values = chunk[_DATA_AT], 0
    if 0 < chunk.get(_DICTIONARY_AT, 0) < start:
        start = chunk[_DICTIONARY_AT]
    while values < rows:
        file.seek(start)
        window = io.BytesIO(file.read(_MAX_HEADER))
        header = read_struct(window)
        (kind,) = header.keys() & {_DATA, _DICTIONARY, _DATA_V2}
        size, packed, count = header[_UNPACKED_SIZE], header[_PACKED_SIZE], header[kind][_COUNT]
        if min(size, packed, count) < 0:
            raise ValueError("a page has a negative size")
        start += window.tell() + packed
        has_deltas = kind != _DICTIONARY and header[kind][_ENCODING[kind]] in _DELTA_TEXT_ENCODINGS
        if kind == _DICTIONARY or has_deltas:
            size = max(size, _A_LISTED_VALUE * count)
        if kind != _DICTIONARY:
            values += count
        if size > _MAX_PAGE:
            raise TooLarge(f"The Parquet file has a page of over {_MAX_PAGE:,} bytes. Write smaller pages.")
        yield max(size, _A_THRIFT_BYTE * window.tell()), has_deltas
    if not values == chunk[_VALUES] == rows:
        raise ValueError("the pages do not hold the rows that the footer claims")
