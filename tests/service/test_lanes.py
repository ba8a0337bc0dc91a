"""Nothing slow runs on the event loop. A request's log line names its lane, unless that is the loop."""

import base64
import gzip
import json

import numpy as np
import pytest

from paceptron.learning.options import Options
from paceptron.learning.trainer import train
from paceptron.model.rows import Dataset
from paceptron.model.schema import Feature, Schema
from paceptron.store import Store, publishing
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
    started = Server(tmp_path_factory.mktemp("server"), "--models", store)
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
    "a table": ("heavy", "/predict/many", "x0,x1\n0,0\n", {"Content-Type": "text/csv"}),
    "gzip": ("heavy", "/predict/many", gzip.compress(rows([0, 0], 1)), {"Content-Encoding": "gzip"}),
    "the API's description": ("describing", "/openapi.json"),
    "the models' description": ("describing", "/model-info"),
    "the metrics": ("describing", "/metrics"),
    "the monitor": ("database", "/monitor/tumor"),
}


@pytest.mark.parametrize("case", CASES)
def test_work_goes_to_the_lane_for_its_cost(server, case):
    lane, *request = CASES[case]
    lanes = lanes_of(server, *request)
    assert lane in lanes
    assert set(lanes) <= {lane, "loading"}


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
