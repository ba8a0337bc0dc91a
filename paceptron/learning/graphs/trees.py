"""Decision trees as ONNX tree ensembles: any library's as `Tree`s, and scikit-learn's forests and histogram boosting.

skl2onnx rounds thresholds to 32 bits, which sends some rows down the wrong branch, and misreads splits on
categories. These compare in 64 bits, as scikit-learn does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import numpy_helper

from paceptron.arrays import Floats, Indices, Mask
from paceptron.learning.graphs.builder import DOUBLE, FLOAT, ML, Builder

LONGEST_CHAIN = 8  # of comparisons, beyond which a split on categories gets a further level of them


@dataclass(frozen=True, eq=False)
class Tree:
    """A decision tree, with an entry for each node in every array. A value up to the threshold goes left."""

    feature: Indices
    threshold: Floats
    left: Indices
    right: Indices
    missing_goes_left: Mask
    is_leaf: Mask
    values: Floats  # (n_nodes, n_values)
    first_output: int = 0  # the output that the first column of `values` adds to
    # A node that splits on categories has ascending cuts for a threshold. A value goes left if it is above the
    # first and up to the second, or above the third and up to the fourth, and so on.
    cuts: Mapping[int, Floats] = field(default_factory=dict)

    @classmethod
    def of_sklearn(cls, tree: Any, weights: Floats | float = 1.0) -> "Tree":
        """A scikit-learn estimator's `tree_`, with its leaves' values multiplied by `weights`."""
        return cls(
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            tree.missing_go_to_left,
            tree.children_left < 0,
            tree.value[:, 0] * weights,
        )


def cuts_around(codes: ArrayLike) -> Floats:
    """The cuts that send a value left if it is one of these codes once it is rounded down.

    >>> cuts_around([1, 2, 5]).round(9)
    array([1., 3., 5., 6.])
    """
    starts = np.asarray(codes, np.float64)
    return np.nextafter(np.setxor1d(starts, starts + 1), -np.inf)


def codes_in(bitset: NDArray[Any]) -> Indices:
    """The places of the bits that are set, in words of 32 bits."""
    return np.flatnonzero(np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little"))


def forest_probabilities(graph: Builder, rows: str, forest: Any) -> str:
    """`predict_proba` of a decision tree, a random forest or extra trees."""
    trees = [Tree.of_sklearn(member.tree_) for member in getattr(forest, "estimators_", [forest])]
    rounded = graph.cast(graph.cast(rows, FLOAT), DOUBLE)  # as these estimators round their input
    return graph.op("Div", sum_of(graph, rounded, trees), float(len(trees)))


def boosted_probabilities(graph: Builder, rows: str, booster: Any) -> str:
    """`predict_proba` of a `HistGradientBoostingClassifier`, from rows whose categories are already encoded."""
    trees = [
        Tree(
            predictor.nodes["feature_idx"],
            predictor.nodes["num_threshold"],
            predictor.nodes["left"],
            predictor.nodes["right"],
            predictor.nodes["missing_go_to_left"],
            predictor.nodes["is_leaf"] == 1,
            predictor.nodes["value"][:, None],
            output,
            _cuts_of(predictor),
        )
        for iteration in booster._predictors
        for output, predictor in enumerate(iteration)
    ]
    logits = graph.op("Add", sum_of(graph, rows, trees), booster._baseline_prediction)
    return graph.softmax(logits, len(booster.classes_))


def _cuts_of(predictor: Any) -> dict[int, Floats]:
    nodes = predictor.nodes
    return {
        node: cuts_around(codes_in(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]))
        for node in np.flatnonzero(nodes["is_categorical"] & (nodes["is_leaf"] == 0)).tolist()
    }


def _without_cuts(tree: Tree) -> Tree:
    """The tree with each split on categories as chains of comparisons, whose left branches share its children.

    So a row pays only for the splits that it meets. ONNX Runtime lets nodes share a left child but never a right
    one, so each chain ends in a leaf that no row reaches.
    """
    if not tree.cuts:
        return tree
    parts = tree.feature, tree.threshold, tree.left, tree.right, tree.missing_goes_left, tree.is_leaf
    nodes = list(zip(*(part.tolist() for part in parts), strict=True))

    def chain(split: int, links: Sequence[tuple[float, int]]) -> int:
        """Add nodes that lead a value to the target of the first limit that it is within. Return the first."""
        feature, _, left, right, missing_goes_left, _ = nodes[split]
        start, not_for_missing = len(nodes), right if missing_goes_left else left
        for limit, target in links:
            nodes.append((feature, limit, target, len(nodes) + 1, target != not_for_missing, False))
        nodes.append((0, 0.0, 0, 0, False, True))
        return start

    for split, cuts in tree.cuts.items():
        sides = int(tree.right[split]), int(tree.left[split])
        limits = [*(cuts.tolist() or [0.0, 0.0]), np.inf]
        links = [(limit, sides[place % 2]) for place, limit in enumerate(limits)]
        while len(links) > LONGEST_CHAIN:
            groups = [links[start : start + LONGEST_CHAIN] for start in range(0, len(links), LONGEST_CHAIN)]
            links = [(group[-1][0], chain(split, group)) for group in groups]
        (limit, target), *others = links
        feature, _, _, right, missing_goes_left, _ = nodes[split]
        takes_missing = target != right or not missing_goes_left
        nodes[split] = feature, limit, target, chain(split, others), takes_missing, False
    feature, threshold, left, right, missing_goes_left, is_leaf = map(np.array, zip(*nodes, strict=True))
    values = np.pad(tree.values, [(0, len(nodes) - len(tree.values)), (0, 0)])
    return Tree(feature, threshold, left, right, missing_goes_left, is_leaf, values, tree.first_output)


def sum_of(graph: Builder, rows: str, trees: Sequence[Tree]) -> str:
    """The sum of the values of the leaves that each row reaches."""
    trees = [_without_cuts(tree) for tree in trees]
    sizes = [len(tree.is_leaf) for tree in trees]
    tree_ids = np.repeat(np.arange(len(trees)), sizes)
    node_ids = np.concatenate([np.arange(size) for size in sizes])
    is_leaf = np.concatenate([tree.is_leaf for tree in trees])
    values = np.concatenate([tree.values for tree in trees])
    first_outputs = np.array([tree.first_output for tree in trees])
    weighted = is_leaf[:, None] & (values != 0)
    weighted[:, 0] |= is_leaf & (values.shape[1] == 1 or node_ids == 0)
    leaves, places = weighted.nonzero()

    def of_branches(part: str) -> NDArray[Any]:
        return np.where(is_leaf, 0, np.concatenate([getattr(tree, part) for tree in trees]))

    total = graph.op(
        "TreeEnsembleRegressor",
        rows,
        domain=ML,
        n_targets=int(first_outputs.max()) + values.shape[1],
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LEQ").tolist(),
        nodes_featureids=of_branches("feature").tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(of_branches("threshold")),
        nodes_truenodeids=of_branches("left").tolist(),
        nodes_falsenodeids=of_branches("right").tolist(),
        nodes_missing_value_tracks_true=of_branches("missing_goes_left").tolist(),
        target_treeids=tree_ids[leaves].tolist(),
        target_nodeids=node_ids[leaves].tolist(),
        target_ids=(first_outputs[tree_ids[leaves]] + places).tolist(),
        target_weights_as_tensor=numpy_helper.from_array(values[leaves, places]),
    )
    return graph.cast(total, DOUBLE)
