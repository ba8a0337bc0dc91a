"""Nothing slow runs on the event loop. A request's log line names its lane, unless that is the loop."""

import base64
import gzip
import json
import re
import sys
import time

import numpy as np
import pytest

from paceptron.learning.options import Options
from paceptron.learning.trainer import train
from paceptron.model.rows import Dataset
from paceptron.model.schema import Feature, Schema
from paceptron.store import Store, publishing
from service.app import create_app
from service.runtime.registry import REFRESH_SECONDS
from service.settings import Settings
from tests.samples import MALIGNANT, QUICK, ZERO, dataset, publish_toy
from tests.server import ROOT, Server
from tests.service.raw import mebibytes, needs_proc

WIDTH = 500
SEVEN = base64.b64encode((ROOT / "docs/examples/seven.png").read_bytes())


def publish(folder, name, data):
    publishing.publish(Store(folder), train(name, data, QUICK, Options()).model, None)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("store"), np.random.default_rng(0)
    X = rng.normal(size=(100, WIDTH))
    schema = Schema(tuple(Feature(f"x{n}", nullable=True) for n in range(WIDTH)), ("no", "yes"))
    publish(folder, "wide", Dataset(schema, X, (X[:, 0] > 0).astype(np.intp), "Made-up rows."))
    publish(folder, "many", dataset(rng.normal(size=(600, 2)), np.arange(600) % 100, tuple(range(100))))
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory, store):
    """Its worker has used every model and watches the store, so that cost alone places a request."""
    started = Server(tmp_path_factory.mktemp("server"), "--models", store)
    time.sleep(REFRESH_SECONDS)  # The first request after that starts the watching.
    for name in "tumor", "digit", "wide", "many":
        started.get(f"/model-info/{name}").raise_for_status()
    yield started
    started.stop()


def lanes_of(server, path, body=None, headers=None, times=3):
    """Of the same request, several times. The first few may also load a model or look at the store."""
    replies = [
        server.request("POST" if body else "GET", path, data=body, headers=headers) for _ in range(times)
    ]
    assert [reply.status_code for reply in replies] == [200] * times, replies[0].text
    lines = {line.get("request_id"): line for line in server.log()}
    return [lines[reply.headers["X-Request-ID"]].get("lane", "loop") for reply in replies]


def rows(row, count):
    return json.dumps({"instances": [row] * count}).encode()


def tensor(row, count, binary=None):
    """The body and the headers of an inference request. `binary` is the datatype of a binary tensor."""
    about = {"name": "features", "shape": [count, len(row)], "datatype": binary or "FP64"}
    if not binary:
        return json.dumps({"inputs": [about | {"data": list(row) * count}]}).encode(), None
    raw = np.array([row] * count, {"FP64": "<f8", "UINT8": "u1"}[binary]).tobytes()
    head = json.dumps({"inputs": [about | {"parameters": {"binary_data_size": len(raw)}}]}).encode()
    return head + raw, {"Inference-Header-Content-Length": str(len(head))}


CASES = {
    "a probe": ("loop", "/health/ready"),
    "one row": ("loop", "/predict/tumor", json.dumps({"features": MALIGNANT})),
    "one explained row": ("loop", "/predict/tumor?explain=true", json.dumps({"features": MALIGNANT})),
    "a cheap batch": ("loop", "/predict/tumor", rows(MALIGNANT, 500)),
    "a large body": ("heavy", "/predict/tumor", rows(MALIGNANT, 1).ljust(2**20)),
    "a costly model": ("heavy", "/predict/digit", rows(ZERO, 600)),
    "a hundred classes": ("heavy", "/predict/many", rows([0, 0], 2000)),
    "short rows of a wide model": ("heavy", "/predict/wide", rows({"x0": 1}, 500)),
    "explanations of a wide model": ("heavy", "/predict/wide?explain=true", rows({"x0": 1}, 60)),
    "a picture under an escaped key": ("heavy", "/predict/digit", b'{"\\u0069mage": "%s"}' % SEVEN),
    "a row named for a picture": ("loop", "/predict/digit", json.dumps({"features": ZERO, "id": "image_é"})),
    "a table": ("heavy", "/predict/many", "x0,x1\n0,0\n", {"Content-Type": "text/csv"}),
    "gzip": ("heavy", "/predict/many", gzip.compress(rows([0, 0], 1)), {"Content-Encoding": "gzip"}),
    "a small tensor": ("loop", "/v2/models/digit/infer", *tensor(ZERO, 2, "FP64")),
    "a costly tensor": ("heavy", "/v2/models/digit/infer", *tensor(ZERO, 3000, "UINT8")),
    "a costly tensor in JSON": ("heavy", "/v2/models/digit/infer", *tensor(ZERO, 600)),
    "a cheap tensor": ("loop", "/v2/models/tumor/infer", *tensor(MALIGNANT, 1000, "FP64")),
    "the API's description": ("describing", "/openapi.json"),
    "the models' description": ("describing", "/model-info"),
    "the metrics": ("describing", "/metrics"),
    "the monitor": ("database", "/monitor/tumor"),
}


