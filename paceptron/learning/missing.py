"""Columns in which a missing value is ordinary, so that it should draw no warning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paceptron.errors import InvalidInput, listed, quoted
from paceptron.model.rows import Dataset
from paceptron.readers.tables.names import position

OFTEN_MISSING = 0.2  # a share of the rows; a warning on so many answers is noise


def expecting_missing(data: Dataset, columns: Sequence[str], *, is_fitted: bool = False) -> Dataset:
    """The same rows, under a schema in which these features may be missing without a warning.

    A model that `is_fitted` already cannot learn to do without a value, so it must allow one to be missing.
    """
    schema, features = data.schema, list(data.schema.features)
    layout = dict(enumerate(schema.layouts[0], 1)) if schema.layouts else {}
    for name in columns:
        column = schema.find(name)
        if column is None and (role := layout.get(position(name) or 0)) in schema.names:
            column = schema.names.index(role)
        if column is None:
            raise InvalidInput(
                f"{quoted(name)} is not one of the model's features, which are {listed(schema.names, 40)}.",
                advice="Check {expect_missing}.",
            )
        if is_fitted and not features[column].nullable:
            raise InvalidInput(
                f"The model has no answer where {quoted(name)} is missing.", advice="Check {expect_missing}."
            )
        features[column] = replace(features[column], nullable=True, expect_missing=True)
    return replace(data, schema=replace(schema, features=tuple(features)))


def missing_value_advice(data: Dataset) -> list[str]:
    """A warning that names the features whose missing values would mark many answers, if there are any."""
    shares = np.isnan(data.X).mean(axis=0) * data.schema.warns_if_missing
    often = np.flatnonzero(shares >= OFTEN_MISSING).tolist()
    if not often:
        return []
    return [
        f"Values are missing from {listed([data.schema.names[column] for column in often])} in up to "
        f"{shares.max():.0%} of the rows, and each such answer gets the warning missing_value. "
        "Where that is ordinary, name the column in `expect_missing`."
    ]
