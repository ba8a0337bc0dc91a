"""The headers of a Parquet file's pages.

pyarrow allocates whatever a page's header asks for, and has no limit to set. The sizes in the footer need not
agree with those headers, so the headers themselves are read first. They are in Thrift's compact protocol.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

# Thrift's types.
_TRUTHS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12
_MAX_DEPTH, _MAX_FIELDS, _MAX_INTEGER_BYTES = 3, 16, 10

# The fields of a page's header. Each of the last three is a struct, whose first field counts the values.
_UNPACKED_SIZE, _PACKED_SIZE, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_ENCODING_FIELD = {_DATA: 2, _DATA_V2: 4}
_DELTA_LENGTHS, _DELTA_PREFIXES = 6, 7  # encodings of text
# What pyarrow keeps for each entry of a dictionary, or each value of those encodings, beside its bytes.
_BYTES_A_VALUE = 8


@dataclass(frozen=True)
class Page:
    size: int  # in memory
    values: int  # none, for a dictionary
    has_deltas: bool  # then each of its values may be as long as the whole page


def pages(file: BinaryIO, start: int, end: int) -> Iterator[Page]:
    """The pages between two places in the file. Damage is a `ValueError` or a `LookupError`."""
    while start < end:
        file.seek(start)
        header = _struct(file, _MAX_DEPTH)
        kinds = [kind for kind in (_DATA, _DICTIONARY, _DATA_V2) if kind in header]
        (kind,) = kinds
        size, packed, count = header[_UNPACKED_SIZE], header[_PACKED_SIZE], header[kind][1]
        if min(size, packed, count) < 0:
            raise ValueError("a page has a negative size")
        start = file.tell() + packed
        encoding = None if kind == _DICTIONARY else header[kind][_ENCODING_FIELD[kind]]
        has_deltas = encoding in (_DELTA_LENGTHS, _DELTA_PREFIXES)
        if kind == _DICTIONARY or has_deltas:
            size = max(size, _BYTES_A_VALUE * count)
        yield Page(size, 0 if kind == _DICTIONARY else count, has_deltas)


def _struct(file: BinaryIO, depth: int) -> dict[int, Any]:
    """A struct's integers and structs, by field. No page's header holds a type other than those read here."""
    fields: dict[int, Any] = {}
    field = 0
    for _ in range(_MAX_FIELDS):
        step, kind = divmod(file.read(1)[0], 16)
        if not kind:
            return fields
        field = field + step if step else _signed(file)
        if field in fields or not 0 < field <= _MAX_FIELDS * 16:
            break
        if kind in _INTEGERS:
            fields[field] = _signed(file)
        elif kind == _STRUCT and depth > 1:
            fields[field] = _struct(file, depth - 1)
        elif kind == _BINARY:
            file.seek(_unsigned(file), 1)
        elif kind not in _TRUTHS:
            break
    raise ValueError("not a page's header")


def _unsigned(file: BinaryIO) -> int:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    value = 0
    for place in range(_MAX_INTEGER_BYTES):
        more, bits = divmod(file.read(1)[0], 128)
        value |= bits << (7 * place)
        if not more:
            return value
    raise ValueError("an integer that does not end")


def _signed(file: BinaryIO) -> int:
    half, is_negative = divmod(_unsigned(file), 2)
    return -half - 1 if is_negative else half
