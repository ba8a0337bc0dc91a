"""Whether a version's promises hold: by its traffic and feedback, or by a labelled table that is not stored."""

from flask import Blueprint, Response, request

from paceptron.limits import Limits
from paceptron.monitoring.findings import judge_table
from service.api.bodies import json_reply
from service.api.labelled import LabelledQuery, read_cases
from service.api.registry import Registry
from service.api.schemas import Query, load_query
from service.telemetry.watcher import Watcher

VERSION_QUERY, TABLE_QUERY = Query(only=["version"]), LabelledQuery()


def routes(registry: Registry, watcher: Watcher, limits: Limits) -> Blueprint:
    blueprint = Blueprint("monitor", __name__)

    @blueprint.get("/monitor/<name>")
    def status(name: str) -> Response:
        query = load_query(VERSION_QUERY, request)
        return json_reply(watcher.status(registry.get(name, query.get("version"))))

    @blueprint.post("/evaluate/<name>")
    def evaluate(name: str) -> Response:
        query = load_query(TABLE_QUERY, request)
        model = registry.get(name, query.get("version"))
        return json_reply(judge_table(model, read_cases(request, query, model, limits)))

    return blueprint
