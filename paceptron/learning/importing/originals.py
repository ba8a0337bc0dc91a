"""The user's own estimator, asked about our coded rows so that its graph can be compared with it."""

import warnings
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.errors import InvalidInput, SettingError, Unsupported, first_line
from paceptron.learning.importing.draft import Draft, Source
from paceptron.learning.importing.encoders import UNKNOWN_TEXT
from paceptron.learning.importing.parity import MOST_COMPARED_ROWS, compared, judged
from paceptron.learning.importing.pipelines import inputs_of
from paceptron.model.report import Conversion
from paceptron.model.schema import UNSEEN
from paceptron.scorers import takes


class Original:
    """The user's estimator, asked about coded rows in the form that it was fitted on."""

    def __init__(self, estimator: Any, draft: Draft) -> None:
        self._estimator, self._draft = estimator, draft
        self._names, _ = inputs_of(estimator)

    def judge(self, X: Floats) -> Floats:
        """Its answers, as a `parity.Judge` gives them."""
        predictions, classes = np.asarray(self.ask("predict", X)), np.array(self._draft.classes)
        if predictions.ndim > 1:
            raise Unsupported("Expected a classifier that gives a row one label, but this one gives several.")
        probabilities = np.full((len(X), len(classes)), np.nan)
        if hasattr(self._estimator, "predict_proba"):
            probabilities = self.ask("predict_proba", X)
        is_class = predictions[:, None] == classes
        return np.column_stack([probabilities, np.where(is_class.any(axis=1), is_class.argmax(axis=1), -1)])

    def compared_with(self, X: Floats, scores: Floats) -> Conversion:
        """How far the graph's `scores` are from the estimator's answers. Too far raises `Unsupported`."""
        rows = self.answerable(X)
        return compared(
            judged(scores[rows], len(self._draft.classes)), self.judge(X[rows]), self._draft.labels
        )[0]

    def answerable(self, X: Floats) -> Mask:
        """The rows to compare on. It may fail on unknown categories, which the graph answers with a warning."""
        rows = np.arange(len(X)) < MOST_COMPARED_ROWS
        known = np.ones(len(X), bool)
        for values, source in zip(X.T, self._draft.used_sources, strict=True):
            if source.codes:
                known &= values != UNSEEN
            elif source.known_numbers:
                known &= np.isin(values, source.known_numbers) | np.isnan(values)
        return rows if known.all() or takes(self.judge, X[rows]) else rows & known

    def ask(self, method: str, X: Floats) -> Any:
        rows = self.as_it_was_fitted(X)
        try:
            with warnings.catch_warnings(action="ignore"):
                return getattr(self._estimator, method)(rows)
        except Exception as error:  # it is the user's code
            raise InvalidInput(f"The estimator itself fails on these rows ({first_line(error)})") from error

    def as_it_was_fitted(self, X: Floats) -> Any:
        columns, used, sources = [], iter(X.T), self._draft.sources
        for source in sources:
            values = next(used) if source.used else np.zeros(len(X))
            if source.codes:  # a missing value indexes the last place but one, and UNSEEN the last
                categories = np.array([*source.codes, source.missing_marker, UNKNOWN_TEXT], object)
                values = categories[np.nan_to_num(values, nan=-2).astype(int)]
            columns.append(values.astype(object) if source.as_objects else values)
        if self._names is None and not any(source.as_category for source in sources):
            return np.column_stack(columns)
        try:
            import pandas as pd
        except ModuleNotFoundError:
            raise SettingError(
                "The model was fitted on a DataFrame, so importing it needs pandas. Install it."
            ) from None

        def series(values: Any, source: Source) -> Any:
            if not source.as_category:
                return pd.Series(values, dtype=values.dtype)
            # A value that is none of the categories becomes missing, as it does for the model's owner.
            categories = pd.Index(list(source.codes or source.known_numbers))
            return pd.Categorical.from_codes(categories.get_indexer(values), categories)

        return pd.DataFrame(
            dict(zip(self._names or range(len(sources)), map(series, columns, sources), strict=True))
        )
