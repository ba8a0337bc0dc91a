"""The members of a committee: stock scikit-learn classifiers, sized to the table, and each as a graph."""

import math
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from paceptron.arrays import Floats, Indices
from paceptron.learning.graphs import trees
from paceptron.learning.graphs.builder import Builder

LARGE_ROWS = 10_000
# Boosting grows a tree for each class in each round, and searches every input at every node.
MOST_BOOSTED_CLASSES, MOST_BOOSTED_INPUTS = 30, 1000


def members_for(Z: Floats, y: Indices, seed: int) -> dict[str, Any]:
    """Unfitted members, by their names in words."""
    n_classes, large = len(np.unique(y)), len(y) > LARGE_ROWS
    members: dict[str, Any] = {}
    if n_classes <= MOST_BOOSTED_CLASSES and Z.shape[1] <= MOST_BOOSTED_INPUTS:
        most_trees = 2000 if large else 600
        rounds = min(150 if large else 100, most_trees // n_classes)
        members["boosted trees"] = HistGradientBoostingClassifier(
            max_iter=rounds,
            learning_rate=min(15 / rounds, 0.3),
            max_leaf_nodes=int(np.clip(len(y) // 250, 10, 40)),
            min_samples_leaf=20 if large else 5,
            l2_regularization=1,
            max_features=0.4,
            max_bins=255 if large else 127,
            early_stopping=False,
            random_state=seed,
        )
    members["extra trees"] = ExtraTreesClassifier(
        n_estimators=64,
        max_features=max(math.isqrt(Z.shape[1]), min(Z.shape[1] // 2, 24)),
        max_leaf_nodes=768,  # which keeps the stored model to a few megabytes
        random_state=seed,
    )
    members["logistic regression"] = LogisticRegression(max_iter=200)
    members["multilayer perceptron"] = (
        MLPClassifier((128,), alpha=0.01, learning_rate_init=0.003, max_iter=30, random_state=seed)
        if large
        else MLPClassifier((48,), solver="lbfgs", alpha=1, max_iter=100, random_state=seed)
    )
    return members


def probabilities(graph: Builder, inputs: str, member: Any) -> str:
    """A fitted member's `predict_proba`."""
    if isinstance(member, HistGradientBoostingClassifier):
        return trees.boosted_probabilities(graph, inputs, member)
    if isinstance(member, ExtraTreesClassifier):
        return trees.forest_probabilities(graph, inputs, member)
    if isinstance(member, MLPClassifier):
        hidden = graph.op("Max", graph.affine(inputs, member.coefs_[0], member.intercepts_[0]), 0.0)
        logits = graph.affine(hidden, member.coefs_[1], member.intercepts_[1])
    else:
        logits = graph.affine(inputs, member.coef_.T, member.intercept_)
    return graph.softmax(logits, len(member.classes_))
