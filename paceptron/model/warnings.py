"""Reasons to distrust an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.model.schema import Schema
from paceptron.scorers.encoder import Encoder


class Caution(TypedDict):
    """One entry of an answer's `warnings`."""

    code: str
    message: str


FAR = (
    "The row is far from the training data, so the guarantee says little about it. "
    "It is furthest out in {}. Check the units and the order of the columns."
)
UNLIKE = "The grid is unlike the digits that the model was trained on, so the answer may be a guess."
SCALED = Caution(
    code="looks_scaled",
    message="No pixel is above 1, but the model expects ink from 0 to 16. Multiply the pixels by 16.",
)
UNSEEN = "Training never saw the category in {}, so the answer may be a guess."
MISSING = "There is no value for {}, so the answer rests on the model's rule for gaps."
EMPTY = Caution(code="empty_grid", message="Every pixel is 0, so there is no digit to read.")

COLUMNS_NAMED = 3
LEAST_VARIANCE = 0.003  # of a category's input, so that one which training hardly saw is not infinitely far


@dataclass(frozen=True, eq=False)
class Envelope:
    """An ellipsoid that holds nearly all training rows: a limit on the Mahalanobis distance."""

    middle: Floats  # (n_inputs,)
    whitening: Floats  # (n_inputs, n_axes), scaled so that the ellipsoid becomes the unit ball

    def excludes(self, Z: Floats) -> list[int]:
        """The rows of `Z` that lie outside."""
        white = (Z - self.middle).dot(self.whitening)
        outside: list[int] = (np.vecdot(white, white) > 1).nonzero()[0].tolist()
        return outside

    def furthest_columns(self, Z: Floats, encoder: Encoder) -> list[list[int]]:
        """For each row, the few features that are most standard deviations from their mean, furthest first."""
        distances = np.abs(Z - self.middle)  # Numbers are standardised already.
        categories = ~np.isnan(encoder.category)
        if categories.any():
            shares = self.middle[categories]
            distances[:, categories] *= Z[:, categories] / np.sqrt(shares * (1 - shares) + LEAST_VARIANCE)
        inputs = np.argsort(-distances, axis=1)[:, :COLUMNS_NAMED]
        furthest = np.take_along_axis(distances, inputs, axis=1)
        counts = (2 * furthest >= furthest[:, :1]).sum(axis=1)
        return [
            row[:count] for row, count in zip(encoder.column[inputs].tolist(), counts.tolist(), strict=True)
        ]


def _by_feature(
    names: Sequence[str], affected: Mask, code: str, message: str
) -> Iterator[tuple[int, Caution]]:
    """One warning for each affected row, however many of its features are."""
    for row in np.flatnonzero(affected.any(axis=1)).tolist():
        columns = affected[row].nonzero()[0]
        listed = ", ".join(names[column] for column in columns[:COLUMNS_NAMED].tolist())
        more = f" and {len(columns) - COLUMNS_NAMED} more" if len(columns) > COLUMNS_NAMED else ""
        yield row, {"code": code, "message": message.format(listed + more)}


def _far_rows(schema: Schema, Z: Floats, encoder: Encoder, envelope: Envelope) -> dict[int, list[Caution]]:
    far = envelope.excludes(Z)
    if not far:
        return {}
    if schema.takes_pictures:
        messages = [UNLIKE] * len(far)
    else:
        furthest = envelope.furthest_columns(Z[far], encoder)
        messages = [
            FAR.format(", ".join([schema.names[column] for column in columns])) for columns in furthest
        ]
    return {
        row: [{"code": "far_from_training", "message": text}] for row, text in zip(far, messages, strict=True)
    }


def warnings_by_row(
    schema: Schema, X: Floats, Z: Floats, encoder: Encoder, envelope: Envelope
) -> dict[int, list[Caution]]:
    """The warnings of those rows of `X` that have any. `Z` is their encoding."""
    found, unseen = _far_rows(schema, Z, encoder, envelope), encoder.unseen(X, Z)
    others: list[tuple[int, Caution]] = []
    if schema.takes_pictures:
        others += [
            (row, SCALED if ink else EMPTY) for row, ink in enumerate(X.max(axis=1).tolist()) if ink <= 1
        ]
    if unseen is not None:
        others += _by_feature(schema.names, unseen, "unseen_category", UNSEEN)
    if schema.nullable_columns:
        others += _by_feature(schema.names, np.isnan(X) & schema.warns_if_missing, "missing_value", MISSING)
    for row, warning in others:
        found.setdefault(row, []).append(warning)
    return found
