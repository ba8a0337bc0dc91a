"""A scikit-learn classifier or pipeline as a graph, a step at a time, so that a step which fails has a name."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import onnx
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from skl2onnx.common.exceptions import MissingConverter, MissingShapeCalculator
from sklearn.base import OneToOneFeatureMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier

from paceptron.errors import PaceptronError, Unsupported, quoted
from paceptron.learning.graphs import trees
from paceptron.learning.graphs.builder import DOUBLE, FLOAT, ML, OPSETS, Builder
from paceptron.learning.importing import boosters, encoders
from paceptron.learning.importing.draft import (
    Column,
    Draft,
    Outputs,
    Source,
    columns_of,
    joined,
    source_columns,
)
from paceptron.learning.importing.onnx_files import outputs_of
from paceptron.scorers.graph import open_session

FUNCTIONS = {np.log: "Log", np.sqrt: "Sqrt", np.exp: "Exp", np.abs: "Abs", np.tanh: "Tanh"}
BOOSTERS = ("lightgbm", "xgboost")

TARGET_OPSETS = OPSETS | {ML: 3}
# Settings that skl2onnx stumbles on, each with one that changes no prediction.
EQUIVALENTS = [
    ("flatten_transform", True, False),
    ("decision_function_shape", "ovo", "ovr"),
    ("encode", "onehot", "onehot-dense"),
]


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
    return step is None or isinstance(step, str | OneToOneFeatureMixin) or hasattr(step, "fit_resample")


def draft_of_estimator(estimator: Any) -> Draft:
    _, width = inputs_of(estimator)
    if width is None:
        first = [part for part in _readers(estimator) if not isinstance(part, str | None)][-1]
        with _naming("", first):
            raise NotImplementedError("it does not say which columns of a table it takes")
    graph, sources = Builder(), [Source() for _ in range(width)]
    with warnings.catch_warnings(action="ignore"):  # any warnings are about our trial rows, not the user's
        outputs = _classify(graph, "", estimator, source_columns(sources))
    return Draft(graph, sources, outputs, list(estimator.classes_))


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


def _classify(graph: Builder, name: str, step: Any, columns: Sequence[Column]) -> Outputs:
    with _naming(name, step):
        if hasattr(step, "best_estimator_"):
            return _classify(graph, name, step.best_estimator_, columns)
        if isinstance(step, FrozenEstimator):
            return _classify(graph, name, step.estimator, columns)
        if isinstance(step, Pipeline):
            *earlier, (last_name, last) = step.steps
            return _classify(graph, last_name, last, _chain(graph, earlier, columns))
        if isinstance(step, VotingClassifier) and step.voting == "soft":
            return _vote(graph, step, columns)
        if isinstance(step, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier):
            return Outputs(trees.forest_probabilities(graph, joined(graph, columns), step))
        if isinstance(step, HistGradientBoostingClassifier):
            if step.is_categorical_ is not None:  # it then encodes those columns itself, and puts them first
                texts = [
                    column for column, is_text in zip(columns, step.is_categorical_, strict=True) if is_text
                ]
                numbers = [
                    column
                    for column, is_text in zip(columns, step.is_categorical_, strict=True)
                    if not is_text
                ]
                columns = encoders.encoded(graph, step._preprocessor["encoder"], texts) + numbers
            return Outputs(trees.boosted_probabilities(graph, joined(graph, columns), step))
        if boosters.is_booster(step):
            return boosters.boosted(graph, step, columns)
        return classified(graph, step, columns)


def _vote(graph: Builder, voting: Any, columns: Sequence[Column]) -> Outputs:
    weights = np.ones(len(voting.estimators)) if voting.weights is None else np.array(voting.weights, float)
    votes, total = [], 0.0
    for (name, member), weight in zip(voting.named_estimators_.items(), weights, strict=True):
        if member != "drop" and (scores := _classify(graph, name, member, columns).scores):
            votes.append(graph.op("Mul", graph.cast(scores, DOUBLE), weight))
            total += weight
    return Outputs(graph.op("Div", graph.op("Sum", *votes), total))


def _chain(graph: Builder, steps: Sequence[tuple[str, Any]], columns: Sequence[Column]) -> list[Column]:
    for name, step in steps:
        if not hasattr(step, "fit_resample"):  # imbalanced-learn's samplers act only in fitting
            columns = _transform(graph, name, step, columns)
    return list(columns)


def _transform(graph: Builder, name: str, step: Any, columns: Sequence[Column]) -> list[Column]:
    if step == "drop" or not columns:
        return []
    if step is None or step == "passthrough":
        return list(columns)
    with _naming(name, step):
        if isinstance(step, Pipeline):
            return _chain(graph, step.steps, columns)
        if isinstance(step, ColumnTransformer | FeatureUnion):
            return _branches(graph, step, columns)
        if isinstance(step, SimpleImputer):
            return encoders.imputed(graph, step, columns)
        if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
            return encoders.encoded(graph, step, columns)
        if isinstance(step, SelectorMixin):
            return [columns[index] for index in step.get_support(indices=True)]
        if isinstance(step, FunctionTransformer):
            return _function(graph, step, columns)
        return transformed(graph, step, columns)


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
            made = columns_of(weighted, len(made))
        result += made
    return result


def _function(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    if step.func is None:
        return list(columns)
    rows = joined(graph, columns)
    if step.func is np.log1p:
        return columns_of(graph.op("Log", graph.op("Add", rows, 1.0)), len(columns))
    if step.func not in FUNCTIONS:
        raise NotImplementedError("it calls Python code, which a graph cannot hold")
    return columns_of(graph.op(FUNCTIONS[step.func], rows), len(columns))


def transformed(graph: Builder, step: Any, columns: Sequence[Column]) -> list[Column]:
    """The step's output columns, as skl2onnx converts it.

    It runs in 64 bits wherever it can, since rounding ahead of a tree's thresholds changes the tree's answers.
    """
    try:
        model, samples = _converted(step, len(columns), DOUBLE)
    except Exception:  # skl2onnx and ONNX Runtime refuse 64 bits with errors of many kinds
        model, samples = _converted(step, len(columns), FLOAT)
    output = _embed(graph, model, columns) + model.graph.output[0].name
    return columns_of(graph.cast(output, DOUBLE), samples[0].shape[1])


def classified(graph: Builder, step: Any, columns: Sequence[Column]) -> Outputs:
    model, _ = _converted(step, len(columns), FLOAT)
    return outputs_of(model, _embed(graph, model, columns))


def _converted(step: Any, width: int, precision: int) -> tuple[onnx.ModelProto, list[Any]]:
    """The step as a model of its own, and its outputs for some trial rows."""
    for setting, awkward, equivalent in EQUIVALENTS:
        if getattr(step, setting, None) == awkward:
            step = copy.copy(step).set_params(**{setting: equivalent})
    kind = DoubleTensorType if precision == DOUBLE else FloatTensorType
    try:
        model = convert_sklearn(step, "step", [("x", kind([None, width]))], target_opset=TARGET_OPSETS)
    except (MissingConverter, MissingShapeCalculator):
        raise NotImplementedError("skl2onnx has no converter for it, or for an estimator inside it") from None
    trial = np.ones((2, width), onnx.helper.tensor_dtype_to_np_dtype(precision))
    return model, open_session(model.SerializeToString()).run(None, {"x": trial})


def _embed(graph: Builder, model: onnx.ModelProto, columns: Sequence[Column]) -> str:
    precision = model.graph.input[0].type.tensor_type.elem_type
    return graph.embed(model.graph, {"x": graph.cast(joined(graph, columns), precision)})
