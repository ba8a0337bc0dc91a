"""The usual mistakes in an import: a part left out, and rows that the model was fitted on."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput, listed, quoted
from paceptron.guarantees import figures
from paceptron.learning.importing.parity import MOST_COMPARED_ROWS, Judge
from paceptron.model.rows import Dataset

LEAST_VALUES = 10  # A column needs more distinct values than this for its mean to identify a set of rows.
SUSPICIOUS_ROWS = 200  # no error on so many rows suggests that the model was fitted on them
# A threshold for a rare class costs accuracy on purpose. It shows as a balanced accuracy this far above chance.
CLEARLY_BETTER = 0.2
UNSCALED = 10  # a column of scaled numbers has no such mean or deviation
GIVE_EVERY_PART = "If a scaler or an encoder was saved apart, give its file before the classifier's."


def parts_of(model: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """The model, and every estimator inside it."""
    seen = set() if seen is None else seen
    if id(model) in seen:
        return
    seen.add(id(model))
    if hasattr(model, "fit") and hasattr(model, "__dict__") and not isinstance(model, type):
        yield model
        for value in vars(model).values():
            yield from parts_of(value, seen)
    elif isinstance(model, list | tuple):
        for item in model:
            yield from parts_of(item, seen)


def refuse_training_rows(estimator: Any, X: Floats) -> None:
    """Raise `InvalidInput` if the estimator was fitted on these rows, as a scaler's count and means can show."""
    means = [column.mean() for column in X.T if len(np.unique(column)) > LEAST_VALUES]
    for scaler in (part for part in parts_of(estimator) if isinstance(part, StandardScaler)):
        if getattr(scaler, "mean_", None) is not None and np.max(scaler.n_samples_seen_) == len(X):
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


def missing_parts(judge: Judge, data: Dataset, has_names: bool) -> list[str]:
    """Signs that the model was imported without one of its parts."""
    X, y, classes = data.X[:MOST_COMPARED_ROWS], data.y[:MOST_COMPARED_ROWS], data.schema.classes

    def measured(X: Floats) -> tuple[float, float]:
        matrix = figures.confusion_matrix(y, judge(X)[:, -1].astype(np.intp), len(classes))
        return matrix.trace() / len(y), figures.balanced_accuracy(matrix)

    (accuracy, balanced), counts, signs = measured(X), np.bincount(y), []
    if accuracy <= counts.max() / len(y) and balanced < 1 / np.count_nonzero(counts) + CLEARLY_BETTER:
        signs.append(
            f"The model does no better than always answering the commonest class, {quoted(classes[counts.argmax()])}"
            f": it is right on {accuracy:.1%} of the rows, against {counts.max() / len(y):.1%}. Unless the other "
            "classes are rare, a part of it is probably missing, or its columns or labels are mixed up."
        )
    numbers = [at for at, feature in enumerate(data.schema.features) if not feature.categories]
    values = np.ma.masked_invalid(X[:, numbers])
    means, deviations = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
    large = np.maximum(np.abs(means), deviations) > UNSCALED
    if large.any() and not has_names:
        standardised = X.copy()
        standardised[:, numbers] = (X[:, numbers] - means) / np.where(deviations > 0, deviations, 1)
        with suppress(InvalidInput):
            # A model that was fitted on the raw numbers does worse on scaled ones.
            if measured(standardised)[1] >= balanced - 0.02:
                names = [
                    data.schema.names[at] for at, is_large in zip(numbers, large, strict=True) if is_large
                ]
                signs.append(
                    f"The model has no column names, {listed(names, 3)} look unscaled, and it does as well or "
                    "better on scaled rows. So its scaler is probably missing."
                )
    return [*signs[:-1], f"{signs[-1]} {GIVE_EVERY_PART}"] if signs else []
