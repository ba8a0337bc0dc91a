"""The Open Inference Protocol's input tensors, in JSON or binary, as an input for the model."""

import math
import struct
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.errors import InvalidInput, quoted
from paceptron.inputs.form import Input, Matrix
from paceptron.inputs.records import Columns, Records
from paceptron.inputs.values import GRID_SIDE
from paceptron.limits import Limits
from paceptron.model.schema import Schema as ModelSchema
from paceptron.tables.table import check_row_count
from service.api.v2.schemas import DTYPES, parameter


def _texts(raw: memoryview, count: int) -> list[str]:
    """Strings that each follow their length, in four bytes."""
    texts, at = [], 0
    for _ in range(count):
        end = at + 4 + struct.unpack_from("<I", raw, at)[0]
        texts.append(str(raw[at + 4 : end], "utf-8"))
        at = end
    if at != len(raw):
        raise ValueError
    return texts


def _values(tensor: dict[str, Any], raw: memoryview | None) -> list[Any] | NDArray[Any]:
    """A tensor's elements in row-major order, as many as its shape says."""
    name, shape, datatype = quoted(tensor["name"]), tensor["shape"], tensor["datatype"]
    count, values = math.prod(shape), tensor.get("data")
    if raw is not None:
        try:
            values = _texts(raw, count) if datatype == "BYTES" else np.frombuffer(raw, DTYPES[datatype])
        except (ValueError, struct.error):
            raise InvalidInput(
                f"The {len(raw)} bytes of {name} are not {count} values of {datatype}."
            ) from None
    elif not isinstance(values, list):
        raise InvalidInput(f"Expected {name} to have a list as data, or a binary_data_size.")
    else:
        for depth in range(1, len(shape)):
            if values and all(type(part) is list and len(part) == shape[depth] for part in values):
                values = list(chain.from_iterable(values))
    if len(values) != count:
        raise InvalidInput(
            f"The shape {shape} of {name} calls for {count} values, flat or nested so, got {len(values)}."
        )
    return values


def _unpack(tensors: list[dict[str, Any]], binary: memoryview) -> list[list[Any] | NDArray[Any]]:
    sizes = [parameter(tensor, "binary_data_size") for tensor in tensors]
    if (total := sum(filter(None, sizes))) != len(binary):
        raise InvalidInput(
            f"The inputs' binary_data_size add up to {total}, but {len(binary)} bytes follow the JSON."
        )
    found, at = [], 0
    for tensor, size in zip(tensors, sizes, strict=True):
        found.append(_values(tensor, None if size is None else binary[at : at + size]))
        at += size or 0
    return found


def is_upright_row(tensors: list[dict[str, Any]], schema: ModelSchema) -> bool:
    """Whether the input is one row shaped [n, 1], as MLServer's NumPy codec sends an array of one dimension."""
    width = len(schema.features)
    return _holds_rows(tensors, schema) and width > 1 and tensors[0]["shape"] == [width, 1]


def _holds_rows(tensors: list[dict[str, Any]], schema: ModelSchema) -> bool:
    return len(tensors) == 1 and schema.find(tensors[0]["name"]) is None


def _row_count(tensor: dict[str, Any], schema: ModelSchema) -> int:
    width, shape = len(schema.features), tensor["shape"]
    row_shapes = [[width], [GRID_SIDE, GRID_SIDE]] if schema.takes_pictures else [[width]]
    if shape not in [*row_shapes, [width, 1]] and shape[1:] not in row_shapes:
        raise InvalidInput(
            f"Expected {quoted(tensor['name'])} to have the shape [rows, {width}], got {shape}."
        )
    return int(math.prod(shape)) // width


def read_tensors(
    tensors: list[dict[str, Any]], binary: memoryview, schema: ModelSchema, limits: Limits
) -> Input:
    """One tensor holds whole rows, whatever its name. Tensors named for features hold a column each."""
    width, names = len(schema.features), [tensor["name"] for tensor in tensors]
    if _holds_rows(tensors, schema):
        check_row_count(_row_count(tensors[0], schema), limits)
        (values,) = _unpack(tensors, binary)
        if isinstance(values, list):
            return Records([values[at : at + width] for at in range(0, len(values), width)], schema)
        rows = values.reshape(-1, width)
        return Matrix(rows) if schema.is_plain and rows.dtype != bool else Records(rows, schema)
    count = tensors[0]["shape"][0]
    check_row_count(count, limits)
    if len(set(names)) < len(names) or any(
        tensor["shape"] not in ([count], [count, 1]) for tensor in tensors
    ):
        raise InvalidInput(
            f"Expected one input a column, each named once and with the shape [{count}] or [{count}, 1]."
        )
    return Columns(dict(zip(names, _unpack(tensors, binary), strict=True)), schema)
