"""Who may call: API keys, and the web origins that browsers are told to allow."""

import hashlib
import hmac

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

# The blueprints that need no key.
OPEN = ("probes", "pages")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()  # of one length, so that a key's length does not show either


def require_keys(app: Flask, keys: tuple[str, ...]) -> None:
    digests = list(map(_digest, keys))

    @app.before_request
    def check_key() -> None:
        if request.blueprint in OPEN or (request.method == "OPTIONS" and request.url_rule):
            return  # A browser's preflight carries no key, and Flask answers it without the view.
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        offered = request.headers.get("X-API-Key", ""), token.strip() if scheme.lower() == "bearer" else ""
        if not sum(hmac.compare_digest(_digest(key), digest) for key in offered for digest in digests):
            came = "The key that came is not one of them" if any(offered) else "None came"
            detail = (
                f"This service needs an API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`. {came}."
            )
            raise Unauthorized(detail, www_authenticate=WWWAuthenticate("bearer"))


def allow_origins(app: Flask, origins: tuple[str, ...]) -> None:
    @app.after_request
    def add_cors_headers(reply: Response) -> Response:
        reply.vary.add("Origin")
        if request.origin and ("*" in origins or request.origin in origins):
            reply.headers["Access-Control-Allow-Origin"] = "*" if "*" in origins else request.origin
            reply.headers["Access-Control-Expose-Headers"] = (
                "X-Request-ID, X-Model-Version, Inference-Header-Content-Length"
            )
            if request.method == "OPTIONS":
                reply.headers["Access-Control-Allow-Methods"] = "GET, POST"
                reply.headers["Access-Control-Allow-Headers"] = (
                    "Authorization, Content-Type, X-API-Key, X-Request-ID, Inference-Header-Content-Length"
                )
                reply.headers["Access-Control-Max-Age"] = "600"
        return reply
