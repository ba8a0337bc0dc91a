"""The OpenAPI document, made from the marshmallow schemas, `paths.toml` and the models that are loaded.

A model's entries are plain dictionaries, so that many models cost little.
"""

import csv
import io
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import marshmallow
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import fields

import paceptron
from paceptron.limits import Limits
from paceptron.model import Model
from paceptron.model.schema import ID_COLUMN, MAX_TEXT_LENGTH, Feature, Schema
from paceptron.readers import formats
from paceptron.readers.json import REQUESTS, Id
from paceptron.readers.records import GRID_SIDE
from service.api import monitoring
from service.api.messages import Query
from service.api.openapi import replies
from service.api.openapi.replies import CaseList, DeletionReply, EvaluationReply, FeedbackReply, MonitorReply
from service.api.v2.inputs import InferenceRequest
from service.runtime.problems import PROBLEM
from service.settings import Settings

Json = dict[str, Any]

ID = {"type": ["string", "integer", "null"], "minimum": -(2**53) + 1, "maximum": 2**53 - 1}
FILE = {"type": "string", "format": "binary"}
TEXT = {"type": "string"}

JSON = "application/json"

FAILURES = {
    400: "The body cannot be parsed.",
    401: "API keys are set, and the request has none of them.",
    403: "The key may not change feedback, or a web page of another origin sent the request.",
    404: "No such model, version or recorded id.",
    408: "The body did not arrive in time.",
    409: "The model has as many cases as it may.",
    413: "Over a limit.",
    415: "A media type or a compression that is not taken.",
    422: "A wrong count, name, type or value.",
    503: "There is no room for the request now, or no database for a route that needs one.",
}
POST_FAILURES = frozenset(FAILURES) - {403, 409}

ABOUT = "Classifiers whose answers come with a PAC guarantee."
# The schemas that the entries refer to by name.
NAMED: dict[str, type[marshmallow.Schema]] = {
    "SingleReply": replies.SingleReply,
    "BatchReply": replies.BatchReply,
    "ModelInfo": replies.ModelInfo,
    "AllModels": replies.AllModels,
    "Problem": replies.Problem,
    "InferenceRequest": InferenceRequest,
    "InferenceReply": replies.InferenceReply,
    "InferenceError": replies.InferenceError,
    "LabelledCases": CaseList,
    "FeedbackReply": FeedbackReply,
    "DeletionReply": DeletionReply,
    "MonitorReply": MonitorReply,
    "EvaluationReply": EvaluationReply,
    "LookupReply": replies.LookupReply,
}
QUERIES = {
    "predict": Query(),
    "version": monitoring.VERSION_QUERY,
    "feedback": monitoring.FEEDBACK_QUERY,
    "evaluation": monitoring.EVALUATION_QUERY,
    "deletion": monitoring.DELETION_QUERY,
}
SHARED_PATHS = tomllib.loads(files("service.api.openapi").joinpath("paths.toml").read_text())
KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def _value(feature: Feature) -> Json:
    rule: Json = {"minimum": feature.minimum, "maximum": feature.maximum}
    kinds = ["number", "string"] if feature.unit else ["number"]
    if feature.categories:
        rule, kinds = {"examples": feature.categories}, ["string", "number"]
    if feature.verbatim:
        rule["maxLength"] = MAX_TEXT_LENGTH
    if feature.entry(True) is not None or feature.entry(False) is not None:
        kinds.append("boolean")
    if feature.nullable:
        kinds.append("null")
    return {"type": kinds if len(kinds) > 1 else kinds[0], **rule}


def _list(items: Json, size: int) -> Json:
    return {"type": "array", "minItems": size, "maxItems": size, **items}


def _object(members: Json, required: list[str]) -> Json:
    return {"type": "object", "properties": members, "required": required, "additionalProperties": False}


def row_shape(schema: Schema) -> Json:
    values = list(map(_value, schema.features))
    alike = all(value == values[0] for value in values)
    ids = [name for name, role in schema.spare_columns.items() if role == ID_COLUMN]
    members = {name: {"description": "Not used."} for name in schema.spare_columns}
    by_name = _object(
        members | dict.fromkeys(["id", *ids], ID) | dict(zip(schema.names, values, strict=True)),
        [feature.name for feature in schema.features if not feature.nullable],
    )
    by_name["description"] = "Case, spaces and punctuation in names do not count. /model-info lists aliases."
    forms = [_list({"items": values[0]} if alike else {"prefixItems": values}, len(values)), by_name]
    if schema.takes_pictures:
        forms.append(_list({"items": _list({"items": values[0]}, GRID_SIDE)}, GRID_SIDE))
    return {"anyOf": forms}


