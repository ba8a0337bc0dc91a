"""POST /predict/<name>: decode, predict, encode."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import orjson
from flask import Blueprint, Request, Response, request

from paceptron.arrays import Floats
from paceptron.limits import Limits
from paceptron.model import Model
from paceptron.tables import to_csv
from service.api.bodies import json_reply
from service.api.registry import Registry
from service.api.schemas import Query, load_query
from service.api.submission import read_submission
from service.telemetry import log
from service.telemetry.metrics import Metrics

Records = list[dict[str, Any]]

QUERY = Query()
# Explanations are large as Python objects, so a batch's are made and encoded this many at a time.
EXPLAIN_ROWS = 500


def _explained(model: Model, X: Floats, records: Records) -> Iterator[Records]:
    for start in range(0, len(X), EXPLAIN_ROWS):
        part = slice(start, start + EXPLAIN_ROWS)
        yield [r | {"explanation": e} for r, e in zip(records[part], model.explain(X[part]), strict=True)]


def _wants_csv(incoming: Request) -> bool:
    if "text/" not in incoming.environ.get("HTTP_ACCEPT", "").lower():
        return False
    offers = ["application/json", "text/csv", "text/csv; charset=utf-8"]
    return incoming.accept_mimetypes.best_match(offers) in offers[1:]


def routes(registry: Registry, metrics: Metrics, limits: Limits) -> Blueprint:
    blueprint = Blueprint("predict", __name__)

    @blueprint.post("/predict/<name>")
    def predict(name: str) -> Response:
        incoming: Request = request._get_current_object()  # type: ignore[attr-defined]
        query = load_query(QUERY, incoming)
        model = registry.get(name, query.get("version"))
        line, head = log.line_of(incoming.environ), {"model": model.name, "version": model.version}
        line.update(head)
        given = read_submission(incoming, model, limits)
        answers = model.predict(given.X)
        if given.warnings:
            answers.warnings[0] = given.warnings + answers.warnings.get(0, [])
        line["rows"] = len(given.X)
        metrics.answered(name, answers)

        records = answers.records(given.ids)
        parts = _explained(model, given.X, records) if query.get("explain") else iter([records])
        if not given.batch:
            return json_reply(head | next(parts)[0] | given.extras)
        if _wants_csv(incoming):
            headers = {"X-Model-Version": model.version}
            table = to_csv(chain.from_iterable(parts), with_ids=any("id" in record for record in records))
            return Response(table, headers=headers, mimetype="text/csv")
        predictions = [orjson.Fragment(orjson.dumps(part)[1:-1]) for part in parts]
        return json_reply(head | {"predictions": predictions} | given.extras)

    return blueprint
