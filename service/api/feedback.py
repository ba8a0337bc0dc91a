"""POST /feedback/<name> stores labelled cases, and DELETE /feedback/<name>/<id> deletes one."""

from flask import Blueprint, Response, request
from marshmallow import fields
from werkzeug.exceptions import Forbidden
from werkzeug.routing import BaseConverter

from paceptron.errors import InvalidInput, quoted
from paceptron.monitoring import feed
from paceptron.monitoring.cases import Cases
from service.api.bodies import json_reply
from service.api.labelled import LabelledQuery, read_cases
from service.api.registry import Registry
from service.api.schemas import Strict, load_query
from service.settings import Settings
from service.telemetry import log
from service.telemetry.watcher import Watcher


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


def routes(registry: Registry, watcher: Watcher, settings: Settings) -> Blueprint:
    blueprint = Blueprint("feedback", __name__)
    blueprint.record_once(lambda state: state.app.url_map.converters.update(text=AnyText))

    @blueprint.post("/feedback/<name>")
    def add(name: str) -> Response:
        _check_origin(settings.cors_origins)
        query = load_query(QUERY, request)
        model, database = registry.get(name, query.get("version")), watcher.monitor.database
        data = read_cases(request, query, model, settings.limits)
        receipt = feed.add(database, name, Cases.of(data), settings.max_cases)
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
        deleted = feed.delete(watcher.monitor.database, registry.get(name).name, ids)
        return json_reply({"model": name, "deleted": deleted})  # 0 is no error, since a gateway may retry

    return blueprint
