"""POST /predict/<name>: decode, predict, encode."""

from flask import Blueprint, Request, Response, request

from paceptron.limits import Limits
from service.api.answerer import Answerer
from service.api.batches import batch_reply, csv_reply
from service.api.bodies import json_reply
from service.api.registry import Registry
from service.api.schemas import Query, load_query
from service.api.sizing import Sizing
from service.api.submission import read_submission
from service.telemetry import log

QUERY = Query()


def _wants_csv(incoming: Request) -> bool:
    if "text/" not in incoming.environ.get("HTTP_ACCEPT", "").lower():
        return False
    offers = ["application/json", "text/csv", "text/csv; charset=utf-8"]
    return incoming.accept_mimetypes.best_match(offers) in offers[1:]


def routes(registry: Registry, answerer: Answerer, limits: Limits) -> Blueprint:
    blueprint = Blueprint("predict", __name__)

    @blueprint.post("/predict/<name>")
    def predict(name: str) -> Response:
        incoming: Request = request._get_current_object()  # type: ignore[attr-defined]
        query = load_query(QUERY, incoming)
        model = registry.get(name, query.get("version"))
        line, head = log.line_of(incoming.environ), {"model": model.name, "version": model.version}
        line.update(head)
        given = read_submission(incoming, query, model.schema, limits)
        probabilities, explain = query.get("probabilities", False), query.get("explain", False)
        parts = Sizing(model, limits, probabilities, explain).admitted(
            given, answerer.answer(model, given, line, probabilities=probabilities, explain=explain)
        )
        if not given.is_batch:
            (answers,) = parts
            return json_reply(head | answers.records()[0])
        if _wants_csv(incoming):
            return csv_reply(model.version, parts, given)
        return batch_reply(head, parts, given)

    return blueprint
