"""Who may call: API keys, and the web origins that browsers are told to allow."""

import hashlib
import hmac
from wsgiref.types import WSGIEnvironment

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from service.settings import Settings

# The blueprints that need no key.
OPEN = ("probes", "pages")
REQUEST_HEADERS = (
    "Authorization, Content-Encoding, Content-Type, Inference-Header-Content-Length, X-API-Key, X-Request-ID"
)
REPLY_HEADERS = (
    "Inference-Header-Content-Length, Retry-After, X-Model-Version, X-Request-ID, X-Skipped-Lines, "
    "X-Table-Encoding"
)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()  # of one length, so that a key's length does not show either


def _offered(environ: WSGIEnvironment) -> list[str]:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    keys = environ.get("HTTP_X_API_KEY", ""), token.strip() if scheme.lower() == "bearer" else ""
    return [key for key in keys if key]


def _is_feedback(environ: WSGIEnvironment) -> bool:
    path: str = environ["PATH_INFO"]
    return path.lstrip("/").startswith("feedback/")  # the router also passes over extra slashes


class Keys:
    """Judges a request by its head alone, so that the server can ask before it reads the body."""

    def __init__(self, settings: Settings) -> None:
        self._general = [_digest(key) for key in settings.api_keys]
        self._feedback = [_digest(key) for key in settings.feedback_keys]

    def _for_feedback(self, environ: WSGIEnvironment) -> bool:
        return bool(self._feedback) and _is_feedback(environ)

    def admit(self, environ: WSGIEnvironment) -> bool:
        accepted = self._feedback if self._for_feedback(environ) else self._general
        if not accepted:
            return True
        return any(hmac.compare_digest(_digest(key), d) for key in _offered(environ) for d in accepted)

    def check(self) -> None:
        """For `before_request`."""
        if request.blueprint in OPEN or (request.method == "OPTIONS" and request.url_rule):
            return  # A browser's preflight carries no key, and Flask answers it without the view.
        if not self.admit(request.environ):
            needs = "This service needs an API key"
            if self._for_feedback(request.environ):
                needs = "Feedback needs a key of its own"
            came = "The key that came is not one of them" if _offered(request.environ) else "None came"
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
