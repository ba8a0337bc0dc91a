"""Classifiers that are made of others: calibration, thresholds, votes, stacks, bags and AdaBoost.

Each is given `classify`, which converts a member, so a member may be a pipeline, a booster or another wrapper.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import TunedThresholdClassifierCV

from paceptron.learning.graphs.builder import DOUBLE, FLOAT, INT64, Builder
from paceptron.learning.importing.draft import Answers, Column, columns_of, with_sparsity

Classify = Callable[[Builder, str, Any, Sequence[Column]], Answers]

MARGINS, PROBABILITIES = "decision_function", "predict_proba"
LEAST_PROBABILITY = 1e-12  # what scikit-learn's temperature scaling adds before it takes a logarithm


def calibrated(graph: Builder, wrapper: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    n_classes, folds = len(wrapper.classes_), []
    for fold in wrapper.calibrated_classifiers_:
        member = fold.estimator
        if len(member.classes_) != n_classes:
            raise NotImplementedError("one of its folds lacks a class")
        answers, method = classify(graph, "", member, columns), _first_method(member, MARGINS, PROBABILITIES)
        response = _response(graph, member, answers, method)
        if fold.method == "temperature":
            if method == PROBABILITIES:
                logits = graph.op("Log", graph.op("Add", answers.scores, LEAST_PROBABILITY))
            else:
                logits = graph.op("Mul", response, [-1.0, 1.0]) if n_classes == 2 else response
            scaled = graph.op("Mul", logits, np.full(n_classes, float(fold.calibrators[0].beta_)))
            folds.append(graph.op("Softmax", scaled, axis=1))
        else:
            curve = _isotonic if fold.method == "isotonic" else _sigmoid
            chances = [
                curve(graph, calibrator, graph.columns(response, [index]))
                for index, calibrator in enumerate(fold.calibrators)
            ]
            folds.append(graph.normalized(graph.side_by_side(chances), n_classes))
    return Answers(_mean(graph, folds))


def _sigmoid(graph: Builder, calibrator: Any, values: str) -> str:
    return graph.sigmoid(graph.affine(values, [[-float(calibrator.a_)]], [-float(calibrator.b_)]))


def _isotonic(graph: Builder, calibrator: Any, values: str) -> str:
    if calibrator.X_thresholds_.dtype == np.float32:  # as it then rounds its input
        values = graph.cast(graph.cast(values, FLOAT), DOUBLE)
    return graph.interpolate(values, calibrator.X_thresholds_, calibrator.y_thresholds_)


def thresholded(graph: Builder, wrapper: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    """A `FixedThresholdClassifier` or `TunedThresholdClassifierCV`, which changes only its member's choice."""
    member = getattr(wrapper, "estimator_", wrapper.estimator)
    answers, method = classify(graph, "", member, columns), wrapper.response_method
    if method == "auto":
        method = _first_method(member, PROBABILITIES, MARGINS)
    if isinstance(wrapper, TunedThresholdClassifierCV):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    if threshold == "auto":
        threshold = 0.5 if method == PROBABILITIES else 0.0
    place = 1 if positive is None else list(member.classes_).index(positive)
    response = _response(graph, member, answers, method, place)
    choice = graph.flags("GreaterOrEqual" if place else "Less", response, float(threshold), to=INT64)
    return replace(answers, choice=choice)


