"""Reasons to distrust an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.model.schema import Schema


class Caution(TypedDict):
    """One entry of an answer's `warnings`."""

    code: str
    message: str


FAR = (
    "The row is far from the training data, so the guarantee says little about it. "
    "Check the units and the order of the columns."
)
UNLIKE = "The grid is unlike the digits that the model was trained on, so the answer may be a guess."
SCALED = Caution(
    code="looks_scaled",
    message="No pixel is above 1, but the model expects ink from 0 to 16. Multiply the pixels by 16.",
)
UNSEEN = "Training never saw the category in {}, so it counted for nothing."
MISSING = "There is no value for {}. A missing number counts as the training median."
EMPTY = Caution(code="empty_grid", message="Every pixel is 0, so there is no digit to read.")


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


def _by_feature(
    names: Sequence[str], affected: Mask, code: str, message: str
) -> Iterator[tuple[int, Caution]]:
    """One warning for each affected row, however many of its features are."""
    for row in np.flatnonzero(affected.any(axis=1)).tolist():
        columns = affected[row].nonzero()[0]
        listed = ", ".join(names[column] for column in columns[:3].tolist())
        more = f" and {len(columns) - 3} more" if len(columns) > 3 else ""
        yield row, {"code": code, "message": message.format(listed + more)}


def warnings_by_row(
    schema: Schema, X: Floats, far: list[int], unseen: Mask | None
) -> dict[int, list[Caution]]:
    """The warnings of those rows of `X` that have any, given its `far` rows and its `unseen` cells."""
    message = UNLIKE if schema.takes_pictures else FAR
    found: dict[int, list[Caution]] = {
        row: [{"code": "far_from_training", "message": message}] for row in far
    }
    others: list[tuple[int, Caution]] = []
    if schema.takes_pictures:
        others += [
            (row, SCALED if ink else EMPTY) for row, ink in enumerate(X.max(axis=1).tolist()) if ink <= 1
        ]
    if unseen is not None:
        others += _by_feature(schema.names, unseen, "unseen_category", UNSEEN)
    if schema.nullable_columns:
        others += _by_feature(schema.names, np.isnan(X), "missing_value", MISSING)
    for row, warning in others:
        found.setdefault(row, []).append(warning)
    return found
