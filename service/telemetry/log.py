"""JSON lines on standard output. Nothing from a request's body, path or query goes into one."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from wsgiref.types import WSGIEnvironment

import orjson

LINE = "paceptron.log"


def write(event: str, fields: dict[str, Any]) -> None:
    line = orjson.dumps(
        {"time": datetime.now(UTC), "event": event, **fields}, option=orjson.OPT_APPEND_NEWLINE
    )
    with suppress(OSError):  # a full disk or a closed pipe must not cost a request its answer
        os.write(1, line)  # in one call, so that workers' lines do not mix


def line_of(environ: WSGIEnvironment) -> dict[str, Any]:
    """The fields that will be logged for a request, for its handlers to add to."""
    line: dict[str, Any] = environ[LINE]
    return line
