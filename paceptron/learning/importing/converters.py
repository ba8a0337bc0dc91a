"""One step on numbers, converted by skl2onnx and tried out before it joins the graph."""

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
from paceptron.scorers.session import open_session

TARGET_OPSETS = OPSETS | {ML: 3}


def transformed(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    """In 64 bits wherever skl2onnx can, since rounding ahead of a tree's thresholds changes its answers."""
    try:
        (output, *_), samples = _embedded(graph, step, columns, DOUBLE)
    except Exception:  # skl2onnx and ONNX Runtime refuse 64 bits with errors of many kinds
        (output, *_), samples = _embedded(graph, step, columns, FLOAT)
    return columns_of(graph.cast(output, DOUBLE), samples[0].shape[1])


def classified(graph: Builder, step: Any, columns: Sequence[Column]) -> Outputs:
    (label, *scores), _ = _embedded(graph, step, columns, FLOAT, zipmap=False)
    return Outputs(scores[0] if scores else None, label)


def _embedded(
    graph: Builder, step: Any, columns: Sequence[Column], precision: int, **options: Any
) -> tuple[list[str], list[Any]]:
    """The step's outputs, and their values for a trial row."""
    kind = DoubleTensorType if precision == DOUBLE else FloatTensorType
    try:
        model = convert_sklearn(
            step, "step", [("x", kind([None, len(columns)]))], target_opset=TARGET_OPSETS, options=options or None
        )
    except (MissingConverter, MissingShapeCalculator):
        raise NotImplementedError("skl2onnx has no converter for it, or for an estimator inside it") from None
    trial = np.ones((2, len(columns)), onnx.helper.tensor_dtype_to_np_dtype(precision))
    samples = open_session(model.SerializeToString()).run(None, {"x": trial})
    prefix = graph.embed(model.graph, {"x": graph.cast(joined(graph, columns), precision)})
    return [prefix + output.name for output in model.graph.output], samples
