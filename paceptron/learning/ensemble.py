"""The candidate with trees in it: a stacked ensemble (Wolpert, 1992) of a few unlike classifiers.

It sums their log-probabilities with weights that are fitted out of fold, so a member that does not suit the table
gets none. A version's report calls it a committee.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from paceptron.arrays import Floats, Indices
from paceptron.learning.fitting import UNTRAINED_PENALTY, Choice, Examples, Progress, judged, widened
from paceptron.learning.graphs import trees
from paceptron.learning.graphs.builder import DOUBLE, Builder
from paceptron.model.decision import log_softmax
from paceptron.scorers.graph import INPUT
from paceptron.scorers.perceptron import Encoder

SMOOTHING = 0.003  # added to each probability, so that no one member has a veto
PULL_TO_EQUAL = 5.0  # a penalty on unequal weights, which matters only where rows are few
LEAST_SHARE = 0.05  # of the weights, below which a member does not repay its time and size

LARGE_ROWS = 10_000
# Boosting grows a tree for each class in each round, and searches every input at every node.
MOST_BOOSTED_CLASSES, MOST_BOOSTED_INPUTS = 30, 1000


@dataclass(frozen=True, eq=False)
class StackedEnsemble:
    members: dict[str, Any]  # unfitted, by name
    weights: Floats

    def __str__(self) -> str:
        shares = self.weights / self.weights.sum()
        parts = [f"{name} ({share:.0%})" for name, share in zip(self.members, shares, strict=True)]
        return f"committee of {', '.join(parts)}"


@dataclass(frozen=True, eq=False)
class FittedEnsemble:
    graph: bytes
    steps: list[tuple[str, Any]]  # the same ensemble, as steps of a scikit-learn pipeline
    passes: int  # the most that any member took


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


def cross_validate_ensemble(
    examples: Examples, rounds: Sequence[tuple[Indices, Indices]], seed: int, progress: Progress
) -> Choice[StackedEnsemble]:
    """Weigh the members by how they do on rows that they were not fitted on."""
    Z, y = examples.Z, examples.y
    members, opinions = members_for(Z, y, seed), []
    for number, (fit_on, score_on) in enumerate(rounds, 1):
        progress(f"cross-validating the committee, {number} of {len(rounds)}")
        found = np.zeros((len(score_on), examples.n_classes, len(members)))
        for index, member in enumerate(_fitted(members, Z[fit_on], y[fit_on])):
            found[:, member.classes_, index] = member.predict_proba(Z[score_on])
        opinions.append(np.log(found + SMOOTHING))
    pooled, truth = np.vstack(opinions), np.concatenate([y[score_on] for _, score_on in rounds])

    weights = _weights(pooled, truth)
    kept = weights >= LEAST_SHARE * weights.sum()
    weights = _weights(pooled[:, :, kept], truth)
    ensemble = StackedEnsemble(
        {name: members[name] for name, keep in zip(members, kept, strict=True) if keep}, weights
    )
    return judged(ensemble, pooled[:, :, kept] @ weights, truth, len(truth))


def _fitted(members: dict[str, Any], Z: Floats, y: Indices) -> list[Any]:
    # Threads gain little on a small table, and OpenMP's cost many times over on a busy machine.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return [clone(member).fit(Z, y) for member in members.values()]


def _weights(opinions: Floats, y: Indices) -> Floats:
    """The positive weights with the least log loss, given (n_rows, n_classes, n_members) log-probabilities."""
    right = opinions[np.arange(len(y)), y].sum(axis=0)

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        log_p, uneven = log_softmax(opinions @ weights), weights - weights.mean()
        loss = PULL_TO_EQUAL * uneven @ uneven - log_p[np.arange(len(y)), y].sum()
        return loss, 2 * PULL_TO_EQUAL * uneven + np.tensordot(np.exp(log_p), opinions, 2) - right

    start = np.full(len(right), 1 / len(right))
    weights: Floats = minimize(loss_and_slope, start, jac=True, bounds=[(1e-3, 3)] * len(start)).x
    return weights


def fit_ensemble(
    ensemble: StackedEnsemble, examples: Examples, encoder: Encoder, width: int
) -> FittedEnsemble:
    """Fit the members on all the examples, and write the ensemble as an ONNX graph and as a pipeline."""
    members = _fitted(ensemble.members, examples.Z, examples.y)
    classes = members[0].classes_
    # Each class's score is taken from the mean of all, so that two classes score -s and s as a perceptron's do.
    centring = np.eye(len(classes)) - 1 / len(classes)
    sums: Floats = np.vstack([weight * centring for weight in ensemble.weights])

    graph = Builder()
    inputs = _encoded(graph, encoder)
    opinions = graph.side_by_side([probabilities(graph, inputs, member) for member in members])
    scores = graph.affine(
        graph.op("Log", graph.op("Add", opinions, SMOOTHING)),
        widened(sums, classes, examples.n_classes, 0),
        widened(np.zeros(len(classes)), classes, examples.n_classes, UNTRAINED_PENALTY),
    )

    frozen = list(zip(ensemble.members, map(FrozenEstimator, members), strict=True))
    vote = LogisticRegression()
    vote.coef_ = sums.T if len(classes) > 2 else np.diff(sums).T
    vote.intercept_, vote.classes_, vote.n_features_in_ = np.zeros(len(vote.coef_)), classes, len(sums)
    steps = [
        ("members", VotingClassifier(frozen, voting="soft").fit(examples.Z, examples.y)),
        ("smooth", FunctionTransformer(partial(np.add, SMOOTHING))),
        ("log", FunctionTransformer(np.log)),
        ("vote", vote),
    ]
    passes = max(int(np.max(getattr(member, "n_iter_", 1))) for member in members)
    return FittedEnsemble(graph.finish(scores, width), steps, passes)


def _encoded(graph: Builder, encoder: Encoder) -> str:
    """Add the encoder's filling, one-hot coding and scaling to the graph, and return their output."""
    values = graph.columns(INPUT, encoder.column)
    is_number = np.isnan(encoder.category)
    numbers = graph.op("Where", graph.op("IsNaN", values), encoder.fill, values)
    if not is_number.all():
        numbers = graph.op(
            "Where", is_number, numbers, graph.cast(graph.op("Equal", values, encoder.category), DOUBLE)
        )
    return graph.op("Div", graph.op("Sub", numbers, encoder.offset), encoder.scale)


def probabilities(graph: Builder, inputs: str, member: Any) -> str:
    """Add a fitted member's `predict_proba` to the graph, and return its output."""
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
