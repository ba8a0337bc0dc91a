"""One shape for every failure: RFC 9457, or the Open Inference Protocol's under /v2."""

import traceback
from collections.abc import Sequence

import orjson
from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from paceptron.errors import (
    Fault,
    InvalidInput,
    NotLoadable,
    OnlyAHeader,
    PaceptronError,
    StoreError,
    TooLarge,
    UnknownModel,
    Unreadable,
    Unsupported,
    quoted,
)
from paceptron.monitoring.drivers import Full, Unavailable
from service.runtime.problems import PROBLEM, printable, problem_body
from service.telemetry import log

STATUS: dict[type[PaceptronError], int] = {
    Unreadable: 400,
    UnknownModel: 404,
    Full: 409,
    TooLarge: 413,
    Unsupported: 415,
    InvalidInput: 422,
    Unavailable: 503,
    NotLoadable: 503,
}
RETRY_SECONDS = "5"  # for a database that is out of reach
MAX_FRAMES = 20  # of a traceback, so that a log line fits in one write to a pipe


def _reply(status: int, detail: str, faults: Sequence[Fault] = ()) -> Response:
    if request.path == "/v2" or request.path.startswith("/v2/"):
        return Response(
            orjson.dumps({"error": printable(detail)}),
            400 if status == 422 else status,
            mimetype="application/json",
        )
    return Response(problem_body(status, detail, faults), status, mimetype=PROBLEM)


def _detail(error: PaceptronError) -> str:
    detail = error.worded(lambda option: f"?{option}=")
    if isinstance(error, OnlyAHeader):
        detail += " (With curl, send a file by --data-binary: -d strips its line ends.)"
    return detail


def handle(error: Exception, models: Sequence[str]) -> Response:
    """The reply to any exception that a request raised. `models` are those that a 404 may name."""
    reply = _reply_to(error, models)
    # Flask keeps a routing error on the request, and its tracebacks lead back to the request.
    error.__traceback__ = error.__context__ = None
    return reply


def _reply_to(error: Exception, models: Sequence[str]) -> Response:
    for kind, status in STATUS.items():
        if isinstance(error, kind):
            reply = _reply(status, _detail(error), error.faults if isinstance(error, InvalidInput) else ())
            if status == 503:
                reply.headers["Retry-After"] = RETRY_SECONDS
            return reply
    if isinstance(error, HTTPException):
        detail = error.description or ""
        if type(error) is NotFound:
            routes = ", ".join(f"/predict/{name}" for name in models or ["<name>"])
            detail = f"There is nothing at {quoted(request.path)}. Post rows to {routes}, or see /docs."
        elif isinstance(error, MethodNotAllowed):
            detail = f"This route takes {', '.join(sorted(error.valid_methods or ()))}, not {request.method}."
        reply = _reply(error.code or 500, detail)
        reply.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
        return reply
    # An exception's message may quote feature values, so the log gets only its kind and its place.
    stack = traceback.extract_tb(error.__traceback__, -MAX_FRAMES)
    frames = [f"{frame.filename}:{frame.lineno}" for frame in stack]
    log.line_of(request.environ).update(error=type(error).__name__, traceback=frames)
    cause = "That stored version cannot be loaded" if isinstance(error, StoreError) else "The service failed"
    return _reply(500, f"{cause}. This is not your mistake: give the operator this reply's X-Request-ID.")
