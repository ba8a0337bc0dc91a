"""scikit-learn's scalers, with its arithmetic to the last bit, since a tree's threshold may lie that close."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from paceptron.learning.graphs.builder import Builder
from paceptron.learning.importing.draft import Column, columns_of, joined, with_sparsity

SCALERS = (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler)


def scaled(graph: Builder, scaler: Any, columns: Sequence[Column]) -> list[Column]:
    rows, is_sparse = joined(graph, columns), columns[0].is_sparse
    center = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    if center is not None:
        rows = graph.op("Sub", rows, np.float64(center))
    if isinstance(scaler, MinMaxScaler):
        rows = graph.op("Add", graph.op("Mul", rows, np.float64(scaler.scale_)), np.float64(scaler.min_))
    elif scaler.scale_ is not None:
        kind, operand = ("Mul", 1 / scaler.scale_) if is_sparse else ("Div", scaler.scale_)
        rows = graph.op(kind, rows, np.float64(operand))
    if getattr(scaler, "clip", False):
        rows = graph.clip(rows, *getattr(scaler, "feature_range", (-1, 1)))
    return with_sparsity(columns_of(rows, len(columns)), is_sparse)
