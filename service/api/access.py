"""Who may call: API keys, and the web origins that browsers are told to allow."""

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from service.runtime.keys import Keys, offered

# The blueprints that need no key.
OPEN = ("probes", "pages")
REQUEST_HEADERS = (
    "Authorization, Content-Encoding, Content-Type, Inference-Header-Content-Length, X-API-Key, X-Request-ID"
)
REPLY_HEADERS = (
    "Inference-Header-Content-Length, Retry-After, X-Model-Version, X-Request-ID, X-Skipped-Lines, "
    "X-Table-Encoding"
)


def require_keys(app: Flask, keys: Keys) -> None:
    @app.before_request
    def check() -> None:
        if request.blueprint in OPEN or (request.method == "OPTIONS" and request.url_rule):
            return  # A browser's preflight carries no key, and Flask answers it without the view.
        if not keys.admit(request.environ):
            needs = (
                "Feedback needs a key of its own"
                if keys.for_feedback(request.environ)
                else "This service needs an API key"
            )
            came = "The key that came is not one of them" if offered(request.environ) else "None came"
            detail = f"{needs}, as `Authorization: Bearer KEY` or `X-API-Key: KEY`. {came}."
            raise Unauthorized(detail, www_authenticate=WWWAuthenticate("bearer"))


def allow_origins(app: Flask, origins: tuple[str, ...]) -> None:
    @app.after_request
    def add_cors_headers(reply: Response) -> Response:
        reply.vary.add("Origin")
        if request.origin and ("*" in origins or request.origin in origins):
            reply.headers["Access-Control-Allow-Origin"] = "*" if "*" in origins else request.origin
            reply.headers["Access-Control-Expose-Headers"] = REPLY_HEADERS
            if request.method == "OPTIONS":
                reply.headers["Access-Control-Allow-Methods"] = "GET, POST, DELETE"
                reply.headers["Access-Control-Allow-Headers"] = REQUEST_HEADERS
                reply.headers["Access-Control-Max-Age"] = "600"
        return reply