def voted(graph: Builder, voting: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    """A `VotingClassifier`. The scores of a hard vote are each class's share of the votes."""
    weights = np.ones(len(voting.estimators)) if voting.weights is None else np.array(voting.weights, float)
    votes, total = [], 0.0
    for (name, member), weight in zip(voting.named_estimators_.items(), weights, strict=True):
        if member != "drop":
            answers = classify(graph, name, member, columns)
            vote = answers.scores if voting.voting == "soft" else _ballot(graph, member, answers)
            votes.append(graph.op("Mul", vote, np.full(len(voting.classes_), weight)))
            total += weight
    tally = graph.op("Sum", *votes)
    return Answers(
        graph.op("Div", tally, total), choice=graph.argmax(tally) if voting.voting == "hard" else None
    )


def stacked(graph: Builder, stack: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    members = [(name, member) for name, member in stack.named_estimators_.items() if member != "drop"]
    given: list[Column] = []
    for (name, member), method, width in zip(
        members, stack.stack_method_, stack._n_feature_outs, strict=True
    ):
        answers = classify(graph, name, member, columns)
        if method == "predict":
            given += columns_of(graph.cast(_choice(graph, member, answers), DOUBLE), 1)
        else:
            given += columns_of(_response(graph, member, answers, method), width)
    if stack.passthrough:
        given = with_sparsity([*given, *columns], any(column.is_sparse for column in columns))
    return classify(graph, "final_estimator", stack.final_estimator_, given)


def bagged(graph: Builder, bag: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    votes, margins, n_classes = [], [], len(bag.classes_)
    for member, features in zip(bag.estimators_, bag.estimators_features_, strict=True):
        answers = classify(graph, "", member, [columns[index] for index in features])
        vote = answers.scores if hasattr(member, PROBABILITIES) else _ballot(graph, member, answers)
        if len(member.classes_) < n_classes:  # its sample lacked a class
            vote = graph.op("MatMul", vote, np.eye(n_classes)[member.classes_])
        elif answers.margins:
            margins.append(answers.margins)
        votes.append(vote)
    return Answers(_mean(graph, votes), _mean(graph, margins) if len(margins) == len(votes) else None)


def adaboost(graph: Builder, model: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    n_classes, votes = len(model.classes_), []
    points = (
        np.array([[-2.0], [2.0]]) if n_classes == 2 else (n_classes * np.eye(n_classes) - 1) / (n_classes - 1)
    )
    for member, weight in zip(model.estimators_, model.estimator_weights_, strict=False):  # it may stop early
        choice = _choice(graph, member, classify(graph, "", member, columns))
        rows = weight * points[np.searchsorted(model.classes_, member.classes_)]
        votes.append(graph.op("Gather", rows, choice))
    margins = graph.op("Div", graph.op("Flatten", graph.op("Sum", *votes)), model.estimator_weights_.sum())
    return Answers(graph.softmax(graph.op("Div", margins, n_classes - 1.0), n_classes), margins)


def one_against_rest(graph: Builder, model: Any, columns: Sequence[Column], classify: Classify) -> Answers:
    if model.multilabel_:
        raise NotImplementedError("it gives a row several labels")
    members = [(member, classify(graph, "", member, columns)) for member in model.estimators_]

    def responses(method: str) -> str:
        return graph.side_by_side([_response(graph, member, answers, method) for member, answers in members])

    margins = responses(MARGINS) if hasattr(model, MARGINS) else None
    if margins and not hasattr(model, PROBABILITIES):
        return Answers(margins, margins)
    n_classes = len(model.classes_)
    choice = _best(graph, margins, n_classes) if margins else None
    return Answers(graph.normalized(responses(PROBABILITIES), n_classes), margins, choice)


def _first_method(member: Any, preferred: str, other: str) -> str:
    return preferred if hasattr(member, preferred) else other


def _response(graph: Builder, member: Any, answers: Answers, method: str, positive: int = 1) -> str:
    """What the member's method returns. Of two classes, that is one column, for the class in place `positive`."""
    if method == PROBABILITIES:
        return graph.columns(answers.scores, [positive]) if len(member.classes_) == 2 else answers.scores
    if answers.margins is None:
        raise NotImplementedError(f"it uses the {MARGINS} of its {_kind(member)}, which the graph lacks")
    return answers.margins if positive else graph.op("Neg", answers.margins)


def _kind(member: Any) -> str:
    return _kind(member.steps[-1][1]) if hasattr(member, "steps") else type(member).__name__


def _choice(graph: Builder, member: Any, answers: Answers) -> str:
    """The place of the member's prediction among its classes."""
    if answers.choice:
        return answers.choice
    if hasattr(member, PROBABILITIES):
        return graph.argmax(answers.scores)
    return _best(graph, answers.scores, len(member.classes_))


def _best(graph: Builder, margins: str, n_classes: int) -> str:
    return graph.flags("Greater", margins, 0.0, to=INT64) if n_classes == 2 else graph.argmax(margins)


def _ballot(graph: Builder, member: Any, answers: Answers) -> str:
    """A column for each class, with a 1 for the member's prediction."""
    return graph.flags("Equal", _choice(graph, member, answers), np.arange(len(member.classes_)))


def _mean(graph: Builder, tensors: Sequence[str]) -> str:
    return graph.op("Div", graph.op("Sum", *tensors), float(len(tensors)))
