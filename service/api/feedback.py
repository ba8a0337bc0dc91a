"""POST /feedback/<name> stores labelled cases, and DELETE /feedback/<name>/<id> deletes one."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import Forbidden

from paceptron.errors import quoted
from paceptron.monitoring import feed
from paceptron.monitoring.cases import Cases
from service.api.bodies import json_reply
from service.api.labelled import LabelledQuery, read_cases
from service.api.registry import Registry
from service.api.schemas import load_query
from service.settings import Settings
from service.telemetry import log
from service.telemetry.watcher import Watcher

QUERY = LabelledQuery()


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

    @blueprint.post("/feedback/<name>")
    def add(name: str) -> Response:
        _check_origin(settings.cors_origins)
        query = load_query(QUERY, request)
        model, database = registry.get(name, query.get("version")), watcher.monitor.database
        data = read_cases(request, query, model, settings.limits)
        receipt = feed.add(database, name, Cases.of(data), settings.max_cases)
        log.line_of(request.environ).update(model=name, rows=len(data.y))
        return json_reply({"model": name, **vars(receipt)} | ({"notes": data.notes} if data.notes else {}))

    @blueprint.delete("/feedback/<name>/<path:case>")
    def delete(name: str, case: str) -> Response:
        _check_origin(settings.cors_origins)
        deleted = feed.delete(watcher.monitor.database, registry.get(name).name, [case])
        return json_reply({"model": name, "deleted": deleted})  # 0 is no error, since a gateway may retry

    return blueprint
