"""The pipeline's first step, which scales and encodes, and the `Encoder` that does the same in numpy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler

from paceptron.arrays import Floats
from paceptron.model.schema import Schema
from paceptron.scorers.perceptron import Encoder


@dataclass(frozen=True, eq=False)
class Scaling:
    transformer: TransformerMixin
    encoder: Encoder


def spelled_out(schema: Schema, X: Floats) -> NDArray[Any]:
    """Rows as the scikit-learn pipeline takes them: with categories as text, and None for a missing one."""
    if not schema.category_columns:
        return X
    rows = X.astype(object)
    for column in schema.category_columns:
        names = np.array([*schema.features[column].categories, None], dtype=object)
        rows[:, column] = names[np.nan_to_num(X[:, column], nan=-1).clip(-1).astype(int)]
    return rows


def ordering_steps(schema: Schema) -> list[tuple[str, Any]]:
    """A first step that takes a DataFrame's columns by the training file's names, and an array's as they come."""
    if not schema.spare_columns:  # only a user's table has them, and so names that the user knows
        return []
    width = len(schema.features)
    order = ColumnTransformer([("features", FunctionTransformer(np.asarray), list(range(width)))])
    order.fit(np.zeros((1, width)))
    if any(name != f"column_{schema.layouts[0].index(name) + 1}" for name in schema.names):  # it had a header
        order.feature_names_in_ = np.array([(*f.aliases, f.name)[0] for f in schema.features], object)
    return [("order", order)]


def _numbers(offset: Floats, scale: Floats) -> Encoder:
    return Encoder(np.arange(len(offset)), np.full(len(offset), np.nan), offset, offset, scale)


def fit_scaling(schema: Schema, X: Floats, *, every_category: bool = False) -> Scaling:
    """Fit the scaling: pixels are divided by their range, and other numbers standardised.

    A missing number takes the median, and categories are one-hot encoded.
    """
    if schema.takes_pictures:
        ranges = MinMaxScaler().fit(np.array([(f.minimum, f.maximum) for f in schema.features], float).T)
        return Scaling(ranges, _numbers(ranges.data_min_, ranges.data_range_))
    if not schema.category_columns and not schema.nullable_columns:
        scaler = StandardScaler().fit(X)
        return Scaling(scaler, _numbers(scaler.mean_, scaler.scale_))

    numbers = [column for column in range(X.shape[1]) if column not in schema.category_columns]
    # Only categories of these rows get an input, so that held-out rows leave no trace in the model.
    seen: dict[int, Any] = {
        column: np.unique(X[X[:, column] >= 0, column]) for column in schema.category_columns
    }
    if every_category:  # for a scorer that was fitted elsewhere, and knows them all
        seen = {column: np.arange(len(schema.features[column].categories)) for column in seen}
    codes = {column: found.astype(int).tolist() or [0] for column, found in seen.items()}
    categories = [[schema.features[column].categories[code] for code in codes[column]] for column in codes]
    filled = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore", sparse_output=False)
    columns = ColumnTransformer([("numbers", filled, numbers), ("categories", one_hot, list(codes))])
    columns.fit(spelled_out(schema, X))

    inputs = [(column, code, 0.0, 0.0, 1.0) for column in codes for code in codes[column]]
    if numbers:
        imputer, scaler = columns.named_transformers_["numbers"]
        inputs[:0] = zip(
            numbers, [np.nan] * len(numbers), imputer.statistics_, scaler.mean_, scaler.scale_, strict=True
        )
    source, *arrays = np.array(inputs, dtype=float).T.copy()
    return Scaling(columns, Encoder(source.astype(np.intp), *arrays).with_mix(X))
