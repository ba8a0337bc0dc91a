"""Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages.

Damage is a `ValueError` or a `LookupError`.
"""

from typing import Any, BinaryIO

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID = range(1, 14)

# By number and type, since Thrift passes over a field that has another type than it expects.
Struct = dict[tuple[int, int], Any]

_MAX_DEPTH, _MAX_INTEGER_BYTES = 12, 10
_LONG_LIST = 15  # says that the length follows
_SIZES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8, UUID: 16}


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
        # Outside a list, a truth value is all in its type.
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
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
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
