"""The OpenAPI document, made from the marshmallow schemas and the models that are loaded."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema, fields

import paceptron
from paceptron.model import Model
from service.api import monitoring_replies, operations, replies
from service.api.common_paths import common_paths
from service.api.labelled import LabelledQuery
from service.api.schemas import Id, Query
from service.api.shapes import ID, Json, row_shape
from service.api.v2.schemas import InferenceRequest
from service.settings import Settings

ABOUT = "Classifiers whose answers come with a PAC guarantee."
# The schemas that the entries refer to by name.
NAMED: dict[str, type[Schema]] = {
    "SingleReply": replies.SingleReply,
    "BatchReply": replies.BatchReply,
    "ModelInfo": replies.ModelInfo,
    "AllModels": replies.AllModels,
    "Problem": replies.Problem,
    "InferenceRequest": InferenceRequest,
    "InferenceReply": replies.InferenceReply,
    "InferenceError": replies.InferenceError,
    "LabelledCases": monitoring_replies.LabelledCases,
    "FeedbackReply": monitoring_replies.FeedbackReply,
    "DeletionReply": monitoring_replies.DeletionReply,
    "MonitorReply": monitoring_replies.MonitorReply,
    "EvaluationReply": monitoring_replies.EvaluationReply,
}
QUERIES = {"predict": Query(), "version": Query(only=["version"]), "labelled": LabelledQuery()}
KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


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
        row = operations.named(f"Row.{model.name}")
        predict = operations.predict(model, row, queries["predict"], settings.limits)
        paths[f"/predict/{model.name}"] = {"post": predict}
        paths[f"/v2/models/{model.name}/infer"] = {"post": operations.infer(model)}
    paths |= common_paths(names, queries["version"], queries["labelled"])

    spec = base | {"paths": paths, "components": {"schemas": schemas}}
    if settings.api_keys:
        spec["components"]["securitySchemes"] = KEYS
        spec["security"] = [{scheme: []} for scheme in KEYS]
    return spec
