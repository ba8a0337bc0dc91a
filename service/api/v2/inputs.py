"""The Open Inference Protocol's request: its schema, and its tensors, in JSON or binary, as rows for a model."""

import math
import struct
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
from marshmallow import EXCLUDE, ValidationError, fields, validate
from numpy.typing import NDArray

from paceptron.errors import InvalidInput, quoted
from paceptron.limits import Limits, check_row_count
from paceptron.model.rows import Input, Matrix
from paceptron.model.schema import Schema as ModelSchema
from paceptron.readers.json import Acyclic
from paceptron.readers.records import GRID_SIDE, NamedColumns, Records, as_list

MAX_INPUTS = 4096
DTYPES = {"BOOL": "?"} | {
    f"{name}{bits}": f"<{code}{bits // 8}"
    for name, code in (("INT", "i"), ("UINT", "u"), ("FP", "f"))
    for bits in (8, 16, 32, 64)
    if (name, bits) != ("FP", 8)
}


class ShortList(fields.List[Any]):
    """A list whose length is checked first. marshmallow would check it only after loading every item."""

    def __init__(self, inner: fields.Field[Any], most: int, **options: Any) -> None:
        super().__init__(inner, metadata={"maxItems": most}, **options)

    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        if isinstance(value, list) and len(value) > self.metadata["maxItems"]:
            raise ValidationError(f"expected at most {self.metadata['maxItems']} items, got {len(value)}")
        return super()._deserialize(value, attr, data, **kwargs)


class Lenient(Acyclic):
    """A schema that ignores unknown fields, since the protocol lets clients add parameters of their own."""

    class Meta:
        unknown = EXCLUDE


class Parameters(Lenient):
    content_type = fields.Raw(allow_none=True)
    binary_data_size = fields.Integer(strict=True, validate=validate.Range(0))
    binary_data = fields.Boolean()
    binary_data_output = fields.Boolean()
    classification = fields.Integer(
        validate=validate.Equal(0, error="Triton's classification is not supported")
    )


class InputTensor(Lenient):
    name = fields.String(required=True)
    shape = ShortList(
        fields.Integer(strict=True, validate=validate.Range(1)), 3, required=True, validate=validate.Length(1)
    )
    datatype = fields.String(required=True, validate=validate.OneOf([*DTYPES, "BYTES"]))
    data = fields.Raw(allow_none=True, metadata={"type": "array", "items": {}})
    parameters = fields.Nested(Parameters, allow_none=True)


class RequestedOutput(Lenient):
    name = fields.String(required=True)
    parameters = fields.Nested(Parameters, allow_none=True)


class InferenceRequest(Lenient):
    id = fields.String(allow_none=True)
    parameters = fields.Nested(Parameters, allow_none=True)
    inputs = ShortList(fields.Nested(InputTensor), MAX_INPUTS, required=True, validate=validate.Length(1))
    outputs = ShortList(fields.Nested(RequestedOutput), 16, allow_none=True)


def parameter(holder: dict[str, Any], name: str, default: Any = None) -> Any:
    return (holder.get("parameters") or {}).get(name, default)


def _unframed(raw: memoryview, count: int) -> list[str]:
    """The strings of a binary tensor, each of which follows its length in four bytes."""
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
            values = _unframed(raw, count) if datatype == "BYTES" else np.frombuffer(raw, DTYPES[datatype])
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


def _rows_with_ids(
    tensors: list[dict[str, Any]], binary: memoryview, schema: ModelSchema, limits: Limits
) -> Input:
    step = -1 if tensors[0]["name"] == "id" else 1
    count = _row_count(tensors[::step][0], schema)
    check_row_count(count, limits)
    values, ids = map(as_list, _unpack(tensors, binary)[::step])
    if len(ids) != count:
        raise InvalidInput(f"Expected an id for each of the {count:,} rows, got {len(ids):,}.")
    width = len(schema.features)
    rows = [[*values[row * width : (row + 1) * width], ids[row]] for row in range(count)]
    return Records(rows, schema, names=(*schema.names, "id"))


def read_tensors(
    tensors: list[dict[str, Any]], binary: memoryview, schema: ModelSchema, limits: Limits
) -> Input:
    """The tensors as rows. A lone one holds whole rows, unless it is named for a feature: those hold a column each.

    Beside either, one that is called `id` holds the rows' ids.
    """
    width, names = len(schema.features), [tensor["name"] for tensor in tensors]
    if len(names) == 2 and names.count("id") == 1 and not schema.positions(names):
        return _rows_with_ids(tensors, binary, schema, limits)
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
    return NamedColumns(dict(zip(names, _unpack(tensors, binary), strict=True)), schema)
