"""The Open Inference Protocol's REST routes, under /v2."""

from functools import lru_cache
from typing import Any

import orjson
from flask import Blueprint, Request, Response, request

import paceptron
from paceptron.errors import Unreadable
from paceptron.inputs.json_text import parse_json
from paceptron.limits import Limits
from paceptron.model import Answers, Model
from service.api.answerer import Answerer
from service.api.bodies import Whole, json_reply, read_body
from service.api.registry import Registry
from service.api.schemas import load
from service.api.sizing import Sizing
from service.api.v2 import outputs
from service.api.v2.metadata import configuration, index_entry, metadata
from service.api.v2.schemas import InferenceRequest, parameter
from service.api.v2.tensors import is_upright_row, read_tensors
from service.runtime.admission import admit_heavy
from service.telemetry import log

JSON_LENGTH = "Inference-Header-Content-Length"
EXTENSIONS = ("binary_tensor_data", "model_configuration")
FEW_INPUTS = 100  # marshmallow takes a few milliseconds over so many
SHORT_HEAD_BYTES = 1024
REQUEST = InferenceRequest()


def _validated(head: bytes, limits: Limits) -> dict[str, Any]:
    document = parse_json(head, limits)
    inputs = document.get("inputs") if isinstance(document, dict) else None
    if isinstance(inputs, list) and len(inputs) > FEW_INPUTS:
        admit_heavy()
    return load(REQUEST, document)


# The JSON before binary tensors gives their names, shapes and types, which a client sends again and again.
_validated_before = lru_cache(32)(_validated)


def _read_request(incoming: Request, limits: Limits) -> tuple[dict[str, Any], memoryview]:
    """The validated JSON that starts the body, and the binary tensors that follow it."""
    body = read_body(incoming, limits)
    length = incoming.headers.get(JSON_LENGTH, str(len(body)))
    if not (length.isdecimal() and len(length) < 19 and int(length) <= len(body)):
        raise Unreadable(f"Expected {JSON_LENGTH} to be the length of the JSON that starts the body.")
    head, binary = body[: int(length)], memoryview(body)[int(length) :]
    validated = _validated_before if binary and len(head) <= SHORT_HEAD_BYTES else _validated
    return validated(head, limits), binary


def _wanted(asked: dict[str, Any], model: Model) -> dict[str, bool]:
    """The names of the outputs to send, each with whether it goes as binary."""
    binary = parameter(asked, "binary_data_output", False)
    if asked.get("outputs"):
        wanted = {output["name"]: parameter(output, "binary_data", binary) for output in asked["outputs"]}
        outputs.check_names(wanted)
        return wanted
    if parameter(asked, "content_type") == "np" and is_upright_row(asked["inputs"], model.schema):
        return {"prediction": binary}  # MLServer's NumPy codec decodes only a reply with one output
    return dict.fromkeys(outputs.DEFAULT, binary)


def routes(registry: Registry, answerer: Answerer, limits: Limits) -> Blueprint:
    blueprint = Blueprint("inference", __name__, url_prefix="/v2")

    @blueprint.get("")
    @blueprint.get("/")
    def server() -> Response:
        return json_reply({"name": "paceptron", "version": paceptron.__version__, "extensions": EXTENSIONS})

    @blueprint.post("/repository/index")
    def index() -> Response:
        return json_reply(list(map(index_entry, registry.live().values())))

    @blueprint.get("/models/<name>")
    @blueprint.get("/models/<name>/versions/<version>")
    def about(name: str, version: str | None = None) -> Response:
        return json_reply(metadata(registry.get(name, version)))

    @blueprint.get("/models/<name>/config")
    @blueprint.get("/models/<name>/versions/<version>/config")
    def config(name: str, version: str | None = None) -> Response:
        return json_reply(configuration(registry.get(name, version)))

    @blueprint.get("/models/<name>/ready")
    @blueprint.get("/models/<name>/versions/<version>/ready")
    def ready(name: str, version: str | None = None) -> Response:
        return json_reply({"name": registry.get(name, version).name, "ready": True})

    @blueprint.post("/models/<name>/infer")
    @blueprint.post("/models/<name>/versions/<version>/infer")
    def infer(name: str, version: str | None = None) -> Response:
        incoming: Request = request._get_current_object()  # type: ignore[attr-defined]
        model, line = registry.get(name, version), log.line_of(incoming.environ)
        line.update(model=name, version=model.version)
        asked, binary = _read_request(incoming, limits)
        given = read_tensors(asked["inputs"], binary, model.schema, limits)
        wanted = _wanted(asked, model)
        probabilities = "predict_proba" in wanted
        parts = Sizing(model, limits, probabilities).admitted(
            given, answerer.answer(model, given, line, probabilities=probabilities)
        )
        tensors, blobs = outputs.write_tensors(model, Answers.joined(parts), wanted)
        reply = {"model_name": name, "model_version": model.version, "outputs": tensors}
        if asked.get("id") is not None:
            reply["id"] = asked["id"]
        head = orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
        if not blobs:
            return Whole(head, content_type="application/json")
        headers = {JSON_LENGTH: str(len(head))}
        return Whole(b"".join([head, *blobs]), headers=headers, content_type="application/octet-stream")

    return blueprint
