"""Labelled cases in, and whether a version's promises hold: /feedback, /monitor and /evaluate."""

from dataclasses import dataclass, replace
from typing import Any

from flask import Blueprint, Response, request
from marshmallow import fields, validate
from werkzeug.exceptions import Forbidden
from werkzeug.routing import BaseConverter

from paceptron.defaults import DEFAULT_DELTA
from paceptron.errors import InvalidInput, quoted
from paceptron.guarantees.evaluation import measure
from paceptron.guarantees.findings import Findings
from paceptron.guarantees.independence import fresh_rows
from paceptron.guarantees.promises import check_probability
from paceptron.limits import Limits
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.model.rows import Dataset
from paceptron.monitoring import feedback, labelled_cases
from paceptron.readers.json import Strict
from paceptron.readers.labelled import Roles, read_labelled
from service.api.messages import Query, TableQuery, callers_options, json_reply, load_query, posted_file
from service.runtime.recorder import Recorder
from service.runtime.registry import Registry
from service.runtime.watcher import Watcher
from service.settings import Settings
from service.telemetry import log

# A limit on rows times features, since a short row of a wide model is stored with all its missing values.
MAX_CELLS = 2**22


class LabelledQuery(TableQuery):
    version = fields.String(metadata={"description": "Read the cases by this version, or `candidate`."})
    target = fields.String(metadata={"description": "A table's label column, if not the one trained on."})
    id = fields.String(metadata={"description": "The column of the cases' ids, if it is not called id."})
    group = fields.String(
        metadata={"description": "The column that says whose row it is, if not the one trained on."}
    )
    label = fields.List(
        fields.String(), load_default=(), metadata={"description": "What a label means, as TEXT=CLASS."}
    )
    new_class = fields.List(
        fields.String(),
        load_default=(),
        metadata={"description": "A true label that the version has no class for. It counts as an error."},
    )


class FeedbackQuery(LabelledQuery):
    time = fields.String(
        metadata={"description": "The column of the predictions' times, if not the one trained on."}
    )
    sample = fields.String(
        validate=validate.OneOf(feedback.SAMPLES, error="expected random or by_answer"),
        metadata={
            "description": "by_answer, if the answers decided which rows got labels, as flagging does."
        },
    )


class EvaluationQuery(LabelledQuery):
    delta = fields.Float(metadata={"description": "The chance that a bound fails. The default is 0.05."})


class DeletionQuery(Strict):
    id = fields.List(
        fields.String(), required=True, metadata={"description": "The id of a case. It may be repeated."}
    )


class AnyText(BaseConverter):
    """The rest of a path. werkzeug's `path` takes no line end, and no slash at the start."""

    regex, part_isolating = r"[\s\S]+", False


@dataclass(frozen=True, kw_only=True)
class TableVerdict(Findings):
    """What some labelled rows show at one look, in the form that /monitor gives its findings."""

    model: str
    version: str
    status: str = about("broken or no_alarm.")
    summary: str
    risk_bound: float = about("The upper limit of risk.")
    delta: float
    assumptions: list[str]
    notes: list[str]
    evaluation: dict[str, Any] = about("What `paceptron evaluate --json` prints for the same rows.")


VERSION_QUERY, FEEDBACK_QUERY = Query(only=["version"]), FeedbackQuery()
EVALUATION_QUERY, DELETION_QUERY = EvaluationQuery(), DeletionQuery()


