"""Labelled cases in, and whether a version's promises hold: /feedback, /monitor and /evaluate."""

import io
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from flask import Blueprint, Request, Response, request
from marshmallow import ValidationError, fields
from werkzeug.exceptions import Forbidden
from werkzeug.routing import BaseConverter

from paceptron.arrays import Floats
from paceptron.errors import Fault, InvalidInput, SettingError, Unsupported, quoted
from paceptron.limits import Limits, check_row_count
from paceptron.model import Model
from paceptron.model.cells import as_text, canonical, folded
from paceptron.model.rows import Dataset
from paceptron.model.schema import UNSEEN, Schema
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import Cases
from paceptron.monitoring.verdict import judge_table
from paceptron.readers.files import MAX_COLUMNS
from paceptron.readers.json import REQUESTS, Id, Strict, in_form, load, parse_json
from paceptron.readers.labelled import read_labelled
from paceptron.readers.labels import NO_LABEL, class_index, label_codes, parse_meanings
from paceptron.readers.records import Records
from paceptron.readers.tables.names import columns_named, names_an_id
from service.api.messages import Query, TableQuery, json_reply, load_query, posted
from service.runtime.registry import Registry
from service.runtime.watcher import Watcher
from service.settings import Settings
from service.telemetry import log

MAX_CELLS = 2**22  # rows times features, since a short row of a wide model is stored with all its gaps
BLOCK_CELLS = 2**18


class LabelledQuery(TableQuery):
    version = fields.String(metadata={"description": "Read the cases by this version, or `candidate`."})
    target = fields.String(metadata={"description": "A table's label column, if not the one trained on."})
    id = fields.String(metadata={"description": "The column of the cases' ids, if it is not called id."})
    label = fields.List(
        fields.String(), load_default=(), metadata={"description": "What a label means, as TEXT=CLASS."}
    )
    new_class = fields.List(
        fields.String(),
        load_default=(),
        metadata={"description": "A true label that the version has no class for. It counts as an error."},
    )


def _check_label(value: object) -> None:
    if not isinstance(value, str | int | float):
        raise ValidationError("expected text, a number, true or false")


class Case(Strict):
    id = Id(required=True)
    features = fields.Raw(required=True, metadata={"description": "A row, as /predict takes it."})
    label = fields.Raw(required=True, validate=_check_label, metadata={"description": "Its true class."})


class CaseEnvelope(Strict):
    cases = fields.Raw(required=True)


CASE, CASE_LIST = Case(), CaseEnvelope()


