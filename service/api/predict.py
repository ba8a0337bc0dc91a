"""POST /predict/<name>: decode, predict, and encode the answers as JSON or CSV."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import orjson
from flask import Blueprint, Request, Response, request

from paceptron.errors import InvalidInput, quoted
from paceptron.limits import Limits
from paceptron.model import Answers
from paceptron.model.rows import Input
from paceptron.model.schema import Schema
from paceptron.readers.formats import file_input
from paceptron.readers.json import single_row
from paceptron.readers.records import Records
from paceptron.writing import each_once, to_csv
from service.api.answering import Answerer, Sizing
from service.api.messages import Query, Whole, json_reply, load_query, posted_file
from service.runtime.grouping import BODIES
from service.runtime.registry import Registry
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
        schema = answerer.schema_for(model, query.get("id"))
        probabilities, explain = query.get("probabilities", False), query.get("explain", False)
        answer = partial(
            answerer.answer,
            model,
            line=line,
            probabilities=probabilities,
            explain=explain,
            monitor=query.get("monitor", True),
        )
        if bodies := incoming.environ.get(BODIES):
            return group_reply(head, [single_row(body, limits) for body in bodies], schema, answer)
        given = file_input(posted_file(incoming, query, limits), schema)
        if "id" in query and not given.has_ids():
            raise InvalidInput(f"No row has an id under {quoted(query['id'])}.", advice="Check {id}.")
        parts = Sizing(model, limits, probabilities, explain).admitted(given, answer(given))
        if not given.is_batch:
            (answers,) = parts
            return json_reply(head | answers.records()[0])
        if _wants_csv(incoming):
            return csv_reply(model.version, parts, given)
        return batch_reply(head, parts, given)

    return blueprint


def _with_new_text(rows: list[Any], schema: Schema) -> set[int]:
    """The rows that would hand a Python model a text on which import never tried it.

    Such a text can change the answers beside it: pandas, for one, reads every date in the format of the first.
    """
    (block,) = Records(rows, schema).blocks(len(rows))
    return {row for row, column in block.unseen if schema.features[column].verbatim}


def group_reply(
    head: dict[str, Any],
    requests: list[tuple[Any, str | None] | None],
    schema: Schema,
    answer: Callable[[Input], Iterable[Answers]],
) -> Response:
    """A part for each request's row and id. A bad row is taken out with an empty part, and the rest are answered."""
    rows = {place: request for place, request in enumerate(requests) if request}
    if len(rows) > 1 and any(feature.verbatim for feature in schema.features):
        alone = _with_new_text([row for row, _ in rows.values()], schema)
        rows = {place: rows[place] for at, place in enumerate(rows) if at not in alone}
    parts = [b""] * len(requests)
    while rows:
        values, ids = zip(*rows.values(), strict=True)
        try:
            answers = Answers.joined(
                answer(Records(values, schema, False, ids=ids if ids.count(None) < len(ids) else None))
            )
        except InvalidInput as error:  # One with no row to blame, such as a scorer's, takes them all out.
            bad = {fault.row for fault in error.faults if fault.row} or range(1, len(rows) + 1)
            rows = {place: rows[place] for number, place in enumerate(rows, 1) if number not in bad}
            continue
        for place, record in zip(rows, answers.records(), strict=True):
            parts[place] = orjson.dumps(head | record)
        break
    return Whole(parts, content_type="application/json")


FEW_ROWS = 32  # fewer are encoded sooner by way of their records


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def encoded(answers: Answers) -> bytes:
    """`answers.records()` as JSON, without the brackets around them.

    Bare answers differ in little but their confidence, so they are put together from pieces of text,
    in half the time that a dictionary for each would take.
    """
    if len(answers) < FEW_ROWS or answers.extras or answers.ids or answers.probabilities is not None:
        return orjson.dumps(answers.records())[1:-1]
    warnings = ["[]},"] * len(answers)
    for row, cautions in answers.warnings.items():
        warnings[row] = _json(cautions) + "},"
    pieces = [""] * (4 * len(answers))
    pieces[0::4] = each_once(
        lambda label: f'{{"prediction":{_json(label)},"confidence":', answers.predictions
    )
    pieces[1::4] = _json(answers.confidences)[1:-1].split(",")
    pieces[2::4] = each_once(lambda labels: f',"prediction_set":{_json(labels)},"warnings":', answers.sets)
    pieces[3::4] = warnings
    return "".join(pieces).removesuffix(",").encode()


def batch_reply(head: dict[str, Any], parts: Iterable[Answers], given: Input) -> Response:
    pieces = [orjson.dumps(head).removesuffix(b"}") + b',"predictions":[']
    for answers in parts:
        pieces += encoded(answers), b","
    remarks = given.remarks()
    pieces[-1] = b"]," + orjson.dumps(remarks).removeprefix(b"{") if remarks else b"]}"
    # A large reply stays in pieces, each freed once it is sent.
    body = pieces if len(pieces) > 3 else b"".join(pieces)
    headers = {"Content-Length": str(sum(map(len, pieces)))}
    return Whole(body, headers=headers, content_type="application/json")


def csv_reply(version: str, parts: Iterable[Answers], given: Input) -> Response:
    """The answers as CSV. What a JSON reply would say of the table as a whole goes in headers."""
    table = to_csv((record for answers in parts for record in answers.records()), given.has_ids())
    remarks = given.remarks()
    headers = {"X-Model-Version": version, "X-Skipped-Lines": str(remarks.get("skipped_count", 0))}
    if "encoding" in remarks:
        headers["X-Table-Encoding"] = remarks["encoding"]
    return Response(table, headers=headers, mimetype="text/csv")