def _posted_rows(query: dict[str, Any], model: Model, limits: Limits, roles: Roles) -> Dataset:
    """The request's labelled rows. Their classes are the model's, and then any new ones that the query names."""
    schema = feedback.with_new_classes(model.schema, query.get("new_class", []))
    limits = replace(limits, max_rows=min(limits.max_rows, max(1, MAX_CELLS // len(schema.features))))
    roles = replace(roles, **{role: query[role] for role in query.keys() & {"target", "id", "group", "time"}})
    with callers_options():
        return read_labelled(posted_file(request, query, limits), schema, roles, query.get("label", ()))


def check_origin(listed: tuple[str, ...]) -> None:
    """Refuse a request from a web page whose origin is neither ours nor listed. A listed `*` does not count.

    A browser posts a form to any site without asking, so CORS alone would not keep a page out. The scheme is not
    compared, since behind TLS the service sees http.
    """
    origin = request.headers.get("Origin")
    if origin is None or request.headers.get("Sec-Fetch-Site") == "same-origin":
        return
    is_own = origin.partition("://")[2].lower() == request.environ.get("HTTP_HOST", "?").lower()
    if not is_own and (origin == "*" or origin not in listed):
        raise Forbidden(
            f"A page at {quoted(origin)} may not change feedback. To let it, list it in PACEPTRON_CORS_ORIGINS."
        )


def routes(
    registry: Registry, watcher: Watcher, settings: Settings, recorder: Recorder | None = None
) -> Blueprint:
    blueprint = Blueprint("monitoring", __name__)
    blueprint.record_once(lambda state: state.app.url_map.converters.update(text=AnyText))

    @blueprint.post("/feedback/<name>")
    def add(name: str) -> Response:
        check_origin(settings.cors_origins)
        query = load_query(FEEDBACK_QUERY, request)
        model, database = registry.get(name, query.get("version")), watcher.monitor.database
        data = _posted_rows(query, model, settings.limits, feedback.usual_roles(model))
        if recorder and data.lacks_features is not None and data.lacks_features.any():
            recorder.catch_up()
        by_answer = query.get("sample") == "by_answer"
        taken = feedback.take(database, registry.store, model, data, by_answer, settings.max_cases)
        log.line_of(request.environ).update(model=name, rows=len(data.y))
        receipt = taken.receipt
        reply = {
            "model": name,
            "added": receipt.added,
            "corrected": receipt.corrected,
            "repeated": receipt.repeated,
        }
        if taken.unmatched is not None:
            reply["unmatched"] = taken.unmatched
        remarks = {"notes": [*data.notes, *taken.warnings], "warnings": taken.warnings}
        return json_reply(reply | {key: said for key, said in remarks.items() if said})

    @blueprint.delete("/feedback/<name>")
    @blueprint.delete("/feedback/<name>/<text:case>")
    def delete(name: str, case: str | None = None) -> Response:
        check_origin(settings.cors_origins)
        ids = load_query(DELETION_QUERY, request).get("id") if case is None else [case]
        if not ids:
            raise InvalidInput("Expected the id of a case to delete.", advice="Give it with {id}.")
        deleted = labelled_cases.delete(watcher.monitor.database, registry.get(name).name, ids)
        return json_reply({"model": name, "deleted": deleted})  # 0 is no error, since a gateway may retry

    @blueprint.get("/monitor/<name>")
    def status(name: str) -> Response:
        query = load_query(VERSION_QUERY, request)
        return json_reply(watcher.status(registry.get(name, query.get("version"))))

    @blueprint.post("/evaluate/<name>")
    def evaluate(name: str) -> Response:
        query = load_query(EVALUATION_QUERY, request)
        model, delta = registry.get(name, query.get("version")), query.get("delta", DEFAULT_DELTA)
        with callers_options():
            check_probability("delta", delta)
        data = _posted_rows(
            query,
            model,
            settings.limits,
            Roles(usual_target=model.report.target, usual_group=model.report.group),
        )
        report, found = measure(model, fresh_rows(model, data), delta)
        verdict = TableVerdict(
            **vars(found),
            **{key: report[key] for key in ("model", "version", "risk_bound", "delta", "assumptions")},
            status="broken" if report["refuted"] else "no_alarm",
            summary=found.in_words(),
            notes=[*report["caveats"], *(note for note in report["notes"] if note not in report["refuted"])],
            evaluation=report,
        )
        return json_reply(verdict)

    return blueprint