def read_cases(request: Request, query: dict[str, Any], model: Model, limits: Limits) -> Dataset:
    """Its classes are the model's, and then any new ones that the query names."""
    new = [canonical(label) for label in query.get("new_class", ())]
    new = [label for label in dict.fromkeys(new) if class_index(label, model.schema) is None]
    schema = replace(model.schema, classes=(*model.schema.classes, *new)) if new else model.schema
    limits = replace(limits, max_rows=min(limits.max_rows, max(1, MAX_CELLS // len(schema.features))))
    meanings, body = query.get("label", ()), posted(request, limits)
    try:
        if body.is_json:
            document = parse_json(body.content, limits)
            if _holds_records(document):
                return _record_cases(document, query, model, schema, limits)
            listed = document if isinstance(document, list) else load(CASE_LIST, document)["cases"]
            return _json_cases(listed, schema, meanings, limits)
        if body.media.startswith("image/"):
            raise Unsupported("Expected labelled rows as JSON or a table, got a picture.")
        if not (target := query.get("target", model.report.target)):
            raise InvalidInput("Expected the name of the label column.", advice="Give it with {target}.")
        source = partial(io.BytesIO, body.content)
        return read_labelled(
            source,
            schema,
            target,
            meanings,
            limits,
            reading=body.options(query),
            any_id=True,
            id_column=query.get("id"),
        )
    except SettingError as error:  # the caller's, from the query
        raise InvalidInput(error.args[0], advice=error.advice) from None


def _holds_records(document: Any) -> bool:
    """Whether it holds rows in a form that /predict takes, and not cases with their `features` apart."""
    if isinstance(document, list):
        first = document[0] if document else None
        return isinstance(first, dict) and not isinstance(first.get("features"), list | dict)
    batch_keys = {"instances", "dataframe_records", "dataframe_split", "columns"}
    return isinstance(document, dict) and not batch_keys.isdisjoint(document)


def _record_cases(
    document: Any, query: dict[str, Any], model: Model, schema: Schema, limits: Limits
) -> Dataset:
    """Rows by name, each with its id and its label among its values."""
    form, document = in_form(document)
    found = load(REQUESTS[form], document)[form]
    check_row_count(len(found.rows), limits)
    records = [_record(row, found.names, number) for number, row in enumerate(found.rows, 1)]
    for record, row_id in zip(records, found.ids or (), strict=False):
        record.setdefault("id", row_id)

    keys = [key for key in list(records[0])[:MAX_COLUMNS] if schema.find(key) is None]
    target = _key(keys, "target", [query["target"]] if "target" in query else [model.report.target, "label"])
    guesses = sorted(filter(names_an_id, keys), key=lambda key: folded(key) != "id")
    id_key = _key(keys, "id", [query["id"]]) if "id" in query else next(iter(guesses), None)
    cases = [
        {
            "id": record.pop(id_key, None) if id_key else "",
            "label": record.pop(target, None),
            "features": record,
        }
        for record in records
    ]
    data = _json_cases(cases, schema, query.get("label", ()), limits)
    if id_key is None:
        return replace(data, ids=None)
    return replace(data, id_column=id_key, id_is_guessed="id" not in query and folded(id_key) != "id")


def _record(row: object, names: tuple[str, ...] | None, number: int) -> dict[str, Any]:
    if names and isinstance(row, list) and len(row) == len(names) == len(set(names)):
        return dict(zip(names, row, strict=True))
    if not isinstance(row, dict):
        raise InvalidInput.of(
            [Fault(number, None, "expected a value for each name, with the id and the label")]
        )
    return row


def _key(keys: list[str], option: str, names: list[str | None]) -> str:
    """The key that has the first of these names to be found."""
    for name in filter(None, names):
        for place in columns_named(name, keys):
            return keys[place]
    raise InvalidInput(
        f"Expected each row to hold {' or '.join(map(quoted, filter(None, names)))} beside its features.",
        advice=f"If that has another name, give it with {{{option}}}.",
    )


def _json_cases(listed: Any, schema: Schema, meanings: list[str], limits: Limits) -> Dataset:
    if not isinstance(listed, list) or not listed:
        raise InvalidInput.of([Fault(None, "cases", "expected a list of one or more cases")])
    check_row_count(len(listed), limits)
    cases = [_case(case, row) for row, case in enumerate(listed, 1)]
    rows, labels = [case["features"] for case in cases], [as_text(case["label"]) for case in cases]

    blocks = Records(rows, schema).valid_blocks(max(1, BLOCK_CELLS // len(schema.features)))
    X = np.concatenate([block.X for block in blocks])
    schema.check(X)
    y, notes = label_codes("label", labels, range(1, len(X) + 1), schema, parse_meanings(meanings, schema))
    if unlabelled := np.flatnonzero(y == NO_LABEL).tolist():
        faults = (
            Fault(row + 1, "label", f"expected a class, got {quoted(labels[row])}") for row in unlabelled
        )
        raise InvalidInput.of(faults)
    ids = [case["id"] for case in cases]
    return Dataset(schema, X, y, "Cases in JSON.", tuple(notes), ids=ids, unseen=_unseen(rows, X, schema))


def _case(case: object, row: int) -> dict[str, Any]:
    try:
        return load(CASE, case)
    except InvalidInput as error:
        raise InvalidInput.of(replace(fault, row=row) for fault in error.faults) from None


def _unseen(rows: list[Any], X: Floats, schema: Schema) -> dict[tuple[int, int], str]:
    """The text of each category that the model does not know, by row and column."""
    unseen = {}
    for row in np.flatnonzero((X[:, schema.category_columns] == UNSEEN).any(axis=1)).tolist():
        values = rows[row]
        if isinstance(values, dict):
            values = {schema.find(name): value for name, value in values.items()}
        for column in schema.category_columns:
            if X[row, column] == UNSEEN:
                unseen[row, column] = as_text(values[column])
    return unseen


class DeletionQuery(Strict):
    id = fields.List(fields.String(), metadata={"description": "The id of a case. It may be repeated."})


class AnyText(BaseConverter):
    """The rest of a path. werkzeug's `path` takes no line end, and no slash at the start."""

    regex, part_isolating = r"[\s\S]+", False


QUERY, DELETION_QUERY = LabelledQuery(), DeletionQuery()


def _check_origin(listed: tuple[str, ...]) -> None:
    """A browser posts a form to any site without asking, so CORS alone would not keep one out. `*` lists nobody.

    The scheme is not compared, since behind TLS the service sees http.
    """
    origin = request.headers.get("Origin")
    if origin is None or request.headers.get("Sec-Fetch-Site") == "same-origin":
        return
    is_own = origin.partition("://")[2].lower() == request.environ.get("HTTP_HOST", "?").lower()
    if not is_own and (origin == "*" or origin not in listed):
        raise Forbidden(
            f"A page at {quoted(origin)} may not change feedback. To let it, list it in PACEPTRON_CORS_ORIGINS."
        )


def feedback_routes(registry: Registry, watcher: Watcher, settings: Settings) -> Blueprint:
    blueprint = Blueprint("feedback", __name__)
    blueprint.record_once(lambda state: state.app.url_map.converters.update(text=AnyText))

    @blueprint.post("/feedback/<name>")
    def add(name: str) -> Response:
        _check_origin(settings.cors_origins)
        query = load_query(QUERY, request)
        model, database = registry.get(name, query.get("version")), watcher.monitor.database
        data = read_cases(request, query, model, settings.limits)
        receipt = labelled_cases.add(database, name, Cases.of(data), settings.max_cases)
        log.line_of(request.environ).update(model=name, rows=len(data.y))
        counts = {"added": receipt.added, "corrected": receipt.corrected, "repeated": receipt.repeated}
        remarks = {"notes": [*data.notes, *receipt.warnings()], "warnings": receipt.warnings()}
        return json_reply({"model": name, **counts} | {key: said for key, said in remarks.items() if said})

    @blueprint.delete("/feedback/<name>")
    @blueprint.delete("/feedback/<name>/<text:case>")
    def delete(name: str, case: str | None = None) -> Response:
        _check_origin(settings.cors_origins)
        ids = load_query(DELETION_QUERY, request).get("id", []) if case is None else [case]
        if not ids:
            raise InvalidInput("Expected the id of a case to delete.", advice="Give it with {id}.")
        deleted = labelled_cases.delete(watcher.monitor.database, registry.get(name).name, ids)
        return json_reply({"model": name, "deleted": deleted})  # 0 is no error, since a gateway may retry

    return blueprint


VERSION_QUERY, TABLE_QUERY = Query(only=["version"]), LabelledQuery()


def monitor_routes(registry: Registry, watcher: Watcher, limits: Limits) -> Blueprint:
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
