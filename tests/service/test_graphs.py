"""A version whose files match their checksums, but whose graph ONNX Runtime cannot open."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto, helper

from paceptron.scorers.graph import INPUT, Graph
from paceptron.store import Store, publishing
from tests.samples import publish_toy
from tests.server import eventually

ROW = {"features": [0, 3]}


def publish_graph(folder, operator):
    rows, scores = (
        helper.make_tensor_value_info(name, TensorProto.DOUBLE, [None, 2]) for name in (INPUT, "y")
    )
    graph = helper.make_graph([helper.make_node(operator, [INPUT], ["y"])], "toy", [rows], [scores])
    onnx = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    model = replace(Store(folder).load("toy"), scorer=Graph(onnx.SerializeToString(), np.zeros((4, 2))))
    return publishing.publish(Store(folder), model, None)


def test_it_is_refused_at_reload_and_stops_start_up(start_server, paceptron, tmp_path):
    publish_toy(tmp_path)
    good = publish_graph(tmp_path, "Identity")
    server = start_server("--models", tmp_path)
    bad = publish_graph(tmp_path, "OfALaterRelease")

    eventually(lambda: 'paceptron_refused_versions_total{model="toy"} 1' in server.get("/metrics").text)
    assert server.post("/predict/toy", json=ROW).json()["version"] == good
    assert "cannot be loaded" in server.post(f"/predict/toy?version={bad}", json=ROW).json()["detail"]
    (refusal,) = [line for line in server.log() if line["event"] == "model_refused"]

    run = paceptron("serve", "--port", 0, "--models", tmp_path, timeout=60)
    assert (run.returncode, run.stderr) == (1, f"paceptron: {refusal['reason']}\n")
    assert f"graph of toy {bad} cannot be opened" in run.stderr
