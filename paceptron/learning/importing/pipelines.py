"""A scikit-learn classifier or pipeline as a graph, a step at a time, so that a step which fails has a name."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import OneToOneFeatureMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import RFE, SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.impute._base import _BaseImputer
from sklearn.linear_model._base import LinearClassifierMixin
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from paceptron.errors import PaceptronError, Unsupported, quoted
from paceptron.learning.graphs import trees
from paceptron.learning.graphs.builder import DOUBLE, Builder
from paceptron.learning.importing import boosters, classifiers, converters, encoders, scalers, wrappers
from paceptron.learning.importing.draft import (
    Answers,
    Column,
    Draft,
    Outputs,
    Source,
    columns_of,
    joined,
    source_columns,
    with_sparsity,
)

FUNCTIONS = {np.log: "Log", np.sqrt: "Sqrt", np.exp: "Exp", np.abs: "Abs", np.tanh: "Tanh"}
BOOSTERS = ("lightgbm", "xgboost")
KNOWN_PACKAGES = ("sklearn", "imblearn", "paceptron", *BOOSTERS)
ANSWERING_METHOD = re.compile(r"_*(transform|predict|decision_function)\w*")

FORESTS = (DecisionTreeClassifier, ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)
VECTORIZERS = (CountVectorizer, HashingVectorizer, DictVectorizer, FeatureHasher)
WRAPPERS = {
    CalibratedClassifierCV: wrappers.calibrated,
    FixedThresholdClassifier: wrappers.thresholded,
    TunedThresholdClassifierCV: wrappers.thresholded,
    OneVsRestClassifier: wrappers.one_against_rest,
    ensemble.VotingClassifier: wrappers.voted,
    ensemble.StackingClassifier: wrappers.stacked,
    ensemble.BaggingClassifier: wrappers.bagged,
    ensemble.AdaBoostClassifier: wrappers.adaboost,
}
CLASSIFIERS = {
    LinearClassifierMixin: classifiers.linear,
    SVC: classifiers.support_vectors,
    NuSVC: classifiers.support_vectors,
    ensemble.GradientBoostingClassifier: classifiers.gradient_boosting,
    ensemble.HistGradientBoostingClassifier: classifiers.histogram_boosting,
}


def inputs_of(estimator: Any) -> tuple[list[str] | None, int | None]:
    """The names of the columns that the estimator takes, and their number. Either is None if it does not say."""
    with suppress(Exception):  # an attribute of the user's object may raise anything
        for part in _readers(estimator):
            if width := getattr(part, "n_features_in_", None):
                names = list(map(str, getattr(part, "feature_names_in_", ())))
                made_up = [f"Column_{index}" for index in range(width)]  # by LightGBM, for an array
                return names if names and names != made_up else None, int(width)
    return None, None


def _readers(estimator: Any) -> Iterator[Any]:
    """The estimator, and then those of its parts that get the same columns."""
    yield estimator
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _readers(step)
            if not _keeps_columns(step):
                break
    elif isinstance(estimator, FeatureUnion):
        for _, branch in estimator.transformer_list:
            yield from _readers(branch)
    elif isinstance(estimator, CalibratedClassifierCV):
        yield from _readers(estimator.calibrated_classifiers_[0].estimator)
    elif type(estimator).__module__.startswith("sklearn."):  # a user's own wrapper may change the columns
        for name in "best_estimator_", "estimators_", "estimator_", "estimator":
            if (inner := getattr(estimator, name, None)) is not None:
                yield from _readers(inner[0] if isinstance(inner, list) else inner)
                break


def _keeps_columns(step: Any) -> bool:
    if isinstance(step, FunctionTransformer):
        return step.func is None or isinstance(step.func, np.ufunc)
    return step is None or isinstance(step, str | OneToOneFeatureMixin) or _is_sampler(step)


def draft_of_estimator(estimator: Any) -> Draft:
    # Any warnings are about our trial rows, not the user's.
    with _naming("", estimator), warnings.catch_warnings(action="ignore"):
        _, width = inputs_of(estimator)
        if width is None:
            first = [part for part in _readers(estimator) if not isinstance(part, str | None)][-1]
            with _naming("", first):
                _check(first, ())
                raise NotImplementedError("it does not say which columns of a table it takes")
        graph, sources = Builder(), [Source() for _ in range(width)]
        answers = _classify(graph, "", estimator, source_columns(sources))
        classes, label = list(estimator.classes_), None
        if answers.choice:
            values = np.array(classes, object if isinstance(classes[0], str) else None)
            label = graph.op("Gather", values, graph.op("Reshape", answers.choice, [-1]))
    spoiler = graph.op("Sum", *graph.spoilers) if graph.spoilers else None
    return Draft(graph, sources, Outputs(answers.scores, label), classes, spoiler)


@contextmanager
def _naming(name: str, step: Any) -> Iterator[None]:
    try:
        yield
    except PaceptronError:
        raise
    except Exception as error:  # a converter may raise anything
        kind = type(step).__name__
        cause = str(error).partition("\n")[0][:300].rstrip(".") or type(error).__name__
        subject = f"The step {quoted(name)} ({kind})" if name else f"The {kind}"
        raise Unsupported(
            f"{subject} cannot be converted: {cause}.",
            advice="Import it with {runtime} python, which runs the model as it is.",
        ) from error


def _check(step: Any, columns: Sequence[Column]) -> None:
    """Refuse a step that a converter would mistake for another, or that was fitted on other columns."""
    for kind in type(step).__mro__:
        if kind.__module__.partition(".")[0] not in KNOWN_PACKAGES:
            for method in filter(ANSWERING_METHOD.fullmatch, vars(kind)):
                raise NotImplementedError(
                    f"its `{method}` is code in {kind.__module__}, which a graph cannot hold"
                )
    if isinstance(step, VECTORIZERS):
        raise NotImplementedError("a graph takes numbers and categories, not free text or dictionaries")
    if isinstance(step, _BaseImputer) and not isinstance(step, SimpleImputer):
        raise NotImplementedError("of the imputers, a graph can hold only SimpleImputer")
    if columns and (width := getattr(step, "n_features_in_", len(columns))) != len(columns):
        raise NotImplementedError(f"it was fitted on {width} columns, but is given {len(columns)}")


def _classify(graph: Builder, name: str, step: Any, columns: Sequence[Column]) -> Answers:
    with _naming(name, step):
        _check(step, columns)
        if isinstance(step, FrozenEstimator):
            return _classify(graph, name, step.estimator, columns)
        if isinstance(step, BaseSearchCV):
            return _classify(graph, name, step.best_estimator_, columns)
        if isinstance(step, RFE):
            return _classify(graph, name, step.estimator_, _transform(graph, name, step, columns))
        if isinstance(step, Pipeline):
            *earlier, (last_name, last) = step.steps
            return _classify(graph, last_name, last, _chain(graph, earlier, columns))
        for kind, wrap in WRAPPERS.items():
            if isinstance(step, kind):
                return wrap(graph, step, columns, _classify)
        if boosters.is_booster(step):
            return _booster(graph, step, columns)
        if isinstance(step, FORESTS):
            return Answers(trees.forest_probabilities(graph, joined(graph, columns), step))
        convert = next(
            (code for kind, code in CLASSIFIERS.items() if isinstance(step, kind)), converters.answered
        )
        answers = convert(graph, step, columns)
        if not get_tags(step).input_tags.allow_nan:  # it raises on NaN, which a vote or a tree would hide
            graph.spoilers.append(graph.op("Mul", graph.op("ReduceSum", joined(graph, columns), [1]), 0.0))
        return answers


def _booster(graph: Builder, step: Any, columns: Sequence[Column]) -> Answers:
    scores = boosters.boosted(graph, step, columns).scores
    assert scores
    return Answers(graph.cast(scores, DOUBLE), graph.logits.get(scores))


def _chain(graph: Builder, steps: Sequence[tuple[str, Any]], columns: Sequence[Column]) -> list[Column]:
    for name, step in steps:
        if not _is_sampler(step):
            columns = _transform(graph, name, step, columns)
    return list(columns)


def _is_sampler(step: Any) -> bool:
    """Whether it is one of imbalanced-learn's samplers, which act only in fitting."""
    return hasattr(step, "fit_resample") and not isinstance(step, Pipeline)


