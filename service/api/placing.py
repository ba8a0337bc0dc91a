"""Where a request runs, told before it starts from its route, its type, its size and its model's cost.

A hand-over to a thread costs more than a single row does, so cheap predictions stay on the event loop.
"""

import re
from functools import lru_cache
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

import numpy as np

from paceptron.arrays import MOST_GROUPED_ROWS
from paceptron.model import Model
from paceptron.readers.formats import is_json_body
from service.api.answering import most_light_rows
from service.api.messages import YES
from service.runtime.admission import PYTHON_MODEL
from service.runtime.executors import Executor
from service.runtime.keys import Keys
from service.runtime.registry import Registry

LOOP_BYTES = 256 * 1024  # the largest body that is decoded on the loop
SMALL_BYTES = 4096  # a body of one row, or of a few
FEW_INPUTS = 100  # marshmallow takes a few milliseconds over so many tensors
PYTHON_TURNS = 10  # A Python model has a thread of its own, so its group may take so many times as long.
PAGES = ("", "docs", "static")  # which need no key
# The executor of each route that needs no model, by the first part of its path.
EXECUTORS = {
    "health": Executor.LOOP,
    **dict.fromkeys(["feedback", "predictions", "monitor", "evaluate"], Executor.DATABASE),
    **dict.fromkeys([*PAGES, "model-info", "openapi.json", "metrics"], Executor.DESCRIBING),
}
_MODEL_ROUTES = re.compile(
    r"/predict/([^/]+)|/v2/models/([^/]+)(?:/versions/([^/]+))?(/infer|/config|/ready)?"
)
_OTHER_BUILT_IN_ROUTES = re.compile(
    r"/(?:v2/)?health/(?:live|ready)|/v2/?|/v2/repository/index|/(?:docs|openapi.json|metrics|model-info)?"
    r"|/(?:monitor|evaluate|model-info)/[^/]+|/(?:feedback|predictions|static)/.+",
    re.DOTALL,
)


@lru_cache(256)
def _plainly_asked(path: str, query_string: str, content_type: str) -> tuple[str, str | None, bool] | None:
    """The model, the version and the wish for probabilities of a JSON prediction that may join a group.

    Explanations are left alone, since their last digits depend on the rows that come with them.
    """
    (prefix, _, name), query = path.rpartition("/"), dict(parse_qsl(query_string))
    if prefix != "/predict" or query.keys() & {"explain", "id"} or not is_json_body(content_type, b""):
        return None
    return name, query.get("version"), query.get("probabilities") in YES


class Placer:
    """Chooses the executor for a request, before Flask sees it."""

    def __init__(self, registry: Registry, keys: Keys) -> None:
        self._registry, self._keys = registry, keys

    def __call__(self, environ: WSGIEnvironment, body: bytes) -> Executor:
        path: str = environ["PATH_INFO"]
        if route := _MODEL_ROUTES.fullmatch(path):
            executor = self._for_a_model(environ, body, *route.groups())
        elif _OTHER_BUILT_IN_ROUTES.fullmatch(path):
            needs_store = path == "/v2/repository/index" and self._registry.is_stale
            executor = EXECUTORS.get(path.split("/")[1], Executor.LOADING if needs_store else Executor.LOOP)
        else:
            return Executor.OWN
        # A request with no key must not take a place in a queue that callers who have one need.
        if executor is Executor.LOOP or path.split("/")[1] in PAGES or self._keys.admit(environ):
            return executor
        return Executor.LOOP

    def for_a_group(self, environ: WSGIEnvironment) -> tuple[Executor, int] | None:
        """Where single rows like this one are answered together, and how many at most."""
        asked = _plainly_asked(environ["PATH_INFO"], environ["QUERY_STRING"], environ.get("CONTENT_TYPE", ""))
        if asked is None or "HTTP_CONTENT_ENCODING" in environ:
            return None
        name, version, probabilities = asked
        if (model := self._registry.at_hand(name, version)) is None:
            return None
        rows = most_light_rows(model, probabilities, False)
        if model.runtime == "python":
            if any(feature.is_free_text for feature in model.schema.features):
                return None  # Every text is new to it, and `group_reply` would take each row out.
            environ[PYTHON_MODEL] = name
            return Executor.PYTHON, int(min(max(1, PYTHON_TURNS * rows), MOST_GROUPED_ROWS))
        return (Executor.LOOP, int(min(rows, MOST_GROUPED_ROWS))) if rows >= 1 else None

    def _for_a_model(
        self,
        environ: WSGIEnvironment,
        body: bytes,
        name: str | None,
        v2_name: str,
        version: str | None,
        action: str,
    ) -> Executor:
        """`name` is that of a /predict route. The arguments after it are the parts of a /v2 route."""
        if (name or action == "/infer") and (name or v2_name) in self._registry.in_python:
            environ[PYTHON_MODEL] = name or v2_name
            return Executor.PYTHON
        if body and (
            len(body) > LOOP_BYTES
            or environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity"
            or (name and not is_json_body(environ.get("CONTENT_TYPE", ""), body))
        ):
            return Executor.HEAVY
        explain = probabilities = False
        if name and environ["QUERY_STRING"]:
            query = dict(parse_qsl(environ["QUERY_STRING"]))
            version, explain, probabilities = (
                query.get("version"),
                query.get("explain") in YES,
                query.get("probabilities") in YES,
            )
        model = self._registry.at_hand(name or v2_name, version)
        if model is None:
            if not self._registry.is_stale and (name or v2_name) not in self._registry.names():
                return Executor.LOOP  # for its 404
            return Executor.HEAVY if len(body) > SMALL_BYTES else Executor.LOADING
        if model.runtime == "python" and (name or action == "/infer"):  # a version that is not the live one
            environ[PYTHON_MODEL] = model.name
            return Executor.PYTHON
        if name:
            is_light = _is_light_prediction(model, body, most_light_rows(model, probabilities, explain))
        else:
            is_light = action != "/infer" or _is_light_inference(model, environ, body)
        return Executor.LOOP if is_light else Executor.HEAVY


def _count(text: bytes, marks: bytes) -> int:
    if len(text) <= SMALL_BYTES:
        return sum(map(text.count, marks))
    return sum(int(np.count_nonzero(np.frombuffer(text, np.uint8) == mark)) for mark in marks)


def _is_light_prediction(model: Model, json: bytes, most_rows: float) -> bool:
    """Whether a JSON body is cheap enough for the event loop, judged without parsing it.

    Each row opens a list or an object, and so does whatever holds the rows.
    """
    # An escape in JSON can spell the key `image` in other ways.
    if model.schema.takes_pictures and (b'"image"' in json or b"\\u006" in json):
        return False
    return len(json) <= 3 * most_rows or max(1, _count(json, b"[{") - 1) <= most_rows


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
    is_few = max(rows, 1) <= most_light_rows(model, b"predict_proba" in head, False)
    return is_few and _count(head, b"{") <= 2 * FEW_INPUTS
