"""XGBoost's and LightGBM's classifiers as graphs, with the trees read from each library's own dump.

The graph's scores are those of the classifier's `predict_proba`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paceptron.learning.graphs.builder import DOUBLE, FLOAT, Builder
from paceptron.learning.graphs.trees import Tree, sum_of
from paceptron.learning.importing import lightgbm_trees, xgboost_trees
from paceptron.learning.importing.draft import Column, Outputs, joined
from paceptron.learning.importing.raw_boosters import (
    OBJECTIVES,
    BoosterClassifier,
    library_of,
    lightgbm_dump,
    xgboost_dump,
)

CLASSIFIERS = "LGBMClassifier", "XGBClassifier"


def is_booster(step: Any) -> bool:
    return isinstance(step, BoosterClassifier) or bool(library_of(step, *CLASSIFIERS))


def boosted(graph: Builder, step: Any, columns: Sequence[Column]) -> Outputs:
    library = step.library_ if isinstance(step, BoosterClassifier) else library_of(step, *CLASSIFIERS)
    if len(step.classes_) < 2:
        raise NotImplementedError("it was fitted on one class")
    return Outputs((_lightgbm if library == "lightgbm" else _xgboost)(graph, step, columns))


def _check_objective(library: str, objective: str) -> None:
    if objective not in OBJECTIVES[library]:
        raise NotImplementedError(f"its objective is {objective}, which is not a classifier's")


def _coded(graph: Builder, columns: Sequence[Column], categories: Mapping[int, Sequence[Any]]) -> str:
    """The rows, with each column of the dtype `category` as places among the categories beside its index.

    An unseen category becomes a missing value, as it does in pandas. A column that an earlier step has computed
    holds such places already.
    """
    entries: dict[int, list[float]] = {}
    for index, known in categories.items():
        if source := columns[index].source:
            source.as_category = True
            if any(isinstance(value, str) for value in known):
                entries[index] = list(map(source.code, known))
            else:
                source.known_numbers, entries[index] = list(known), list(map(float, known))
    rows = joined(graph, columns)
    if not entries:
        return rows
    # One table serves all the columns, since each operation costs a single row as much as many trees do.
    keys = np.unique(np.concatenate(list(entries.values())))
    table = np.full((len(entries), len(keys) + 1), np.nan)
    for places, known in zip(table, entries.values(), strict=True):
        places[np.searchsorted(keys, known)] = range(len(known))
    found = graph.look_up(graph.columns(rows, list(entries)), keys.tolist(), range(len(keys)), len(keys))
    codes = graph.op("Gather", table.ravel(), graph.op("Add", found, np.arange(0, table.size, len(keys) + 1)))
    order = np.arange(len(columns))
    order[list(entries)] = len(columns) + np.arange(len(entries))
    return graph.columns(graph.side_by_side([rows, codes]), order)


def _xgboost(graph: Builder, step: Any, columns: Sequence[Column]) -> str:
    is_raw = isinstance(step, BoosterClassifier)
    learner, model = xgboost_dump(step.booster if is_raw else step.get_booster())
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    _check_objective("xgboost", objective)
    if "trees" not in model:
        raise NotImplementedError("its booster is gblinear, and only trees convert")
    if int(sizes.get("num_target", 1)) > 1:
        raise NotImplementedError("it predicts several targets")

    rows = _coded(graph, columns, xgboost_trees.categories_of(learner, model, columns))
    if any(column.is_sparse for column in columns):
        rows = _missing_where(graph, rows, [0.0 if column.is_sparse else np.nan for column in columns])
    rows = graph.cast(graph.cast(rows, FLOAT), DOUBLE)  # XGBoost compares in 32 bits
    if not np.isnan(marker := np.float32(getattr(step, "missing", None))):
        rows = _missing_where(graph, rows, [float(marker)])

    n_outputs = max(int(sizes["num_class"]), 1)
    n_rounds = step.n_rounds if is_raw else getattr(step, "best_iteration", -1) + 1
    n_trees = n_rounds * n_outputs * int(model["gbtree_model_param"]["num_parallel_tree"]) or None
    weights = learner["gradient_booster"].get("weight_drop") or [1.0] * len(model["trees"])  # dart has them
    trees = list(map(xgboost_trees.tree_of, model["trees"][:n_trees], model["tree_info"], weights))
    base = np.array(json.loads(sizes["base_score"]), np.float32)
    if objective.endswith(":logistic"):
        base = -np.log(1 / base.clip(1e-6, 1 - 1e-6) - 1)
    margins = graph.op("Add", _margins(graph, rows, trees), base.astype(np.float64))

    if objective == "binary:hinge":
        margins = graph.cast(graph.op("Greater", margins, 0.0), DOUBLE)
    elif objective != "binary:logitraw" or is_raw:
        return _softmax(graph, margins, n_outputs)
    return graph.affine(margins, [[-1.0, 1.0]], [1.0, 0.0])  # XGBoost passes these off as probabilities


def _missing_where(graph: Builder, rows: str, markers: Sequence[float]) -> str:
    return graph.op("Where", graph.op("Equal", rows, markers), np.nan, rows)


def _margins(graph: Builder, rows: str, trees: Sequence[Tree]) -> str:
    if not trees:
        raise NotImplementedError("it has no trees")
    return sum_of(graph, rows, trees)


def _softmax(graph: Builder, margins: str, n_outputs: int) -> str:
    """Unlike `Builder.softmax`, this allows for two classes with a margin each."""
    return graph.softmax(margins, 2) if n_outputs == 1 else graph.op("Softmax", margins, axis=1)


def _lightgbm(graph: Builder, step: Any, columns: Sequence[Column]) -> str:
    booster = step.booster if isinstance(step, BoosterClassifier) else step.booster_
    text = booster.model_to_string()  # which ends at the best iteration, as `predict` does
    header, dumped = lightgbm_dump(text)
    objective, *options = header.get("objective", "custom").split()
    _check_objective("lightgbm", objective)
    if getattr(step, "pred_early_stop", False):
        raise NotImplementedError("it has pred_early_stop, by which a row may skip trees")

    rows = _coded(
        graph, columns, lightgbm_trees.categories_of(booster.pandas_categorical or [], header, text)
    )
    n_outputs, width = int(header["num_tree_per_iteration"]), len(columns)
    trees = [lightgbm_trees.tree_of(tree, index % n_outputs, width) for index, tree in enumerate(dumped)]
    if any(tree.feature.max() >= width for tree in trees):
        is_zero = graph.op("LessOrEqual", graph.op("Abs", rows), lightgbm_trees.LARGEST_ZERO)
        rows = graph.side_by_side([rows, graph.op("Where", is_zero, np.nan, rows)])
    margins = _margins(graph, rows, trees)
    scale = float(dict(option.split(":") for option in options).get("sigmoid", 1))
    if "average_output" in header:  # as a random forest has
        scale *= n_outputs / len(trees)
    logits = margins if scale == 1 else graph.op("Mul", margins, scale)
    scores = graph.sigmoid(logits) if objective == "multiclassova" else _softmax(graph, logits, n_outputs)
    graph.logits[scores] = margins  # A calibration reads `decision_function`, which is not scaled.
    return scores