@pytest.mark.parametrize("case", CASES)
def test_work_goes_to_the_lane_for_its_cost(server, case):
    lane, *request = CASES[case]
    assert lanes_of(server, *request) == [lane] * 3


def test_a_large_request_that_is_the_first_to_use_a_model_is_heavy(start_server):
    _, *request = CASES["a cheap tensor"]
    first, *later = lanes_of(start_server(), *request)
    assert first == "heavy"
    assert "loop" in later


def test_middleware_sees_each_request_once_and_a_users_route_runs_on_a_thread(start_server, store):
    counted = [sys.executable, "-m", "tests.service.counted"]
    server = start_server(command=counted, PACEPTRON_MODELS=store, PACEPTRON_DATABASE="sqlite:///cases.db")
    for number, (_, path, body, headers) in enumerate((*case, None, None)[:4] for case in CASES.values()):
        headers = {"X-Request-ID": f"r{number}"} | (headers or {})
        assert server.request("POST" if body else "GET", path, data=body, headers=headers).status_code == 200
    seen = server.get("/seen").json()
    assert [seen["seen"][f"r{number}"] for number in range(len(CASES))] == [1] * len(CASES)
    assert not seen["on_loop"]
    # Under a prefix, our routes cannot be told from the user's, and heavy work still takes its turn.
    assert lanes_of(server, "/mounted/predict/digit", rows(ZERO, 1), times=1) == ["own"]
    assert lanes_of(server, "/mounted/predict/digit", rows(ZERO, 600), times=1) == ["heavy"]


def test_none_of_our_routes_is_taken_for_a_users(server):
    for rule in create_app(Settings()).url_map.iter_rules():
        path = re.sub(r"<any.*>", "swagger-ui.css", rule.rule).replace("<name>", "tumor")
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            request_id = server.request(method, re.sub(r"<.*>", "x", path)).headers["X-Request-ID"]
            (line,) = (line for line in server.log() if line.get("request_id") == request_id)
            assert (line["route"], line.get("lane") == "own") == (rule.rule, False)


def test_a_version_is_loaded_and_first_used_off_the_loop(start_server, tmp_path):
    old, _ = publish_toy(tmp_path, ("no", "old")), publish_toy(tmp_path, ("no", "new"))
    server = start_server("--models", tmp_path)
    for path in "/predict/toy", f"/predict/toy?version={old}":
        first, *later = lanes_of(server, path, rows([1, 0], 1), times=6)
        assert first == "loading"
        assert "loop" in later


@needs_proc
def test_memory_does_not_follow_rows_times_width(server):
    body = rows({"x0": 1}, 50_000)  # 200 MB as one matrix
    assert server.post("/predict/wide?explain=true", data=body).status_code == 413
    assert len(server.post("/predict/wide", data=body).json()["predictions"]) == 50_000
    assert mebibytes(server) < 280


@needs_proc
def test_a_key_that_grows_when_it_is_normalised_is_refused_cheaply(server):
    body = ('{"features": {"' + "\ufdfa" * 1_500_000 + '": 1}}').encode()
    assert server.post("/predict/tumor", data=body).status_code in (413, 422)
    assert mebibytes(server) < 280
