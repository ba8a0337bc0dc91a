"""A Parquet file as a typed table. The byte limit counts its pages unpacked, and its cells spelled out.

pyarrow allocates whatever a page's header asks for, has no limit to set, and aborts the process when asked
about the columns in some damaged footers. So the footer and the pages' headers, which are in Thrift's compact
protocol, are read here before pyarrow sees the file.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from paceptron.errors import InvalidInput, TooLarge, Unreadable, Unsupported
from paceptron.limits import Limits, check_row_count
from paceptron.readers.files import Source
from paceptron.readers.tables.numbers import Numbers
from paceptron.readers.tables.table import CellColumns, TypedTable, typed_column

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID = range(1, 14)

# A field's key is its number and its type, since Thrift skips a field whose type is not the expected one.
Struct = dict[tuple[int, int], Any]

_MAX_DEPTH, _MAX_INTEGER_BYTES = 12, 10
_LONG_LIST = 15  # In place of a list's length, this says that the length follows as an integer.
_SIZES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8, UUID: 16}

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

_DAMAGE = (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_MAX_BATCH_BYTES, _BUFFER = 2**25, 2**16


def read_struct(file: BinaryIO, depth: int = 0) -> Struct:
    """A struct's integers, lists and structs. Its other fields are None."""
    fields: Struct = {}
    field = 0
    while True:
        step, kind = divmod(file.read(1)[0], 16)
        if not kind:
            return fields
        field = field + step if step else _signed(file)
        if (field, kind) in fields or not -(2**15) <= field < 2**15:  # a writer may add fields of its own
            raise ValueError("a field comes twice, or its number is over 16 bits")
        # Outside a list, a boolean has no bytes of its own: its type says whether it is true.
        fields[field, kind] = None if kind in (TRUE, FALSE) else _value(file, kind, depth + 1)


def _value(file: BinaryIO, kind: int, depth: int) -> Any:
    if kind in (I16, I32, I64):
        return _signed(file)
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if kind == STRUCT:
        return read_struct(file, depth)
    if kind == MAP:
        length = _unsigned(file)
        kinds = divmod(file.read(1)[0], 16) if length else ()
        return [_value(file, kind, depth + 1) for _ in range(length) for kind in kinds]
    if kind in (LIST, SET):
        length, kind = divmod(file.read(1)[0], 16)
        return [
            _value(file, kind, depth + 1) for _ in range(_unsigned(file) if length == _LONG_LIST else length)
        ]
    size = _unsigned(file) if kind == BINARY else _SIZES[kind]
    if size:
        file.seek(size - 1, 1)
        if not file.read(1):
            raise ValueError("cut short")
    return None


def _unsigned(file: BinaryIO) -> int:
    """A varint: seven bits in each byte, the lowest first. The eighth bit says that more bytes follow."""
    value = 0
    for place in range(_MAX_INTEGER_BYTES):
        more, bits = divmod(file.read(1)[0], 128)
        value |= bits << (7 * place)
        if not more:
            return value
    raise ValueError("an integer does not end")


def _signed(file: BinaryIO) -> int:
    half, is_negative = divmod(_unsigned(file), 2)
    return -half - 1 if is_negative else half


@dataclass(frozen=True)
class Sizes:
    rows: int
    # For each column of text that is stored as differences, the most bytes that a value can have. Else 0.
    longest_deltas: list[int]
    fixed_row_bytes: int  # the bytes that a row takes in the columns of fixed-length values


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


def parquet_table(source: Source, limits: Limits, decimal: str | None) -> TypedTable:
    with _opened(source) as file:
        sizes = checked_sizes(file, limits)
        parquet = pq.ParquetFile(file)
        names = parquet.schema_arrow.names
        ranges = _range_indexes(parquet.schema_arrow.metadata or {}, sizes.rows)
    if not names:
        raise InvalidInput("Expected at least one column of data, got none.")
    ranges = [(name, values) for name, values in ranges if name not in names]
    names += [name for name, _ in ranges]
    # An index that pandas stored with no name goes first, as in its CSV.
    order = sorted(range(len(names)), key=lambda index: not _PANDAS_INDEX.fullmatch(names[index]))
    header = ["" if _PANDAS_INDEX.fullmatch(names[index]) else names[index] for index in order]
    # Read as a dictionary, a long text that many rows share takes its room only once.
    as_dictionaries = [index for index, longest in enumerate(sizes.longest_deltas) if not longest]
    options = {"metadata": parquet.metadata, "read_dictionary": as_dictionaries}

    def batches(rows: int) -> Iterator[CellColumns]:
        start = 0
        for columns in _batches(source, options, sizes, limits, rows):
            end = start + len(columns[0])
            columns += [typed_column(values[start:end]) for _, values in ranges]
            yield [columns[index] for index in order]
            start = end

    return TypedTable(header, len(header), sizes.rows, batches, limits, decimal)


def _range_indexes(metadata: dict[bytes, bytes], rows: int) -> list[tuple[str, range]]:
    """pandas writes an index of evenly spaced numbers as a range in the metadata, with no column.

    Its default index is left out, and so is one that no longer fits because another tool has dropped rows.
    """
    for index in orjson.loads(metadata.get(b"pandas", b"{}")).get("index_columns", ()):
        if isinstance(index, dict) and index["kind"] == "range":
            values, name = range(index["start"], index["stop"], index["step"]), index["name"]
            if len(values) == rows and (name is not None or values != range(rows)):
                return [("__index_level_0__" if name is None else str(name), values)]
    return []


@contextmanager
def _opened(source: Source) -> Iterator[BinaryIO]:
    with source() as file:
        try:
            yield file
        except _DAMAGE:
            raise Unreadable(
                "The Parquet file is damaged. Write it again, or save the table as CSV."
            ) from None


def _batches(
    source: Source, options: dict[str, Any], sizes: Sizes, limits: Limits, rows: int
) -> Iterator[list[Sequence[str]]]:
    most_rows = max(1, _MAX_BATCH_BYTES // (sum(sizes.longest_deltas) + sizes.fixed_row_bytes + 1))
    characters = count = 0
    with _opened(source) as file:
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False, **options)
        for batch in parquet.iter_batches(min(rows, most_rows), use_threads=False):
            batch.validate(full=True)
            columns = list(map(_cells, batch.columns))
            characters += sum(sum(map(len, cells)) for cells in columns if not isinstance(cells, Numbers))
            check_size(characters, limits)
            count += batch.num_rows
            yield columns
        if count != sizes.rows:
            raise ValueError("the pages do not hold the rows that they claim")


def _cells(array: Any) -> Sequence[str]:
    """An Arrow array as cells. It avoids `to_numpy`, which would import pandas where that is installed."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        places = array.indices.to_pylist()
        used = list(set(places) - {None})
        texts = dict(
            zip(used, typed_column([array.dictionary[place].as_py() for place in used]), strict=True)
        )
        return [texts.get(place, "") for place in places]
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not array.null_count):
        letter = "f" if pa.types.is_floating(kind) else "u" if pa.types.is_unsigned_integer(kind) else "i"
        values = np.frombuffer(array.buffers()[1], f"{letter}{kind.byte_width}", array.offset + len(array))
        values = values[array.offset :]
        return Numbers(np.where(array.is_null().to_pylist(), np.nan, values) if array.null_count else values)
    if pa.types.is_temporal(kind):
        array = array.cast(pa.string())
    return typed_column(array.to_pylist())
