"""The playground and the API's documentation: static files that use the public API."""

from importlib.resources import files

from flask import Blueprint, Response, send_from_directory

# Pictures: blob: is the preview of a chosen one, and data: the icons in Swagger UI's style sheet.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def routes() -> Blueprint:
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
