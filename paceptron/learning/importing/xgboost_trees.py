"""The trees and categories in XGBoost's JSON format."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from paceptron.learning.graphs.trees import Tree, cuts_around
from paceptron.learning.importing.draft import Column


def tree_of(tree: dict[str, Any], output: int, weight: float) -> Tree:
    """XGBoost goes left below a threshold and right for a split's categories, so the latter's sides are swapped."""
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise NotImplementedError(
            "its multi_strategy is multi_output_tree, and only trees of one output convert"
        )
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    # A split's threshold, or a leaf's value.
    numbers = np.array(tree["split_conditions"], np.float32).astype(np.float64)
    on_categories, is_leaf = np.array(tree["split_type"], bool), left < 0
    # Pruning leaves nodes behind that no row reaches, which ONNX Runtime 1.20 refuses, so the rest are renumbered.
    kept = np.unique([0, *left[~is_leaf], *right[~is_leaf]])
    left, right = np.searchsorted(kept, [left, right])
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return Tree(
        np.array(tree["split_indices"])[kept],
        np.nextafter(numbers[kept], -np.inf),
        np.where(on_categories, right, left)[kept],
        np.where(on_categories, left, right)[kept],
        (np.array(tree["default_left"], bool) != on_categories)[kept],
        is_leaf[kept],
        numbers[kept, None] * weight,
        output,
        {
            int(np.searchsorted(kept, node)): cuts_around(tree["categories"][start : start + size])
            for node, start, size in spans
            if not is_leaf[node]
        },
    )


def categories_of(
    learner: dict[str, Any], model: dict[str, Any], columns: Sequence[Column]
) -> dict[int, list[Any]]:
    """The categories of each column that had the dtype `category`, by its index."""
    stored, categories = model.get("cats", {}).get("enc", []), {}
    for index, kind in enumerate(learner["feature_types"]):
        if kind != "c" or not columns[index].source:
            continue
        if not stored and learner["feature_names"]:  # An array has no names, and holds the codes themselves.
            raise NotImplementedError(
                "it does not hold the categories that its codes stand for, which XGBoost stores from 3.1 on"
            )
        if stored and (values := stored[index]["values"]):
            offsets = stored[index].get("offsets")
            # XGBoost counts a text's characters but stores that many bytes, so the last categories are lost.
            if offsets and not all(0 <= value < 128 for value in values):
                raise NotImplementedError(
                    "it has categories that are not ASCII, which XGBoost stores cut short"
                )
            categories[index] = (
                [bytes(values[a:b]).decode() for a, b in pairwise(offsets)] if offsets else values
            )
    return categories
