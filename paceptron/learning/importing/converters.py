"""The steps that we have no code for, as skl2onnx converts them."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from scipy import sparse
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from skl2onnx.common.exceptions import MissingConverter, MissingShapeCalculator
from sklearn.neighbors import KNeighborsClassifier

from paceptron.learning.graphs.builder import DOUBLE, INT64, ML, OPSETS, Builder
from paceptron.learning.importing.draft import Answers, Column, Outputs, columns_of, joined, with_sparsity
from paceptron.learning.importing.onnx_files import outputs_of
from paceptron.scorers.graph import open_session

TARGET_OPSETS = OPSETS | {ML: 3}
# Settings that skl2onnx stumbles on, each with one that changes no prediction.
EQUIVALENTS = [("decision_function_shape", "ovo", "ovr"), ("encode", "onehot", "onehot-dense")]
TRIAL_ROWS = 64
TOLERANCE = 1e-3  # of a column's largest output, which leaves room for 32 bits but not for a lost option


def transformed(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    """The step's output columns. It is refused if they differ from its own on trial rows."""
    model, session = _converted(step, len(columns))
    rows = _trial_rows(step, len(columns)).astype(_dtype(model))
    theirs = step.transform(
        sparse.csr_matrix(rows, dtype=float) if columns[0].is_sparse else rows.astype(float)
    )
    is_sparse = sparse.issparse(theirs)
    theirs, ours = np.asarray(theirs.toarray() if is_sparse else theirs), session.run(None, {"x": rows})[0]
    if ours.shape != theirs.shape or not np.allclose(
        ours, theirs, 0, TOLERANCE * abs(theirs).max(axis=0) + 1e-9
    ):
        raise NotImplementedError("skl2onnx's version of it gives other values")
    output = _embed(graph, model, columns) + model.graph.output[0].name
    return with_sparsity(columns_of(graph.cast(output, DOUBLE), ours.shape[1]), is_sparse)


def _trial_rows(step: Any, width: int) -> Any:
    """Rows of many sizes, and of both signs unless the step takes only positive values."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(TRIAL_ROWS, width)) * np.geomspace(0.1, 100, TRIAL_ROWS)[:, None]
    try:
        step.transform(rows.copy())
    except ValueError:
        return abs(rows)
    return rows


def classified(graph: Builder, step: Any, columns: Sequence[Column]) -> Outputs:
    model, _ = _converted(step, len(columns))
    return outputs_of(model, _embed(graph, model, columns))


def answered(graph: Builder, step: Any, columns: Sequence[Column]) -> Answers:
    """The answers of a classifier that has no code of ours. skl2onnx does not give its margins."""
    outputs = classified(graph, step, columns)
    assert outputs.scores
    assert outputs.label
    if not hasattr(step, "predict_proba"):  # its scores then follow no one convention, so its label stands in
        is_text = isinstance(step.classes_[0], str)
        label = graph.op("Reshape", outputs.label if is_text else graph.cast(outputs.label, INT64), [-1, 1])
        ballot = graph.flags("Equal", label, np.array(step.classes_, object if is_text else np.int64))
        return Answers(ballot, choice=graph.argmax(ballot))
    scores = graph.cast(outputs.scores, DOUBLE)
    if isinstance(step, KNeighborsClassifier) and step.weights in ("uniform", None):
        # A threshold may be exactly a share of the neighbours, so those shares must not be rounded.
        count = float(step.n_neighbors)
        scores = graph.op("Div", graph.op("Round", graph.op("Mul", scores, count)), count)
    return Answers(scores)


def _converted(step: Any, width: int) -> tuple[onnx.ModelProto, Any]:
    """The step as a model of its own, and a session that runs it.

    It runs in 64 bits wherever it can, since rounding ahead of a tree's thresholds changes the tree's answers.
    """
    for setting, awkward, equivalent in EQUIVALENTS:
        if getattr(step, setting, None) == awkward:
            step = copy.copy(step).set_params(**{setting: equivalent})
    try:
        return _tried(step, DoubleTensorType([None, width]))
    except (MissingConverter, MissingShapeCalculator):
        raise NotImplementedError("skl2onnx has no converter for it, or for an estimator inside it") from None
    except Exception:  # skl2onnx and ONNX Runtime refuse 64 bits with errors of many kinds
        return _tried(step, FloatTensorType([None, width]))


def _tried(step: Any, kind: Any) -> tuple[onnx.ModelProto, Any]:
    model = convert_sklearn(step, "step", [("x", kind)], target_opset=TARGET_OPSETS)
    session = open_session(model.SerializeToString())
    session.run(None, {"x": np.ones((2, kind.shape[1]), _dtype(model))})
    return model, session


def _precision(model: onnx.ModelProto) -> int:
    precision: int = model.graph.input[0].type.tensor_type.elem_type
    return precision


def _dtype(model: onnx.ModelProto) -> Any:
    return onnx.helper.tensor_dtype_to_np_dtype(_precision(model))


def _embed(graph: Builder, model: onnx.ModelProto, columns: Sequence[Column]) -> str:
    return graph.embed(model.graph, {"x": graph.cast(joined(graph, columns), _precision(model))})
