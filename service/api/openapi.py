"""The OpenAPI document, made from the marshmallow schemas and the models that are loaded."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import fields

import paceptron
from paceptron.model import Model
from paceptron.model.schema import ID_COLUMN, UNSEEN, Feature
from paceptron.model.schema import Schema as ModelSchema
from service.api import replies
from service.api.problems import PROBLEM
from service.api.schemas import Id, Image, Query, RowField, RowsField, request_schemas
from service.api.submission import XLSX
from service.api.v2.tensors import InferenceRequest
from service.settings import Settings

Json = dict[str, Any]

JSON = "application/json"
FILE = {"type": "string", "format": "binary"}
FAILURES = {
    400: "The body cannot be parsed.",
    401: "API keys are set, and the request has none of them.",
    404: "No such model or version.",
    408: "The body did not arrive in time.",
    413: "Over a limit.",
    415: "A media type that the model does not take.",
    422: "A wrong count, name, type or value.",
}


def _value(feature: Feature) -> Json:
    kind = "string" if feature.categories else "number"
    rule = (
        {"examples": feature.categories}
        if feature.categories
        else {"minimum": feature.minimum, "maximum": feature.maximum}
    )
    truths = feature.code("true") != UNSEEN or feature.code("false") != UNSEEN
    others = ["boolean"] * truths + ["null"] * feature.nullable
    return {"type": [kind, *others] if others else kind, **rule}


def _list(items: Json, size: int) -> Json:
    return {"type": "array", "minItems": size, "maxItems": size, **items}


def _row(schema: ModelSchema) -> Json:
    values = list(map(_value, schema.features))
    alike = all(value == values[0] for value in values)
    ids = [name for name, role in schema.spare_columns.items() if role == ID_COLUMN]
    by_name = {
        "type": "object",
        "description": "Case, spaces and punctuation in names do not count, and /model-info lists aliases.",
        "properties": {name: {"description": "Not used."} for name in schema.spare_columns}
        | dict.fromkeys(["id", *ids], _field(None, Id(allow_none=True)))
        | dict(zip(schema.names, values, strict=True)),
        "required": [feature.name for feature in schema.features if not feature.nullable],
        "additionalProperties": False,
    }
    forms = [_list({"items": values[0]} if alike else {"prefixItems": values}, len(values)), by_name]
    if schema.takes_pictures:
        forms.append(_list({"items": _list({"items": values[0]}, 8)}, 8))
    return {"anyOf": forms}


def _field(_converter: object, field: fields.Field[Any], **_: Any) -> Json:
    """What apispec cannot know: the JSON Schema of our own fields."""
    if isinstance(field, RowsField):
        return {
            "type": "array",
            "minItems": 1,
            "maxItems": field.limits.max_rows,
            "items": _row(field.model_schema),
        }
    if isinstance(field, RowField):
        return _row(field.model_schema)
    if isinstance(field, Image):
        return {"type": "string", "description": "A picture file, as base64 or a data URL."}
    if isinstance(field, Id):
        return {"type": ["string", "integer", "null"], "minimum": -(2**53) + 1, "maximum": 2**53 - 1}
    return {}


def _operation(name: str, tag: str, summary: str, content: Json, *failures: int, **more: Any) -> Json:
    error = (
        {JSON: {"schema": replies.InferenceError}} if tag == "v2" else {PROBLEM: {"schema": replies.Problem}}
    )
    responses = {
        str(status): {"description": FAILURES[status], "content": dict(error)} for status in failures
    }
    responses["200"] = {"description": "Success.", "content": content}
    return {
        "operationId": name,
        "tags": [tag],
        "summary": summary,
        "responses": dict(sorted(responses.items())),
        **more,
    }


def _example_row(model: Model) -> list[Any]:
    example = model.report.example["features"]
    return list(example.values()) if isinstance(example, dict) else example


def _predict(model: Model, settings: Settings) -> Json:
    forms = dict(request_schemas(model, settings.limits))
    table = io.StringIO()
    csv.writer(table).writerows([model.schema.names, _example_row(model)])
    upload = {
        "type": "object",
        "properties": {"file": FILE},
        "required": ["file"],
        "additionalProperties": False,
    }
    files = {"multipart/form-data": {"schema": upload}, XLSX: {"schema": FILE}}
    if model.schema.takes_pictures:
        files |= {f"image/{kind}": {"schema": FILE} for kind in ("png", "jpeg", "webp", "gif", "bmp", "tiff")}
    else:
        del forms["image"]
    bodies = {
        JSON: {"schema": {"oneOf": list(forms.values())}, "example": model.report.example},
        "text/csv": {"schema": {"type": "string"}, "example": table.getvalue()},
    }
    reply = {
        JSON: {"schema": {"oneOf": [replies.SingleReply, replies.BatchReply]}},
        "text/csv": {"schema": {"type": "string"}},
    }
    return _operation(
        f"predict_{model.name}",
        "predict",
        f"Predict with {model.name}",
        reply,
        *FAILURES,
        description=f"{model.report.description} {model.report.notice or ''}".strip(),
        parameters=[{"in": "query", "schema": Query}],
        requestBody={"required": True, "content": bodies | files},
    )


def _infer(model: Model) -> Json:
    inputs = [
        {
            "name": feature.name,
            "shape": [1],
            "datatype": "BYTES" if feature.categories else "FP64",
            "data": [value],
        }
        for feature, value in zip(model.schema.features, _example_row(model), strict=True)
    ]
    if not model.schema.category_columns:
        inputs = [
            {"name": "features", "shape": [1, len(inputs)], "datatype": "FP64", "data": _example_row(model)}
        ]
    return _operation(
        f"infer_{model.name}",
        "v2",
        f"Predict with {model.name}, by the Open Inference Protocol",
        {JSON: {"schema": replies.InferenceReply}, "application/octet-stream": {"schema": FILE}},
        *FAILURES.keys() - {422},
        requestBody={
            "required": True,
            "content": {JSON: {"schema": InferenceRequest, "example": {"inputs": inputs}}},
        },
    )


def _schema_name(schema: Any) -> Any:
    """Schemas made for one model have no name, and so are written in place."""
    name = (schema if isinstance(schema, type) else type(schema)).__name__
    return None if name == "GeneratedSchema" else name


def document(models: Iterable[Model], settings: Settings) -> Json:
    plugin = MarshmallowPlugin(_schema_name)
    about = {"description": "Perceptrons whose answers come with a PAC guarantee. Not a medical device."}
    spec = APISpec("Paceptron", paceptron.__version__, "3.1.0", [plugin], info=about)
    converter: Any = plugin.converter
    converter.add_attribute_function(_field)
    if settings.api_keys:
        spec.components.security_scheme("bearer", {"type": "http", "scheme": "bearer"})
        spec.components.security_scheme("key", {"type": "apiKey", "in": "header", "name": "X-API-Key"})
        spec.options["security"] = [{"bearer": []}, {"key": []}]

    names = []
    for model in models:
        names.append(model.name)
        spec.path(f"/predict/{model.name}", operations={"post": _predict(model, settings)})
        spec.path(f"/v2/models/{model.name}/infer", operations={"post": _infer(model)})
    which = [
        {"in": "path", "name": "name", "schema": {"type": "string", "enum": names}},
        {"in": "query", "schema": Query(only=["version"])},
    ]
    plain = {JSON: {"schema": {"type": "object"}}}
    gets = {
        "/model-info": _operation(
            "all_models", "describe", "Describe every model", {JSON: {"schema": replies.AllModels}}, 401
        ),
        "/model-info/{name}": _operation(
            "one_model",
            "describe",
            "Describe one model",
            {JSON: {"schema": replies.ModelInfo}},
            401,
            404,
            422,
            parameters=which,
        ),
        "/health/live": _operation("live", "operate", "Whether the process answers", plain, security=[]),
        "/health/ready": _operation("ready", "operate", "Whether the models are loaded", plain, security=[]),
        "/metrics": _operation(
            "metrics", "operate", "Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}}, 401
        ),
    }
    for path, operation in gets.items():
        spec.path(path, operations={"get": operation})
    return spec.to_dict()
