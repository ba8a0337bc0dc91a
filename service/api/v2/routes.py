"""The Open Inference Protocol's REST routes, under /v2."""

import orjson
from flask import Blueprint, Response, request

import paceptron
from paceptron.errors import Unreadable
from paceptron.limits import Limits
from paceptron.model import Answers
from service.api.answerer import Answerer
from service.api.bodies import json_reply, parse_json, read_body
from service.api.registry import Registry
from service.api.schemas import load
from service.api.v2 import outputs
from service.api.v2.tensors import InferenceRequest, parameter, read_tensors
from service.telemetry import log

JSON_LENGTH = "Inference-Header-Content-Length"
REQUEST = InferenceRequest()


def _json_length(body: bytes) -> int:
    length = request.headers.get(JSON_LENGTH, str(len(body)))
    if not (length.isdecimal() and len(length) < 19 and int(length) <= len(body)):
        raise Unreadable(f"Expected {JSON_LENGTH} to be the length of the JSON that starts the body.")
    return int(length)


def routes(registry: Registry, answerer: Answerer, limits: Limits) -> Blueprint:
    blueprint = Blueprint("inference", __name__, url_prefix="/v2")

    @blueprint.get("")
    @blueprint.get("/")
    def server() -> Response:
        return json_reply(
            {"name": "paceptron", "version": paceptron.__version__, "extensions": ["binary_tensor_data"]}
        )

    @blueprint.get("/models/<name>")
    @blueprint.get("/models/<name>/versions/<version>")
    def metadata(name: str, version: str | None = None) -> Response:
        model = registry.get(name, version)
        features = model.schema.features
        inputs = [{"name": "features", "datatype": "FP64", "shape": [-1, len(features)]}]
        if model.schema.category_columns:
            inputs = [
                {"name": f.name, "datatype": "BYTES" if f.categories else "FP64", "shape": [-1]}
                for f in features
            ]
        about = {"name": name, "versions": [model.version], "platform": "paceptron"}
        return json_reply(about | {"inputs": inputs, "outputs": list(outputs.describe(model).values())})

    @blueprint.get("/models/<name>/ready")
    @blueprint.get("/models/<name>/versions/<version>/ready")
    def ready(name: str, version: str | None = None) -> Response:
        return json_reply({"name": registry.get(name, version).name, "ready": True})

    @blueprint.post("/models/<name>/infer")
    @blueprint.post("/models/<name>/versions/<version>/infer")
    def infer(name: str, version: str | None = None) -> Response:
        model, line = registry.get(name, version), log.line_of(request.environ)
        line.update(model=name, version=model.version)
        body = read_body(request, limits)
        split = _json_length(body)
        asked = load(REQUEST, parse_json(body[:split], limits))
        given = read_tensors(asked["inputs"], memoryview(body)[split:], model.schema, limits)

        binary = parameter(asked, "binary_data_output", False)
        wanted = {
            output["name"]: parameter(output, "binary_data", binary) for output in asked.get("outputs") or ()
        }
        answers = Answers.joined(answerer.answer(model, given, line, probabilities="predict_proba" in wanted))
        tensors, blob = outputs.write_tensors(
            model, answers, wanted or dict.fromkeys(outputs.DEFAULT, binary)
        )
        reply = {"model_name": name, "model_version": model.version, "outputs": tensors}
        if asked.get("id") is not None:
            reply["id"] = asked["id"]
        if not blob:
            return json_reply(reply)
        head = orjson.dumps(reply)
        return Response(
            head + blob, headers={JSON_LENGTH: str(len(head))}, content_type="application/octet-stream"
        )

    return blueprint