def request_shape(row: Json, takes_pictures: bool, most_rows: int) -> Json:
    """Every form of JSON request, given the shape of a row."""
    batch = {"type": "array", "minItems": 1, "maxItems": most_rows}
    rows = batch | {"items": row}
    columns = {"type": "array", "minItems": 1, "items": {"type": ["string", "integer"]}}
    index = {"type": "array", "items": {}, "description": "Labels that are all text come back as ids."}
    data = batch | {"items": {"type": "array", "items": {}}}
    split = _object({"columns": columns, "data": data, "index": index}, ["columns", "data"])
    members = {
        "features": row,
        "instances": rows,
        "dataframe_records": rows,
        "dataframe_split": split,
        "image": {"type": "string", "description": "A picture file, as base64 or a data URL."},
        "id": ID,
    }
    forms = [
        _object({name: members[name] for name in schema.fields}, [form])
        for form, schema in REQUESTS.items()
        if takes_pictures or form != "image"
    ]
    return {"oneOf": [*forms, rows, split]}


UPLOAD = _object({"file": FILE}, ["file"])
TABLE_FILES = {"multipart/form-data": {"schema": UPLOAD}} | {
    format.media_types[0]: {"schema": FILE}
    for format in formats.FORMATS
    if format.media_types and not format.rows and format is not formats.TEXT
}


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
        formats.JSON_LINES.media_types[0]: {"schema": TEXT},
        **TABLE_FILES,
    }
    if model.schema.takes_pictures:
        bodies |= {media: {"schema": FILE} for media in formats.PICTURE.media_types}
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


def _shared(path: str, entry: Json, models: list[str], queries: dict[str, list[Json]]) -> Json:
    """The operation that an entry of `paths.toml` stands for."""
    reply, more = entry["reply"], dict[str, Any]()
    content = (
        as_json(reply)
        if reply in NAMED
        else {reply: {"schema": {"type": "object"} if reply == JSON else TEXT}}
    )
    in_path = [
        {
            "in": "path",
            "name": name,
            "required": True,
            "schema": TEXT | ({"enum": models} if name == "name" else {}),
        }
        for name in re.findall(r"\{(\w+)\}", path)
    ]
    if in_path:
        more["parameters"] = in_path + queries.get(entry.get("query", ""), [])
    if entry.get("takes_cases"):
        records = {
            "type": "array",
            "minItems": 1,
            "items": {"type": "object"},
            "description": "Rows with their labels.",
        }
        bodies = {
            JSON: {"schema": {"oneOf": [named("LabelledCases"), records]}},
            "text/csv": {"schema": TEXT},
        }
        more["requestBody"] = {"required": True, "content": bodies | TABLE_FILES}
    if entry.get("needs_no_key"):
        more["security"] = []
    return operation(entry["id"], entry["tag"], entry["summary"], content, *entry["failures"], **more)


def _own_field(_converter: object, field: fields.Field[Any], **_: Any) -> Json:
    return ID if isinstance(field, Id) else {}


@cache
def _from_marshmallow() -> tuple[Json, dict[str, list[Json]]]:
    """The document with no paths, and each query's parameters. apispec is slow, so this is made once."""
    plugin = MarshmallowPlugin()
    spec = APISpec("Paceptron", paceptron.__version__, "3.1.0", [plugin], info={"description": ABOUT})
    converter: Any = plugin.converter
    converter.add_attribute_function(_own_field)
    for name, schema in NAMED.items():
        spec.components.schema(name, schema=schema)
    queries = {name: converter.schema2parameters(query, location="query") for name, query in QUERIES.items()}
    return spec.to_dict(), queries


def document(models: Iterable[Model], settings: Settings) -> Json:
    base, queries = _from_marshmallow()
    names, paths, schemas = [], {}, dict(base["components"]["schemas"])
    for model in models:
        names.append(model.name)
        schemas[f"Row.{model.name}"] = row_shape(model.schema)
        row = named(f"Row.{model.name}")
        entry = predict(model, row, queries["predict"], settings.limits)
        paths[f"/predict/{model.name}"] = {"post": entry}
        paths[f"/v2/models/{model.name}/infer"] = {"post": infer(model)}
    for path, entries in SHARED_PATHS.items():
        paths[path] = {method: _shared(path, entry, names, queries) for method, entry in entries.items()}

    spec = base | {"paths": paths, "components": {"schemas": schemas}}
    if settings.api_keys:
        spec["components"]["securitySchemes"] = KEYS
        spec["security"] = [{scheme: []} for scheme in KEYS]
    return spec
