"""What a request may cost in memory. The app runs in this process, where its allocations can be traced."""

import gc
import gzip
import json
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from marshmallow import ValidationError

import paceptron
from paceptron.errors import InvalidInput, TooLarge
from paceptron.learning.options import Options
from paceptron.learning.trainer import train
from paceptron.limits import Limits
from paceptron.model.rows import Matrix
from paceptron.readers.json import REQUESTS, load
from paceptron.store import Store, publishing
from service.api.answering import Sizing
from service.api.v2.inputs import InferenceRequest
from service.app import create_app
from service.settings import Settings
from tests.samples import QUICK, dataset

WIDTH, ROWS = 2000, 5000  # whose matrix would take 76 MiB
MEBIBYTE = 2**20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The app, with a model of many features that may all be missing."""
    data = dataset(np.random.default_rng(0).normal(size=(60, WIDTH)), np.arange(60) % 2)
    features = tuple(replace(feature, nullable=True) for feature in data.schema.features)
    trained = train("wide", replace(data, schema=replace(data.schema, features=features)), QUICK, Options())
    folder = tmp_path_factory.mktemp("wide")
    publishing.publish(Store(folder), trained.model, trained.pickled())
    settings = Settings.from_environment({"PACEPTRON_MODELS": str(folder), "PACEPTRON_DATABASE": "off"})
    return create_app(settings).test_client()


@contextmanager
def memory_below(most_bytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most_bytes
    finally:
        tracemalloc.stop()


def column(rows):
    return {"inputs": [{"name": "x0", "shape": [rows], "datatype": "FP64", "data": [1] * rows}]}


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("/predict/wide", {"json": [{"x0": 1}] * ROWS}),
        ("/predict/wide", {"json": {"columns": ["x0"], "data": [[1]] * ROWS}}),
        ("/predict/wide", {"data": '{"x0": 1}\n' * ROWS, "content_type": "application/jsonl"}),
        ("/v2/models/wide/infer", {"json": column(ROWS)}),
    ],
    ids=["records", "split", "lines", "v2"],
)
def test_memory_does_not_follow_rows_times_width(client, path, options):
    with memory_below(30 * MEBIBYTE):
        reply = client.post(path, **options)
    assert reply.data.count(b"missing_value") == ROWS


def test_a_reply_that_would_be_too_large_is_refused_before_the_work(client):
    with memory_below(10 * MEBIBYTE):
        reply = client.post("/predict/wide?explain=true", json=[{"x0": 1}] * ROWS)
    assert reply.status_code == 413
    assert "rows at a time" in reply.json["detail"]


def test_too_many_values_are_refused_though_the_rows_leave_them_out(client):
    reply = client.post("/v2/models/wide/infer", json=column(25_001))
    assert (reply.status_code, "at most 25,000 rows" in reply.json["error"]) == (413, True)


@pytest.mark.parametrize("name", ["digit", "tumor"])
def test_a_shipped_model_may_explain_as_many_rows_as_it_takes(name):
    model = paceptron.load(name)
    given = Matrix(np.zeros((Limits.max_rows, 1)))
    parts = iter(())
    assert Sizing(model, Limits(), probabilities=True, explain=True).admitted(given, parts) is parts


def test_work_that_would_take_minutes_is_refused():
    class SlowToExplain:
        def cost(self, explain):
            return 100_000 if explain else 1  # microseconds a row

    model, given = replace(paceptron.load("tumor"), scorer=SlowToExplain()), Matrix(np.zeros((1000, 30)))
    Sizing(model, Limits()).admitted(given, iter(()))
    with pytest.raises(TooLarge, match=r"60 seconds of work\. Send at most 599 rows"):
        Sizing(model, Limits(), explain=True).admitted(given, iter(()))


def test_a_body_that_unpacks_to_gigabytes_is_refused_in_little_memory(client):
    bomb = gzip.compress(bytes(4 * MEBIBYTE)) * 1024
    with memory_below(48 * MEBIBYTE):
        assert (
            client.post("/predict/wide", data=bomb, headers={"Content-Encoding": "gzip"}).status_code == 413
        )


def test_a_huge_key_is_refused_in_little_memory(client):
    body = json.dumps({"features": {"\ufdfa" * 1_500_000: 1}}, ensure_ascii=False).encode()
    with memory_below(20 * len(body)):
        reply = client.post("/predict/wide", data=body)
    assert (reply.status_code, len(reply.data) < 2000) == (422, True)


@pytest.mark.parametrize(
    ("schema", "document"),
    [
        (REQUESTS["features"], {"features": [1], "id": 0.5, "more": 1}),
        (REQUESTS["image"], {"image": 1}),
        (InferenceRequest(), {"inputs": [{"name": 1, "shape": [0], "parameters": {"classification": 1}}]}),
        (InferenceRequest(), {"inputs": [{"name": "x", "shape": [], "datatype": "FP8"}, 1], "outputs": 1}),
    ],
)
def test_a_refusal_leaves_no_cycle_to_hold_the_body(schema, document):
    def errors_alive():
        return sum(type(thing) is ValidationError for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = errors_alive()
        with pytest.raises(InvalidInput):
            load(schema, document)
        assert errors_alive() == before
    finally:
        gc.enable()
