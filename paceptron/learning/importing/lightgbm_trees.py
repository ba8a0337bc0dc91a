"""The trees and categories in LightGBM's text format."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from paceptron.learning.graphs.trees import Tree, codes_in, cuts_around
from paceptron.learning.importing.raw_boosters import lightgbm_children

# The flags of a split's `decision_type` in LightGBM, and what the two bits above them say is missing.
ON_CATEGORIES, DEFAULT_IS_LEFT = 1, 2
NOTHING_IS_MISSING, ZERO_IS_MISSING = 0, 1
LARGEST_ZERO = float(np.float32(1e-35))  # LightGBM reads any value of up to this size as 0


def tree_of(tree: dict[str, str], output: int, width: int) -> Tree:
    """A split that takes zero as missing reads a copy of its column, `width` further on, in which it is."""
    if tree.get("is_linear") == "1":
        raise NotImplementedError("it has linear_tree, and only trees with constant leaves convert")
    feature, kind = (np.array(tree[name].split(), np.intp) for name in ("split_feature", "decision_type"))
    threshold, leaves = (np.array(tree[name].split(), np.float64) for name in ("threshold", "leaf_value"))
    on_categories, missing = kind & ON_CATEGORIES > 0, kind >> 2
    edges, words = (
        np.array(tree.get(name, "").split(), np.int64) for name in ("cat_boundaries", "cat_threshold")
    )
    cuts = {}
    for node in np.flatnonzero(on_categories).tolist():
        bitset = int(threshold[node])
        around = cuts_around(codes_in(words[edges[bitset] : edges[bitset + 1]]))
        cuts[node] = np.where(around < 0, -1.0, around)  # LightGBM rounds towards 0
    missing_goes_left = np.where(missing == NOTHING_IS_MISSING, threshold >= 0, kind & DEFAULT_IS_LEFT > 0)
    beside_zeros = np.where(threshold < 0, np.nextafter(-LARGEST_ZERO, -np.inf), LARGEST_ZERO)
    of_splits = (
        feature + width * ((missing == ZERO_IS_MISSING) & ~on_categories),
        np.where(np.abs(threshold) <= LARGEST_ZERO, beside_zeros, threshold),
        *lightgbm_children(tree),
        missing_goes_left & ~on_categories,
    )
    feature, threshold, left, right, missing_goes_left = (
        np.concatenate([part, np.zeros(len(leaves), part.dtype)]) for part in of_splits
    )
    is_leaf, values = np.arange(len(feature)) >= len(kind), np.concatenate([np.zeros(len(kind)), leaves])
    return Tree(feature, threshold, left, right, missing_goes_left, is_leaf, values[:, None], output, cuts)


def categories_of(lists: Sequence[list[Any]], header: dict[str, str], text: str) -> dict[int, list[Any]]:
    """The categories of each column that had the dtype `category`, by its index.

    LightGBM keeps the lists in the order of their columns, but not which those are. They need not be the columns
    that it splits as categories: an ordered one is split as numbers, and whole numbers may be declared categories.
    So this finds the placing that suits the columns best, and refuses if another suits them as well.
    """
    named = re.search(r"^\[categorical_feature: ([\d,]+)\]$", text, re.MULTILINE)
    declared = named[1].split(",") if named else []
    # For each number of lists placed so far: the best total, its columns, and whether another placing ties with it.
    best: dict[int, tuple[int, tuple[int, ...], bool]] = {0: (0, (), False)}
    for index, seen in enumerate(header["feature_infos"].split()):
        for n_placed, (total, placing, is_tied) in sorted(best.items(), reverse=True):
            if n_placed < len(lists) and (fit := _fit(lists[n_placed], seen, str(index) in declared)):
                rival = best.get(n_placed + 1, (0, (), False))
                if total + fit >= rival[0]:
                    best[n_placed + 1] = total + fit, (*placing, index), is_tied or total + fit == rival[0]
    _, placing, is_unclear = best.get(len(lists), (0, (), True))
    if is_unclear:
        raise NotImplementedError("it does not say which of its columns had the dtype category")
    return dict(zip(placing, lists, strict=True))


def _fit(categories: Sequence[Any], seen: str, is_declared: bool) -> int:
    """How well the categories suit a column, from 0 to 4, by what LightGBM saw there: `[0:2]`, `-1:0:2` or `none`."""
    values = [] if seen == "none" else [float(value) for value in seen.strip("[]").split(":")]
    if not all(value.is_integer() and -1 <= value < len(categories) for value in values):
        return 0
    # A guess by the range is safe only for texts, where a wrong one fails on the first row of a table.
    spans_them = max(values, default=-1) == len(categories) - 1 and any(
        isinstance(value, str) for value in categories
    )
    return 2 * (is_declared or seen[0] not in "[n") + spans_them + 1
