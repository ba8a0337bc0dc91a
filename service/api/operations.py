"""A model's entries in the OpenAPI document. They are plain dictionaries, so that many models cost little."""

import csv
import io
from typing import Any

from paceptron.limits import Limits
from paceptron.model import Model
from service.api.problems import PROBLEM
from service.api.shapes import FILE, TEXT, UPLOAD, Json, request_shape
from service.api.submission import JSON_LINES_TYPES, PARQUET, XLSX

JSON = "application/json"
PICTURE_KINDS = ("png", "jpeg", "webp", "gif", "bmp", "tiff", "heic", "heif", "avif")
TABLE_FILES = {"multipart/form-data": {"schema": UPLOAD}, XLSX: {"schema": FILE}, PARQUET: {"schema": FILE}}
FAILURES = {
    400: "The body cannot be parsed.",
    401: "API keys are set, and the request has none of them.",
    403: "The key may not change feedback, or a web page of another origin sent the request.",
    404: "No such model or version.",
    408: "The body did not arrive in time.",
    409: "The model has as many cases as it may.",
    413: "Over a limit.",
    415: "A media type or a compression that is not taken.",
    422: "A wrong count, name, type or value.",
    503: "There is no room for the request now, or no database for a route that needs one.",
}
POST_FAILURES = frozenset(FAILURES) - {403, 409}


def named(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}


def as_json(schema: str) -> Json:
    return {JSON: {"schema": named(schema)}}


def operation(name: str, tag: str, summary: str, content: Json, *failures: int, **more: Any) -> Json:
    error = as_json("InferenceError") if tag == "v2" else {PROBLEM: {"schema": named("Problem")}}
    responses = {"200": {"description": "Success.", "content": content}}
    for status in sorted(failures):
        responses[str(status)] = {"description": FAILURES[status], "content": error}
    return {"operationId": name, "tags": [tag], "summary": summary, "responses": responses, **more}


def _about(model: Model) -> str:
    return f"{model.report.description} {model.report.notice or ''}".strip()


def _example_row(model: Model) -> list[Any]:
    example = model.report.example["features"]
    return list(example.values()) if isinstance(example, dict) else example


def predict(model: Model, row: Json, query: list[Json], limits: Limits) -> Json:
    table = io.StringIO()
    csv.writer(table).writerows([model.schema.names, _example_row(model)])
    forms = request_shape(row, model.schema.takes_pictures, limits.max_rows)
    bodies = {
        JSON: {"schema": forms, "example": model.report.example},
        "text/csv": {"schema": TEXT, "example": table.getvalue()},
        JSON_LINES_TYPES[0]: {"schema": TEXT},
        **TABLE_FILES,
    }
    if model.schema.takes_pictures:
        bodies |= {f"image/{kind}": {"schema": FILE} for kind in PICTURE_KINDS}
    reply = {
        JSON: {"schema": {"oneOf": [named("SingleReply"), named("BatchReply")]}},
        "text/csv": {"schema": TEXT},
    }
    return operation(
        f"predict_{model.name}",
        "predict",
        f"Predict with {model.name}",
        reply,
        *POST_FAILURES,
        description=_about(model),
        parameters=query,
        requestBody={"required": True, "content": bodies},
    )


def infer(model: Model) -> Json:
    row = _example_row(model)
    inputs = [{"name": "features", "shape": [1, len(row)], "datatype": "FP64", "data": row}]
    if model.schema.category_columns:
        inputs = [
            {
                "name": feature.name,
                "shape": [1],
                "datatype": "BYTES" if feature.categories else "FP64",
                "data": [value],
            }
            for feature, value in zip(model.schema.features, row, strict=True)
        ]
    body = {JSON: {"schema": named("InferenceRequest"), "example": {"inputs": inputs}}}
    return operation(
        f"infer_{model.name}",
        "v2",
        f"Predict with {model.name}, by the Open Inference Protocol",
        as_json("InferenceReply") | {"application/octet-stream": {"schema": FILE}},
        *POST_FAILURES - {422},
        description=_about(model),
        requestBody={"required": True, "content": body},
    )
