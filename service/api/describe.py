"""What the service says of itself: its health, its models, its API, its metrics and its pages."""

from importlib.resources import files

from flask import Blueprint, Response, request, send_from_directory
from werkzeug.exceptions import ServiceUnavailable

from service.api.messages import Query, json_reply, load_query
from service.runtime import admission
from service.runtime.registry import Registry
from service.settings import Settings
from service.telemetry.metrics import Metrics

# Among the image sources, blob: is for the preview of a chosen picture, and data: for Swagger UI's icons.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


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
        from service.api.openapi.document import document  # apispec is slow to import, and seldom needed

        return json_reply(document(registry.live().values(), settings))

    @blueprint.get("/metrics")
    def prometheus() -> Response:
        registry.live()  # so that an idle service also notices a damaged version
        return Response(metrics.exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")

    return blueprint


def probe_routes() -> Blueprint:
    blueprint = Blueprint("probes", __name__)

    @blueprint.get("/health/live")
    @blueprint.get("/v2/health/live")
    def live() -> Response:
        return json_reply({"live": True})

    @blueprint.get("/health/ready")
    @blueprint.get("/v2/health/ready")
    def ready() -> Response:
        if admission.is_crowded():
            raise ServiceUnavailable("So much is waiting that large requests may be refused.", retry_after=1)
        return json_reply({"ready": True})

    return blueprint


def page_routes() -> Blueprint:
    blueprint = Blueprint("pages", "service", static_folder="static", static_url_path="/static")

    @blueprint.get("/")
    def playground() -> Response:
        return blueprint.send_static_file("index.html")

    @blueprint.get("/docs")
    def docs() -> Response:
        return blueprint.send_static_file("docs.html")

    @blueprint.get("/static/swagger/<any('swagger-ui-bundle.js', 'swagger-ui.css'):name>")
    def swagger(name: str) -> Response:
        return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)

    @blueprint.after_request
    def restrict(reply: Response) -> Response:
        reply.headers["Content-Security-Policy"] = POLICY
        return reply

    return blueprint