def _transform(graph: Builder, name: str, step: Any, columns: Sequence[Column]) -> list[Column]:
    if step == "drop" or not columns:
        return []
    if step is None or step == "passthrough":
        return list(columns)
    with _naming(name, step):
        _check(step, columns)
        if isinstance(step, FrozenEstimator):
            return _transform(graph, name, step.estimator, columns)
        if isinstance(step, Pipeline):
            return _chain(graph, step.steps, columns)
        if isinstance(step, ColumnTransformer | FeatureUnion):
            return _branches(graph, step, columns)
        if isinstance(step, SimpleImputer):
            return encoders.imputed(graph, step, columns)
        if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
            return encoders.encoded(graph, step, columns)
        if isinstance(step, scalers.SCALERS):
            return scalers.scaled(graph, step, columns)
        if isinstance(step, SelectorMixin):
            return [columns[index] for index in step.get_support(indices=True)]
        if isinstance(step, FunctionTransformer):
            return _function(graph, step, columns)
        return converters.transformed(graph, step, columns)


def _branches(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    if isinstance(step, FeatureUnion):
        branches = [(name, branch, columns) for name, branch in step.transformer_list]
    else:
        branches = [
            (name, branch, [columns[index] for index in step._transformer_to_input_indices[name]])
            for name, branch, _ in step.transformers_
        ]
    result = []
    for name, branch, given in branches:
        made = _transform(graph, name, branch, given)
        if made and name in (step.transformer_weights or {}):
            weighted = graph.op("Mul", joined(graph, made), float(step.transformer_weights[name]))
            made = with_sparsity(columns_of(weighted, len(made)), made[0].is_sparse)
        result += made
    if isinstance(step, FeatureUnion):
        return with_sparsity(result, any(column.is_sparse for column in result))
    return with_sparsity(result, step.sparse_output_)


def _function(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    if step.func is None:
        return list(columns)
    if step.kw_args or step.func not in (np.log1p, *FUNCTIONS):
        raise NotImplementedError("it calls Python code, which a graph cannot hold")
    rows = joined(graph, columns)
    if step.func is np.log1p:
        rows = graph.op("Add", rows, 1.0)
    made = columns_of(graph.op(FUNCTIONS.get(step.func, "Log"), rows), len(columns))
    return with_sparsity(made, columns[0].is_sparse)
