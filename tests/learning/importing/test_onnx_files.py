"""A user's own .onnx file answers as the model that it was made from, or is refused with the reason."""

import numpy as np
import onnx
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from onnx import TensorProto, helper, numpy_helper
from onnxmltools import convert_lightgbm, convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from paceptron import InvalidInput, Unreadable, Unsupported
from tests.learning.customers import TEXTS, THREE, customers

pytestmark = pytest.mark.filterwarnings("ignore")  # the converters' own, about their dependencies

THREE_COLUMNS = [("x", FloatTensorType([None, 3]))]


def numbers(rows, seed, classes):
    frame, labels = customers(rows, seed, classes)
    return frame[["Age (years)", "spend", "floor"]].astype(np.float32), labels


@pytest.mark.parametrize("classes", [(0, 1), THREE])
@pytest.mark.parametrize("zipmap", [True, False])
def test_lightgbm(bring_in, classes, zipmap):
    rows, labels = numbers(400, 0, classes)
    theirs = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(rows.to_numpy(), labels)
    model = bring_in(
        convert_lightgbm(theirs, initial_types=THREE_COLUMNS, zipmap=zipmap), *numbers(200, 1, classes)
    )
    new = numbers(200, 2, classes)[0].to_numpy(float)
    assert model.predict(new).predictions == theirs.predict(new).tolist()
    assert len(set(model.predict(new).confidences)) > 20


@pytest.mark.parametrize("names", [("no", "yes"), THREE])
def test_xgboost_whose_classes_are_codes(bring_in, names):
    codes = tuple(range(len(names)))
    rows, labels = numbers(400, 0, codes)
    theirs = XGBClassifier(n_estimators=10, n_jobs=1).fit(rows.to_numpy(), labels)
    graph = convert_xgboost(theirs, initial_types=THREE_COLUMNS)
    model = bring_in(
        graph, *numbers(200, 1, names), label=[f"{name}={code}" for code, name in enumerate(names)]
    )
    new = numbers(200, 2, codes)[0].to_numpy(float)
    assert model.predict(new).predictions == theirs.predict(new).tolist()


@pytest.mark.parametrize("classifier", [LogisticRegression(), SVC(), MLPClassifier(4, solver="lbfgs")])
@pytest.mark.parametrize("unknown", ["ignore", "error"])
def test_a_pipeline_with_an_input_for_each_column(bring_in, classifier, unknown):
    def complete(rows, seed):
        frame, labels = customers(rows, seed)
        whole = frame.notna().all(axis=1)
        return frame[whole].drop(columns=["member", "floor"]), labels[whole]

    rows, labels = complete(400, 0)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown=unknown), TEXTS), (StandardScaler(), ["Age (years)", "spend"])
    )
    theirs = make_pipeline(columns, classifier).fit(rows, labels)
    held_out, labels = complete(200, 1)
    held_out = held_out.replace({"city": {"Pune": "Atlantis"}})
    model = bring_in(
        to_onnx(theirs, rows[:1].astype(dict.fromkeys(TEXTS, object) | {"spend": np.float32})),
        held_out,
        labels,
    )

    new = complete(200, 2)[0]
    assert model.predict(new[new.columns[::-1]]).predictions == theirs.predict(new).tolist()
    assert "unseen_category" in str(model.predict(new[:1].assign(city="Atlantis")).warnings)
    with pytest.raises(InvalidInput, match="cannot score"):  # its age is a whole number
        model.predict(new[:1].assign(**{"Age (years)": 30.5}))


def network(nodes=None, **parts):
    """A graph as PyTorch would write it: logits alone, for one row at a time."""
    x, scores = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 2]) for name in ("x", "scores"))
    weights = numpy_helper.from_array(np.eye(2, dtype=np.float32), "w")
    graph = helper.make_graph(
        nodes or [helper.make_node("MatMul", ["x", "w"], ["scores"])], "net", [x], [scores], [weights]
    )
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("mine", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8, **parts)


def function(node):
    return helper.make_function("mine", "Layer", ["x"], ["scores"], [node], [helper.make_opsetid("", 13)])


CALL = [helper.make_node("Layer", ["x"], ["scores"], domain="mine")]
CUSTOM = helper.make_node("Gelu", ["x"], ["scores"], domain="com.microsoft")
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["a", "b"])
LARGER = ROWS.to_numpy().argmax(axis=1)


@pytest.mark.parametrize(
    "graph", [network(), network(CALL, functions=[function(helper.make_node("Tanh", ["x"], ["scores"]))])]
)
def test_a_graph_of_logits_alone(bring_in, graph):
    assert bring_in(graph, ROWS, LARGER).predict(ROWS).predictions == LARGER.tolist()


def in_a_branch(node):
    branch = helper.make_graph([node], "branch", [], [])
    return network([helper.make_node("If", ["x"], ["scores"], then_branch=branch, else_branch=branch)])


def external():
    tensor = TensorProto(name="outside", data_location=TensorProto.EXTERNAL, data_type=TensorProto.FLOAT)
    tensor.external_data.add(key="location", value="weights.bin")
    return helper.make_node("Constant", [], ["scores"], value=tensor)


@pytest.mark.parametrize(
    "place",
    [lambda node: network([node]), in_a_branch, lambda node: network(CALL, functions=[function(node)])],
)
@pytest.mark.parametrize(
    ("node", "words"), [(CUSTOM, "custom operator 'Gelu'"), (external(), "external file")]
)
def test_a_graph_that_reaches_outside_itself_is_refused(bring_in, tmp_path, place, node, words):
    with pytest.raises(Unsupported, match=words):
        bring_in(place(node), ROWS, LARGER)
    assert not (tmp_path / "store").exists()


def test_weights_that_were_saved_apart_are_not_read(bring_in, tmp_path):
    onnx.save(network(), tmp_path / "net.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(Unsupported, match="'w' in an external file"):
        bring_in(tmp_path / "net.onnx", ROWS, LARGER)


def test_a_graph_that_runs_only_on_one_row_never_goes_live(bring_in, tmp_path):
    shape = helper.make_node("Constant", [], ["shape"], value_ints=[1, 2])
    with pytest.raises(Unsupported, match="cannot run"):
        bring_in(network([shape, helper.make_node("Reshape", ["x", "shape"], ["scores"])]), ROWS, LARGER)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", network().SerializeToString()[:40]])
def test_a_file_that_is_no_graph(bring_in, tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(Unreadable, match="Expected an ONNX model"):
        bring_in(tmp_path / "model.onnx", ROWS, LARGER)
