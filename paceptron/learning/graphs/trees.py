"""scikit-learn's forests and histogram boosting as ONNX tree ensembles.

skl2onnx rounds thresholds to 32 bits, which sends some rows down the wrong branch, and misreads splits on
categories. These compare in 64 bits, as scikit-learn does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import numpy_helper

from paceptron.arrays import Floats, Indices, Mask
from paceptron.learning.graphs.builder import DOUBLE, FLOAT, ML, Builder


@dataclass(frozen=True, eq=False)
class Tree:
    """A decision tree, with an entry for each node in every array. A value up to the threshold goes left."""

    feature: Indices
    threshold: Floats
    left: Indices
    right: Indices
    missing_goes_left: Mask
    is_leaf: Mask
    values: Floats  # (n_nodes, n_outputs)


def forest_probabilities(graph: Builder, rows: str, forest: Any) -> str:
    """`predict_proba` of a decision tree, a random forest or extra trees."""
    members = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    trees = [
        Tree(
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            tree.missing_go_to_left,
            tree.children_left < 0,
            tree.value[:, 0],
        )
        for tree in members
    ]
    rounded = graph.cast(graph.cast(rows, FLOAT), DOUBLE)  # as these estimators round their input
    return graph.op("Div", _sum_of(graph, rounded, trees), float(len(trees)))


def boosted_probabilities(graph: Builder, rows: str, booster: Any) -> str:
    """`predict_proba` of a `HistGradientBoostingClassifier`, from rows whose categories are already encoded."""
    outputs = np.eye(booster.n_trees_per_iteration_)
    memberships = _Memberships(booster)
    trees = [
        Tree(
            *memberships.splits(predictor),
            predictor.nodes["left"],
            predictor.nodes["right"],
            predictor.nodes["missing_go_to_left"],
            predictor.nodes["is_leaf"] == 1,
            np.outer(predictor.nodes["value"], output),
        )
        for iteration in booster._predictors
        for predictor, output in zip(iteration, outputs, strict=True)
    ]
    logits = graph.op(
        "Add", _sum_of(graph, memberships.added_to(graph, rows), trees), booster._baseline_prediction
    )
    return graph.softmax(logits, len(booster.classes_))


class _Memberships:
    """Splits on categories, each as a further column that is 0 where a row goes left and 1 elsewhere."""

    CODES = 256  # how many category codes a split's bitset holds

    def __init__(self, booster: Any) -> None:
        self._width = booster.n_features_in_
        self._columns: dict[tuple[int, bytes], int] = {}  # by feature, and the side that each code goes to

    def splits(self, predictor: Any) -> tuple[Indices, Floats]:
        """The feature and threshold of each node."""
        nodes = predictor.nodes
        features, thresholds = nodes["feature_idx"].astype(np.intp), nodes["num_threshold"].copy()
        for index in np.flatnonzero(nodes["is_categorical"] & (nodes["is_leaf"] == 0)):
            words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][index]].astype("<u4")
            left = np.unpackbits(words.view(np.uint8), bitorder="little")
            goes_right = 1 - np.append(left, nodes["missing_go_to_left"][index])
            key = int(features[index]), goes_right.tobytes()
            features[index] = self._width + self._columns.setdefault(key, len(self._columns))
            thresholds[index] = 0.5
        return features, thresholds

    def added_to(self, graph: Builder, rows: str) -> str:
        if not self._columns:
            return rows
        features, sides = zip(*self._columns, strict=True)
        codes = graph.look_up(rows, range(self.CODES), range(self.CODES), default=self.CODES)
        places = graph.op("Add", graph.columns(codes, features), np.arange(len(sides)) * (self.CODES + 1))
        added = graph.op("Gather", np.frombuffer(b"".join(sides), np.uint8), places)
        return graph.side_by_side([rows, graph.cast(added, DOUBLE)])


def _sum_of(graph: Builder, rows: str, trees: Sequence[Tree]) -> str:
    """The sum of the values of the leaves that each row reaches."""
    sizes = [len(tree.is_leaf) for tree in trees]
    tree_ids = np.repeat(np.arange(len(trees)), sizes)
    node_ids = np.concatenate([np.arange(size) for size in sizes])
    nodes = Tree(*(np.concatenate([getattr(tree, part.name) for tree in trees]) for part in fields(Tree)))
    weighted = nodes.is_leaf[:, None] & (nodes.values != 0)
    weighted[:, 0] |= nodes.is_leaf & (nodes.values.shape[1] == 1 or node_ids == 0)
    leaves, outputs = weighted.nonzero()

    def of_branches(values: NDArray[Any]) -> list[int]:
        listed: list[int] = np.where(nodes.is_leaf, 0, values).tolist()
        return listed

    total = graph.op(
        "TreeEnsembleRegressor",
        rows,
        domain=ML,
        n_targets=nodes.values.shape[1],
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(nodes.is_leaf, b"LEAF", b"BRANCH_LEQ").tolist(),
        nodes_featureids=of_branches(nodes.feature),
        nodes_values_as_tensor=numpy_helper.from_array(np.where(nodes.is_leaf, 0, nodes.threshold)),
        nodes_truenodeids=of_branches(nodes.left),
        nodes_falsenodeids=of_branches(nodes.right),
        nodes_missing_value_tracks_true=of_branches(nodes.missing_goes_left),
        target_treeids=tree_ids[leaves].tolist(),
        target_nodeids=node_ids[leaves].tolist(),
        target_ids=outputs.tolist(),
        target_weights_as_tensor=numpy_helper.from_array(nodes.values[leaves, outputs]),
    )
    return graph.cast(total, DOUBLE)
