"""The body of a failure, by RFC 9457. A request that is not valid HTTP gets one without reaching Flask."""

from collections.abc import Sequence
from http import HTTPStatus

import orjson

from paceptron.errors import Fault

PROBLEM = "application/problem+json"
# Python 3.13 renamed these.
TITLES = {413: "Content Too Large", 414: "URI Too Long", 422: "Unprocessable Content"}


def printable(message: str) -> str:
    return message.encode(errors="replace").decode()  # a lone surrogate has no place in JSON


def problem_body(status: int, detail: str, faults: Sequence[Fault] = ()) -> bytes:
    title = TITLES.get(status) or HTTPStatus(status).phrase
    return orjson.dumps(
        {"title": title, "status": status, "detail": printable(detail)}
        | ({"errors": faults} if faults else {})
    )
