"""Where a request runs, told before it starts from its route, its type, its size and its model's cost.

A hand-over to a thread costs more than a single row does, so cheap predictions stay on the event loop.
"""

import re
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

import numpy as np

from paceptron.model import Model
from paceptron.readers.formats import is_json_body
from service.api.answering import is_light
from service.runtime.executors import Executor
from service.runtime.keys import Keys
from service.runtime.registry import Registry

LOOP_BYTES = 256 * 1024  # the largest body that is decoded on the loop
SMALL_BYTES = 4096  # a body of one row, or of a few
FEW_INPUTS = 100  # marshmallow takes a few milliseconds over so many tensors
# The executor of each route that needs no model, by the first part of its path.
EXECUTORS = {
    "health": Executor.LOOP,
    **dict.fromkeys(["feedback", "monitor", "evaluate"], Executor.DATABASE),
    **dict.fromkeys(["", "docs", "static", "model-info", "openapi.json", "metrics"], Executor.DESCRIBING),
}
_OF_A_MODEL = re.compile(r"/predict/([^/]+)|/v2/models/([^/]+)(?:/versions/([^/]+))?(/infer|/config|/ready)?")
_OTHERS_OF_OURS = re.compile(
    r"/(?:v2/)?health/(?:live|ready)|/v2/?|/v2/repository/index|/(?:docs|openapi.json|metrics|model-info)?"
    r"|/(?:monitor|evaluate|model-info)/[^/]+|/(?:feedback|static)/.+",
    re.DOTALL,
)


class Placer:
    """Chooses the executor for a request, before Flask sees it."""

    def __init__(self, registry: Registry, keys: Keys) -> None:
        self._registry, self._keys = registry, keys

    def __call__(self, environ: WSGIEnvironment, body: bytes) -> Executor:
        executor = self._by_cost(environ, body)
        # A request with no key must not take a place in a queue that callers who have one need.
        return (
            executor
            if executor in (Executor.LOOP, Executor.OWN) or self._may_queue(environ)
            else Executor.LOOP
        )

    def _may_queue(self, environ: WSGIEnvironment) -> bool:
        return self._keys.admit(environ) or environ["PATH_INFO"].split("/")[1] in ("", "docs", "static")

    def _by_cost(self, environ: WSGIEnvironment, body: bytes) -> Executor:
        path: str = environ["PATH_INFO"]
        if route := _OF_A_MODEL.fullmatch(path):
            return self._for_a_model(environ, body, *route.groups())
        if not _OTHERS_OF_OURS.fullmatch(path):
            return Executor.OWN
        needs_store = path == "/v2/repository/index" and self._registry.is_stale
        return EXECUTORS.get(path.split("/")[1], Executor.LOADING if needs_store else Executor.LOOP)

    def _for_a_model(
        self,
        environ: WSGIEnvironment,
        body: bytes,
        name: str | None,
        v2_name: str,
        version: str | None,
        action: str,
    ) -> Executor:
        is_packed = environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity"
        if body and (len(body) > LOOP_BYTES or is_packed):
            return Executor.HEAVY
        if body and name and not is_json_body(environ.get("CONTENT_TYPE", ""), body):
            return Executor.HEAVY

        query = dict(parse_qsl(environ["QUERY_STRING"])) if name and environ["QUERY_STRING"] else {}
        model = self._registry.at_hand(name or v2_name, query.get("version", version))
        if model is None:
            if not self._registry.is_stale and (name or v2_name) not in self._registry.names():
                return Executor.LOOP  # for its 404
            return Executor.HEAVY if len(body) > SMALL_BYTES else Executor.LOADING
        if name:
            explain, probabilities = (
                query.get(key) in ("true", "True", "1") for key in ("explain", "probabilities")
            )
            # An escape in JSON can spell the key `image` in other ways.
            may_be_picture = model.schema.takes_pictures and (b'"image"' in body or b"\\u006" in body)
            light = not may_be_picture and is_light(model, _most_rows(body), probabilities, explain)
        else:
            light = action != "/infer" or _is_light_inference(model, environ, body)
        return Executor.LOOP if light else Executor.HEAVY


def _count(text: bytes, marks: bytes) -> int:
    if len(text) <= SMALL_BYTES:
        return sum(map(text.count, marks))
    return sum(int(np.count_nonzero(np.frombuffer(text, np.uint8) == mark)) for mark in marks)


def _most_rows(json: bytes) -> int:
    """At most how many rows some JSON holds: each opens a list or an object, and so does whatever holds them."""
    return max(1, _count(json, b"[{") - 1)


def _is_light_inference(model: Model, environ: WSGIEnvironment, body: bytes) -> bool:
    """Whether a /v2 request is cheap enough for the event loop, judged without parsing it.

    A value takes a comma in JSON. In a binary tensor it takes a byte at least, and mostly 4 or 8.
    """
    length = environ.get("HTTP_INFERENCE_HEADER_CONTENT_LENGTH", "")
    head = body[: int(length)] if length.isdecimal() and len(length) < 19 else body
    tensors = head.count(b"datatype")
    value_bytes = 8 if head.count(b"FP64") == tensors else 4 if head.count(b"FP32") == tensors else 1
    values = _count(head, b",") + (len(body) - len(head)) / value_bytes
    by_column = tensors > 1 or model.schema.nullable_columns  # which may leave out any number of the features
    rows = values / (max(tensors, 1) if by_column else len(model.schema.features))
    return _count(head, b"{") <= 2 * FEW_INPUTS and is_light(
        model, max(rows, 1), b"predict_proba" in head, False
    )
