"""POST /predict/<name>: decode, predict, encode."""

from collections.abc import Iterable
from typing import Any

import orjson
from flask import Blueprint, Request, Response, request

from paceptron.inputs.form import Input
from paceptron.limits import Limits
from paceptron.model import Answers
from paceptron.tables import to_csv
from service.api.answerer import Answerer
from service.api.bodies import json_reply
from service.api.registry import Registry
from service.api.schemas import Query, load_query
from service.api.sizing import ReplySize
from service.api.submission import read_submission
from service.telemetry import log

QUERY = Query()


def _wants_csv(incoming: Request) -> bool:
    if "text/" not in incoming.environ.get("HTTP_ACCEPT", "").lower():
        return False
    offers = ["application/json", "text/csv", "text/csv; charset=utf-8"]
    return incoming.accept_mimetypes.best_match(offers) in offers[1:]


def _csv_reply(version: str, parts: Iterable[Answers], given: Input) -> Response:
    """What a JSON reply says of the table as a whole goes in headers."""
    table = to_csv((record for answers in parts for record in answers.records()), given.has_ids())
    remarks = given.remarks()
    headers = {"X-Model-Version": version, "X-Skipped-Lines": str(len(remarks.get("skipped_lines", ())))}
    if "encoding" in remarks:
        headers["X-Table-Encoding"] = remarks["encoding"]
    return Response(table, headers=headers, mimetype="text/csv")


def _batch_reply(head: dict[str, Any], parts: Iterable[Answers], given: Input) -> Response:
    # Each block is encoded as it comes, since JSON takes far less room than the objects do.
    predictions = [orjson.Fragment(orjson.dumps(answers.records())[1:-1]) for answers in parts]
    return json_reply(head | {"predictions": predictions} | given.remarks())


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
        parts = ReplySize(model, limits, probabilities, explain).admitted(
            given, answerer.answer(model, given, line, probabilities=probabilities, explain=explain)
        )
        if not given.is_batch:
            (answers,) = parts
            return json_reply(head | answers.records()[0])
        if _wants_csv(incoming):
            return _csv_reply(model.version, parts, given)
        return _batch_reply(head, parts, given)

    return blueprint
