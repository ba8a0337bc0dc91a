"""The marshmallow schemas that validate an inference request, and that describe it in /openapi.json."""

from collections.abc import Mapping
from typing import Any

from marshmallow import EXCLUDE, ValidationError, fields, validate

from service.api.schemas import Acyclic

MAX_INPUTS = 4096
DTYPES = {"BOOL": "?"} | {
    f"{name}{bits}": f"<{code}{bits // 8}"
    for name, code in (("INT", "i"), ("UINT", "u"), ("FP", "f"))
    for bits in (8, 16, 32, 64)
    if (name, bits) != ("FP", 8)
}


class ShortList(fields.List[Any]):
    """marshmallow checks a list's length only after it has loaded every item, however many."""

    def __init__(self, inner: fields.Field[Any], most: int, **options: Any) -> None:
        super().__init__(inner, metadata={"maxItems": most}, **options)

    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        if isinstance(value, list) and len(value) > self.metadata["maxItems"]:
            raise ValidationError(f"expected at most {self.metadata['maxItems']} items, got {len(value)}")
        return super()._deserialize(value, attr, data, **kwargs)


class Lenient(Acyclic):
    """The protocol lets clients add parameters of their own."""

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
