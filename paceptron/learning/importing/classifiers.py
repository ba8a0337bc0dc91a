"""scikit-learn's linear models, support vector machines and boosted trees, computed in 64 bits as it does."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import SGDClassifier

from paceptron.arrays import Floats
from paceptron.learning.graphs import trees
from paceptron.learning.graphs.builder import DOUBLE, FLOAT, INT64, Builder
from paceptron.learning.importing import converters, encoders
from paceptron.learning.importing.draft import Answers, Column, joined


def linear(graph: Builder, model: Any, columns: Sequence[Column]) -> Answers:
    weights = np.atleast_2d(_dense(model.coef_)).T
    margins = graph.affine(joined(graph, columns), weights, _dense(model.intercept_))
    if not hasattr(model, "predict_proba"):
        return Answers(margins, margins)
    n_classes = len(model.classes_)
    if not isinstance(model, SGDClassifier):
        return Answers(graph.softmax(margins, n_classes), margins)
    if model.loss == "log_loss":
        chances = graph.sigmoid(margins)
    else:
        chances = graph.op("Div", graph.op("Add", graph.clip(margins, -1, 1), 1.0), 2.0)
    # Several classes may each have a chance of 1, or all of 0, and then only their margins tell them apart.
    choice = graph.argmax(margins) if n_classes > 2 else None
    return Answers(graph.normalized(chances, n_classes), margins, choice)


def support_vectors(graph: Builder, model: Any, columns: Sequence[Column]) -> Answers:
    """An `SVC` or `NuSVC`. Each pair of classes has a vote, and its probabilities play no part in `predict`."""
    n_classes = len(model.classes_)
    kernel = _kernel(graph, model, joined(graph, columns))
    duals, owners = _dense(model.dual_coef_), np.repeat(np.arange(n_classes), model.n_support_)
    pairs = list(combinations(range(n_classes), 2))
    weights = np.column_stack([duals[j - 1] * (owners == i) + duals[i] * (owners == j) for i, j in pairs])
    scores = margins = graph.affine(kernel, weights, model.intercept_)
    if n_classes == 2:
        choice = graph.flags("GreaterOrEqual", margins, 0.0, to=INT64)
    else:
        firsts, seconds = np.eye(n_classes)[np.array(pairs).T]
        votes = graph.affine(graph.flags("Greater", margins, 0.0), firsts - seconds, seconds.sum(axis=0))
        sums = graph.op("MatMul", margins, firsts - seconds)
        bound = graph.op("Mul", graph.op("Add", graph.op("Abs", sums), 1.0), 3.0)
        scores = graph.op("Add", votes, graph.op("Div", sums, bound))
        choice = graph.argmax(scores if model.break_ties else votes)
        margins = scores if model.decision_function_shape == "ovr" else margins
    if hasattr(model, "predict_proba"):
        scores = converters.answered(graph, model, columns).scores
    return Answers(scores, margins, choice)


def _kernel(graph: Builder, model: Any, rows: str) -> str:
    vectors, gamma = _dense(model.support_vectors_), float(model._gamma)
    if model.kernel == "linear":
        return graph.op("MatMul", rows, vectors.T)
    if model.kernel == "rbf":
        products = graph.affine(rows, 2 * gamma * vectors.T, -gamma * (vectors**2).sum(axis=1))
        lengths = graph.op("Mul", graph.op("ReduceSumSquare", rows, [1]), gamma)
        return graph.op("Exp", graph.op("Sub", products, lengths))
    if model.kernel not in ("poly", "sigmoid"):
        raise NotImplementedError("its kernel is computed outside it")
    products = graph.affine(rows, gamma * vectors.T, float(model.coef0))
    if model.kernel == "poly":
        return graph.op("Pow", products, float(model.degree))
    return graph.op("Tanh", products)


def gradient_boosting(graph: Builder, model: Any, columns: Sequence[Column]) -> Answers:
    if not (model.init_ == "zero" or (model.init is None and isinstance(model.init_, DummyClassifier))):
        raise NotImplementedError("it starts from the answers of another estimator")
    outputs = np.eye(model.estimators_.shape[1]) * model.learning_rate
    members = [
        trees.Tree.of_sklearn(member.tree_, output)
        for stage in model.estimators_
        for member, output in zip(stage, outputs, strict=True)
    ]
    rounded = graph.cast(graph.cast(joined(graph, columns), FLOAT), DOUBLE)  # as it rounds its input
    start = model._raw_predict_init(np.zeros((1, len(columns))))
    margins = graph.op("Add", trees.sum_of(graph, rounded, members), start)
    logits = graph.op("Mul", margins, 2.0) if model.loss == "exponential" else margins
    return Answers(graph.softmax(logits, len(model.classes_)), margins)


def histogram_boosting(graph: Builder, model: Any, columns: Sequence[Column]) -> Answers:
    if model.is_categorical_ is not None:  # it then encodes those columns itself, and puts them first
        texts = [columns[index] for index in np.flatnonzero(model.is_categorical_).tolist()]
        numbers = [columns[index] for index in np.flatnonzero(~model.is_categorical_).tolist()]
        columns = encoders.encoded(graph, model._preprocessor["encoder"], texts) + numbers
    probabilities = trees.boosted_probabilities(graph, joined(graph, columns), model)
    return Answers(probabilities, graph.logits.get(probabilities))


def _dense(values: Any) -> Floats:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, np.float64)
