"""What the service says of itself: its models, its API and its metrics."""

from flask import Blueprint, Response, request

from service.api.bodies import json_reply
from service.api.registry import Registry
from service.api.schemas import Query, load_query
from service.settings import Settings
from service.telemetry.metrics import Metrics


def routes(registry: Registry, metrics: Metrics, settings: Settings) -> Blueprint:
    blueprint = Blueprint("describe", __name__)

    @blueprint.get("/model-info")
    def all_models() -> Response:
        return json_reply({"models": {name: model.info for name, model in registry.live().items()}})

    @blueprint.get("/model-info/<name>")
    def one_model(name: str) -> Response:
        query = load_query(Query(only=["version"]), request)
        return json_reply(registry.get(name, query.get("version")).info)

    @blueprint.get("/openapi.json")
    def openapi() -> Response:
        from service.api.openapi import document  # apispec is slow to import, and seldom needed

        return json_reply(document(registry.live().values(), settings))

    @blueprint.get("/metrics")
    def prometheus() -> Response:
        registry.live()  # so that an idle service also notices a damaged version
        return Response(metrics.exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")

    return blueprint
