"""The user's own estimator: loading it, comparing it with its graph, and noticing rows that it was fitted on."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import sklearn
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.preprocessing import StandardScaler

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import InvalidInput, SettingError, Unreadable, Unsupported, quoted
from paceptron.learning.importing.draft import Draft
from paceptron.learning.importing.encoders import UNKNOWN_TEXT
from paceptron.model.report import Conversion
from paceptron.model.schema import UNSEEN

MOST_DIFFERENT = 0.01  # the share of predictions in which the graph may differ from the estimator
MOST_COMPARED_ROWS = 20_000


def unpickled(path: Path) -> tuple[Any, str]:
    """What the file holds, and a caveat if another release of scikit-learn wrote it. This runs the file's code."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return joblib.load(path), _version_caveat(caught)
        except OSError as error:
            problem = f"Cannot read {path}: {error.strerror or error}."
        except (ImportError, AttributeError) as error:
            problem = (
                f"{quoted(path.name)} needs code that is not installed here ({error}). Install what the model was "
                "fitted with, the same scikit-learn included, or convert it there and import the .onnx file."
            )
        except Exception as error:  # a pickle may raise anything
            problem = (
                f"Expected a model saved by joblib or pickle, or an .onnx file, but {quoted(path.name)} does not "
                f"load ({type(error).__name__}: {str(error)[:200]})."
            )
        raise Unreadable(f"{problem} {_version_caveat(caught)}".strip())


def _version_caveat(caught: Sequence[warnings.WarningMessage]) -> str:
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            theirs = warning.message.original_sklearn_version
            return (
                f"The model was saved by scikit-learn {theirs}, and this is {sklearn.__version__}, which may read "
                f"it differently. To be sure, import it where scikit-learn is {theirs}, or fit it again."
            )
    return ""


def check_classifier(estimator: Any) -> None:
    kind = type(estimator).__name__
    if not hasattr(estimator, "predict"):
        raise Unsupported(f"Expected a scikit-learn classifier or pipeline, got a {kind}.")
    if not (hasattr(estimator, "classes_") and hasattr(estimator, "n_features_in_")):
        raise Unsupported(
            f"Expected a classifier that was fitted on a table's columns, but this {kind} is not: "
            "it may be unfitted, a regressor, or a model of free text."
        )
    if isinstance(estimator.classes_, list):
        raise Unsupported(f"Expected a classifier of one target, but this {kind} has several.")


class Original:
    """The user's estimator, asked about coded rows in the form that it was fitted on."""

    def __init__(self, estimator: Any, draft: Draft) -> None:
        self._estimator, self._draft = estimator, draft

    def compared_with(self, X: Floats, scores: Floats) -> Conversion:
        """How far the graph's `scores` are from the estimator's answers. Too far raises `Unsupported`."""
        X, scores = X[:MOST_COMPARED_ROWS], scores[:MOST_COMPARED_ROWS]
        try:
            predictions = self.ask("predict", X)
        except InvalidInput:  # it may fail on unknown categories, which the graph answers with a warning
            known = self._without_unknowns(X)
            X, scores = X[known], scores[known]
            predictions = self.ask("predict", X)
        if np.ndim(predictions) > 1:
            raise Unsupported("Expected a classifier that gives a row one label, but this one gives several.")
        different = int(np.sum(np.array(self._draft.classes)[scores.argmax(axis=1)] != predictions))
        if different > MOST_DIFFERENT * len(X):
            raise Unsupported(
                f"The converted model differs from the estimator in {different:,} of {len(X):,} predictions, "
                f"and at most {MOST_DIFFERENT:.0%} may. One of its steps does not convert faithfully."
            )
        difference = None
        if hasattr(self._estimator, "predict_proba"):
            difference = float(np.abs(softmax(scores, axis=1) - self.ask("predict_proba", X)).max())
        return Conversion(len(X), different, difference)

    def _without_unknowns(self, X: Floats) -> Mask:
        known = np.ones(len(X), bool)
        for values, source in zip(X.T, self._draft.used_sources, strict=True):
            if source.codes:
                known &= values != UNSEEN
            elif source.known_numbers:
                known &= np.isin(values, source.known_numbers) | np.isnan(values)
        return known

    def ask(self, method: str, X: Floats) -> Any:
        rows = self._as_it_was_fitted(X)
        try:
            with warnings.catch_warnings(action="ignore"):
                return getattr(self._estimator, method)(rows)
        except Exception as error:  # it is the user's code
            cause = str(error).partition("\n")[0][:300]
            raise InvalidInput(
                f"The estimator itself fails on these rows ({type(error).__name__}: {cause})"
            ) from error

    def _as_it_was_fitted(self, X: Floats) -> Any:
        columns, used = [], iter(X.T)
        for source in self._draft.sources:
            values = next(used) if source.used else np.zeros(len(X))
            if source.codes:  # a missing value indexes the last place but one, and UNSEEN the last
                categories = np.array([*source.codes, source.missing_marker, UNKNOWN_TEXT], object)
                values = categories[np.nan_to_num(values, nan=-2).astype(int)]
            columns.append(values.astype(object) if source.as_objects else values)
        if not hasattr(self._estimator, "feature_names_in_"):
            return np.column_stack(columns)
        try:
            import pandas as pd
        except ModuleNotFoundError:
            raise SettingError(
                "The model was fitted on a DataFrame, so importing it needs pandas. Install it."
            ) from None
        named = zip(self._estimator.feature_names_in_, columns, strict=True)
        return pd.DataFrame({name: pd.Series(values, dtype=values.dtype) for name, values in named})


LEAST_VALUES = 10  # A column needs more distinct values than this for its mean to identify a set of rows.
SUSPICIOUS_ROWS = 200  # no error on so many rows suggests that the model was fitted on them


def refuse_training_rows(estimator: Any, X: Floats) -> None:
    """Raise `InvalidInput` if the estimator was fitted on these rows, as a scaler's count and means can show."""
    means = [column.mean() for column in X.T if len(np.unique(column)) > LEAST_VALUES]
    for scaler in _scalers(estimator):
        if scaler.mean_ is not None and np.max(scaler.n_samples_seen_) == len(X):
            matches = np.isclose(scaler.mean_[:, None], means, rtol=1e-9, atol=0).any(axis=0)
            if matches.any() and matches.sum() >= min(2, len(means)):
                raise InvalidInput(
                    "The model was fitted on these very rows: its scaler has their number and their means. "
                    "No promise can rest on them.",
                    advice="Give rows that it never saw in {data}.",
                )


def suspicions(scores: Floats, y: Indices) -> list[str]:
    if len(y) < SUSPICIOUS_ROWS or (scores.argmax(axis=1) != y).any():
        return []
    return [f"The model is right on all {len(y):,} rows. If it was fitted on them, the promises are false."]


def _scalers(part: Any) -> Iterator[Any]:
    if isinstance(part, StandardScaler) and hasattr(part, "mean_"):
        yield part
    elif isinstance(part, BaseEstimator):
        yield from _scalers(list(vars(part).values()))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _scalers(item)
