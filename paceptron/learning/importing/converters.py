"""One step on numbers, converted by skl2onnx and tried out before it joins the graph."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from skl2onnx.common.exceptions import MissingConverter, MissingShapeCalculator

from paceptron.learning.graphs.builder import DOUBLE, FLOAT, ML, OPSETS, Builder
from paceptron.learning.importing.columns import Column, columns_of, joined
from paceptron.learning.importing.draft import Outputs
from paceptron.learning.importing.onnx_files import outputs_of
from paceptron.scorers.session import open_session

TARGET_OPSETS = OPSETS | {ML: 3}
# Settings that skl2onnx stumbles on, each with one that changes no prediction.
EQUIVALENTS = [
    ("flatten_transform", True, False),
    ("decision_function_shape", "ovo", "ovr"),
    ("encode", "onehot", "onehot-dense"),
]


def transformed(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    """In 64 bits wherever skl2onnx can, since rounding ahead of a tree's thresholds changes its answers."""
    try:
        model, samples = _converted(step, len(columns), DOUBLE)
    except Exception:  # skl2onnx and ONNX Runtime refuse 64 bits with errors of many kinds
        model, samples = _converted(step, len(columns), FLOAT)
    output = _embed(graph, model, columns) + model.graph.output[0].name
    return columns_of(graph.cast(output, DOUBLE), samples[0].shape[1])


def classified(graph: Builder, step: Any, columns: Sequence[Column]) -> Outputs:
    model, _ = _converted(step, len(columns), FLOAT)
    return outputs_of(model, _embed(graph, model, columns))


def _converted(step: Any, width: int, precision: int) -> tuple[onnx.ModelProto, list[Any]]:
    """The step as a model of its own, and its outputs for some trial rows."""
    for setting, awkward, equivalent in EQUIVALENTS:
        if getattr(step, setting, None) == awkward:
            step = copy.copy(step).set_params(**{setting: equivalent})
    kind = DoubleTensorType if precision == DOUBLE else FloatTensorType
    try:
        model = convert_sklearn(step, "step", [("x", kind([None, width]))], target_opset=TARGET_OPSETS)
    except (MissingConverter, MissingShapeCalculator):
        raise NotImplementedError("skl2onnx has no converter for it, or for an estimator inside it") from None
    trial = np.ones((2, width), onnx.helper.tensor_dtype_to_np_dtype(precision))
    return model, open_session(model.SerializeToString()).run(None, {"x": trial})


def _embed(graph: Builder, model: onnx.ModelProto, columns: Sequence[Column]) -> str:
    precision = model.graph.input[0].type.tensor_type.elem_type
    return graph.embed(model.graph, {"x": graph.cast(joined(graph, columns), precision)})
