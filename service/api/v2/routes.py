"""The Open Inference Protocol's REST routes under /v2, and a model's metadata in that protocol's terms."""

from functools import lru_cache
from typing import Any

import orjson
from flask import Blueprint, Request, Response, request

import paceptron
from paceptron.errors import Unreadable
from paceptron.limits import Limits
from paceptron.model import Answers, Model
from paceptron.readers.json import load, parse_json
from service.api.answering import Answerer, Sizing
from service.api.messages import NO, Whole, json_reply, read_body
from service.api.v2 import outputs
from service.api.v2.inputs import InferenceRequest, is_upright_row, parameter, read_tensors
from service.runtime.registry import Registry
from service.telemetry import log

JSON_LENGTH = "Inference-Header-Content-Length"
EXTENSIONS = ("binary_tensor_data", "model_configuration")
SHORT_HEAD_BYTES = 1024
REQUEST = InferenceRequest()

PLATFORM = "paceptron"


def _validated(head: bytes, limits: Limits) -> dict[str, Any]:
    return load(REQUEST, parse_json(head, limits))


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
        outputs.check_names(wanted, model)
        return wanted
    if parameter(asked, "content_type") == "np" and is_upright_row(asked["inputs"], model.schema):
        return {"prediction": binary}  # MLServer's NumPy codec decodes only a reply with one output
    return dict.fromkeys(outputs.usual_names(model), binary)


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
        given = read_tensors(asked["inputs"], binary, answerer.schema_for(model), limits)
        wanted = _wanted(asked, model)
        probabilities = "predict_proba" in wanted
        # The protocol has no query, so a client's other parameters pass.
        monitor = not incoming.query_string or incoming.args.get("monitor") not in NO
        answering = answerer.answer(
            model, given, line, probabilities, monitor=monitor, row_id=asked.get("id")
        )
        parts = Sizing(model, limits, probabilities).admitted(given, answering)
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


def _inputs(model: Model) -> list[dict[str, Any]]:
    features = model.schema.features
    if not model.schema.category_columns:
        return [{"name": "features", "datatype": "FP64", "shape": [-1, len(features)]}]
    return [
        {"name": feature.name, "datatype": "BYTES" if feature.categories else "FP64", "shape": [-1]}
        for feature in features
    ]


def metadata(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "versions": [model.version],
        "platform": PLATFORM,
        "inputs": _inputs(model),
        "outputs": list(outputs.describe(model).values()),
    }


def _configured(tensor: dict[str, Any]) -> dict[str, Any]:
    datatype = "STRING" if tensor["datatype"] == "BYTES" else tensor["datatype"]
    return {"name": tensor["name"], "data_type": f"TYPE_{datatype}", "dims": tensor["shape"]}


def configuration(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "platform": PLATFORM,
        "backend": PLATFORM,
        "max_batch_size": 0,  # by which Triton means that `dims` are whole shapes, with the rows first
        "input": list(map(_configured, _inputs(model))),
        "output": list(map(_configured, outputs.describe(model).values())),
    }


def index_entry(model: Model) -> dict[str, Any]:
    return {"name": model.name, "version": model.version, "state": "READY", "reason": ""}
