"""The OpenAPI document, made from the marshmallow schemas and the models that are loaded."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema

import paceptron
from paceptron.model import Model
from service.api import operations, replies
from service.api.schemas import Query
from service.api.shapes import Json, row_shape
from service.api.v2.schemas import InferenceRequest
from service.settings import Settings

ABOUT = "Classifiers whose answers come with a PAC guarantee."
# The schemas that `operations` refers to by name.
NAMED: tuple[type[Schema], ...] = (
    replies.SingleReply,
    replies.BatchReply,
    replies.AllModels,
    replies.Problem,
    InferenceRequest,
    replies.InferenceReply,
    replies.InferenceError,
)
KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


@cache
def _from_marshmallow() -> tuple[Json, dict[str, Json]]:
    """The document with no paths, and the query parameters by name. apispec is slow, so this is made once."""
    plugin = MarshmallowPlugin()
    spec = APISpec("Paceptron", paceptron.__version__, "3.1.0", [plugin], info={"description": ABOUT})
    for schema in NAMED:
        spec.components.schema(schema.__name__, schema=schema)
    converter: Any = plugin.converter
    query = converter.schema2parameters(Query, location="query")
    return spec.to_dict(), {parameter["name"]: parameter for parameter in query}


def document(models: Iterable[Model], settings: Settings) -> Json:
    base, query = _from_marshmallow()
    names, paths, schemas = [], {}, dict(base["components"]["schemas"])
    for model in models:
        names.append(model.name)
        schemas[f"Row.{model.name}"] = row_shape(model.schema)
        row = operations.named(f"Row.{model.name}")
        predict = operations.predict(model, row, list(query.values()), settings.limits)
        paths[f"/predict/{model.name}"] = {"post": predict}
        paths[f"/v2/models/{model.name}/infer"] = {"post": operations.infer(model)}
    name = {"in": "path", "name": "name", "required": True, "schema": {"type": "string", "enum": names}}
    paths |= operations.of_the_service([name, query["version"]])

    spec = base | {"paths": paths, "components": {"schemas": schemas}}
    if settings.api_keys:
        spec["components"]["securitySchemes"] = KEYS
        spec["security"] = [{scheme: []} for scheme in KEYS]
    return spec
