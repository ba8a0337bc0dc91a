"""What a version's held-out rows looked like, which its traffic is compared with.

Rows are counted by events. An event is something that is true of a row or is not, such as "age is at most 40".
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.model.fitted import Hashes
from paceptron.model.schema import Schema

ANSWER_GROUPS = ("prediction", "prediction_set", "warnings")


@dataclass(frozen=True, eq=False)
class Reference:
    """The share of held-out rows that each event is true of. `edges` and `categories` define the `Events`."""

    edges: Floats  # (n_number_features, n_edges), rising, padded with NaN
    categories: Floats  # (n_category_features, n_categories), codes, padded with NaN
    shares: Floats  # (n_events,), among the held-out rows
    low: Floats  # (n_events,): with probability 1 - delta / 2, every true share is within its limits
    high: Floats
    rows: Indices  # a scalar: how many were held out
    delta: Floats  # a scalar
    # The lowest hashes of the held-out rows, by which a later version can tell that it rests on the same rows.
    sketch: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))


def _count(hits: Mask) -> Indices:
    """How many are true along the last axis. Packing the bits first is several times faster than a plain sum."""
    counts: Indices = np.bitwise_count(np.packbits(hits, axis=-1)).sum(axis=-1, dtype=np.intp)
    return counts


def _count_each(test: np.ufunc, columns: NDArray[np.float32], marks: Floats) -> Indices:
    """For each of a column's `marks` (n_columns, n_marks), how many of its values pass the test against it."""
    with np.errstate():  # leaving this block puts the buffer's size back
        np.setbufsize(128)  # or numpy copies both sides into a longer buffer, and takes over twice the time
        return _count(test(columns[:, None, :], marks.astype(np.float32)[:, :, None]))


@dataclass(frozen=True, eq=False)
class Events:
    """A model's events, in this order:

    a number at most each edge; a category equal to each listed one; any other category; a missing value in
    each feature that may have one; then those of `Summary.events`.
    """

    schema: Schema
    edges: Floats
    categories: Floats

    @cached_property
    def number_columns(self) -> Indices:
        return np.flatnonzero([not feature.categories for feature in self.schema.features])

    @cached_property
    def groups(self) -> Indices:
        """For each event, its feature's column. `ANSWER_GROUPS` are numbered after the features."""
        schema, width = self.schema, len(self.schema.features)
        groups: list[ArrayLike] = [
            np.repeat(self.number_columns, np.isfinite(self.edges).sum(axis=1)),
            np.repeat(schema.category_columns, np.isfinite(self.categories).sum(axis=1)),
            schema.category_columns,
            schema.nullable_columns,
            [width] * len(schema.classes) + [width + 1, width + 2],
        ]
        return np.concatenate(groups).astype(np.intp)

    @cached_property
    def group_names(self) -> tuple[str, ...]:
        return self.schema.names + ANSWER_GROUPS

    def feature_counts(self, X: Floats) -> Indices:
        """How many of the rows each event of the features is true of."""
        # In 32 bits, a value that equals an edge still does so after it has travelled in an FP32 tensor.
        columns = X.T.astype(np.float32, order="C")
        numbers = columns[self.number_columns] if self.schema.category_columns else columns
        counts = [_count_each(np.less_equal, numbers, self.edges)[np.isfinite(self.edges)]]
        if self.schema.category_columns:
            codes = columns[self.schema.category_columns]
            equal = _count_each(np.equal, codes, self.categories)
            counts += [equal[np.isfinite(self.categories)], _count(~np.isnan(codes)) - equal.sum(axis=1)]
        if self.schema.nullable_columns:
            counts.append(_count(np.isnan(columns[self.schema.nullable_columns])))
        return np.concatenate(counts)
