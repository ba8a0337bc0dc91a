"""The rows that a version was fitted on, kept as hashes so that they can be left out of any test of it."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.model.cells import case_id
from paceptron.model.schema import UNSEEN, Schema

Hashes = NDArray[np.uint64]
Ids = Sequence[str | None]

# Matches are put down to chance unless it would give so many with less than this probability.
SURPRISE, SURPRISE_IN_DEVIATIONS = 0.005, 2.6
DEALS = 64  # how many random deals the permutation test makes
# Leaving out the new cases that equal a fitted row moves an error rate by at most their share.
NEGLIGIBLE_CHANCE = 0.001


def row_hashes(X: Floats) -> Hashes:
    """64 bits for each row of values, mixed column by column as in SplitMix64. Stored versions depend on it."""
    hashes = np.zeros(len(X), np.uint64)
    for column in X.T:
        # Every missing value hashes alike, and so do -0 and 0.
        alike = np.where(np.isnan(column), np.inf, column) + 0.0
        hashes += alike.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
        hashes ^= hashes >> np.uint64(31)
    return hashes


def _feature_hashes(schema: Schema, X: Floats) -> Hashes:
    if schema.category_columns:  # Formats 1 and 2 coded a category too rare to keep as a missing value.
        X = X.copy()
        codes = X[:, schema.category_columns]
        X[:, schema.category_columns] = np.where(codes == UNSEEN, np.nan, codes)
    return row_hashes(X)


def earlier_equals(keys: NDArray[Any]) -> Indices:
    """For each key, how many equal ones come before it.

    >>> earlier_equals(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys), np.intp)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier


def _no_hashes() -> Hashes:
    return np.empty(0, np.uint64)


def _with_labels(hashes: Hashes, y: Indices) -> Hashes:
    return hashes ^ row_hashes(y[:, None].astype(float))


def _id_hashes(ids: Ids) -> Hashes:
    digests = (hashlib.blake2b(case_id(text or "").encode(errors="replace"), digest_size=8) for text in ids)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")


def _counts(keys: Hashes, among_sorted: Hashes) -> Indices:
    return np.searchsorted(among_sorted, keys, "right") - np.searchsorted(among_sorted, keys, "left")


@dataclass(frozen=True, eq=False)
class Overlap:
    """What some labelled rows have in common with the rows that a version was fitted on."""

    fitted: Mask  # these rows count in no bound
    perhaps: Mask  # either all of these rows were fitted on or none was, so a bound must hold both ways
    doubtful: Mask  # any of these rows may have been, so each counts only where it is against the version

    @classmethod
    def none(cls, rows: int) -> "Overlap":
        return cls(*np.zeros((3, rows), bool))

    def __or__(self, other: "Overlap") -> "Overlap":
        return Overlap(
            self.fitted | other.fitted, self.perhaps | other.perhaps, self.doubtful | other.doubtful
        )


@dataclass(frozen=True, eq=False)
class FittedRows:
    hashes: Hashes  # of the rows' features: sorted, each once
    common: Mask  # for each, whether separate cases of the training table had those features
    chance: Floats  # a scalar: about how often a new case has the features of a row that is not common
    # A scalar: whether the table had repeats that may have been copies, though `common` takes them for cases.
    doubtful: Mask = field(default_factory=lambda: np.array(False))
    # Where features alone cannot tell a fitted row from a new case, more is kept. Format 2 has none of it.
    with_labels: Hashes = field(
        default_factory=_no_hashes
    )  # of each row with its label: sorted, with repeats
    ids: Hashes = field(default_factory=_no_hashes)  # sorted, if each row had an id of its own
    by_id: Hashes = field(default_factory=_no_hashes)  # of the features of the row with each of those ids

    @classmethod
    def of(
        cls, schema: Schema, X: Floats, y: Indices, ids: Ids | None, cases: Floats, doubtful: bool
    ) -> "FittedRows":
        """The record of the fitted rows `X`. `cases` are all rows of the table that may be separate cases."""
        of_rows = _feature_hashes(schema, X)
        hashes = np.unique(of_rows)
        seen, counts = np.unique(_feature_hashes(schema, cases), return_counts=True)
        # The Good-Turing estimate (Good, 1953) of how often a new case equals one that was seen once.
        chance = min(2 * np.count_nonzero(counts == 2) / len(cases), 0.99)
        rows = cls(hashes, np.isin(hashes, seen[counts > 1]), np.array(chance), np.array(doubtful))
        if counts.max() > 1:
            rows = replace(rows, with_labels=np.sort(_with_labels(of_rows, y)))
            if ids is not None and len({None, *ids}) > len(ids):  # each row has an id of its own
                of_ids = _id_hashes(ids)
                rows = replace(rows, ids=np.sort(of_ids), by_id=of_rows[np.argsort(of_ids)])
        return rows

    def among(self, schema: Schema, X: Floats, y: Indices | None = None, ids: Ids | None = None) -> Overlap:
        """Find the fitted rows among these, whose labels `y` are indices into the version's own classes.

        New cases can equal old ones, and leaving those out would change the population that a bound is for.
        So a row is left out only on evidence: its id, the presence of every fitted row, or more matches
        than chance explains.
        """
        hashes = _feature_hashes(schema, X)
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        matches: Mask = self.hashes[places] == hashes
        rare, chance = matches & ~self.common[places], float(self.chance)

        none = np.zeros(len(X), bool)
        if y is None or not len(self.with_labels):
            if _surprising(int(rare.sum()), len(X), chance):
                return Overlap(rare, matches, matches if chance > NEGLIGIBLE_CHANCE else matches & ~rare)
            return Overlap(none, matches & self.doubtful, none)

        fitted = self._known_by_id(hashes, ids) if ids is not None and len(self.ids) else none
        labelled = _with_labels(hashes, y)
        while True:  # A file may hold the training table more than once.
            # Equal rows stand in for each other, so a fitted row is paired with the first that equals it.
            rest, paired = labelled[~fitted], none.copy()
            paired[~fitted] = earlier_equals(rest) < _counts(rest, self.with_labels)
            is_whole, rare = paired.sum() == len(self.with_labels), rare & ~fitted
            # A shift towards rare rows also brings more matches, unless a match by chance is out of the question.
            is_plain = chance <= NEGLIGIBLE_CHANCE and _surprising(int(rare.sum()), len(rest), chance)
            if not (is_plain or (paired.any() and _too_alike(rest, self.with_labels))):
                return Overlap(fitted, fitted | (paired & is_whole) | (matches & self.doubtful), none)
            if not is_whole:
                sure = rare if is_plain else none
                return Overlap(fitted | sure, fitted | matches, paired & ~sure)
            fitted = fitted | paired

    def _known_by_id(self, hashes: Hashes, ids: Ids) -> Mask:
        """The rows with a fitted row's id and features. None, if the ids may just have been used again.

        New cases under old ids have the old features only by chance, so nearly all must have them.
        """
        of_ids = _id_hashes(ids)
        places = np.searchsorted(self.ids, of_ids).clip(max=len(self.ids) - 1)
        shared = self.ids[places] == of_ids
        same: Mask = shared & (self.by_id[places] == hashes)
        differ_by_chance = np.sum(1 - _counts(hashes[shared], np.sort(self.by_id)) / len(self.by_id))
        differ = np.count_nonzero(shared & ~same)
        return same if differ_by_chance >= 10 * (differ + 0.5) else np.zeros_like(same)


def _too_alike(rows: Hashes, fitted: Hashes) -> bool:
    """Whether more rows pair off with fitted ones than between two independent samples: a permutation test.

    Rows from another population pair off less often than that, so a shift does not set it off.
    """
    _, kinds, pooled = np.unique(np.concatenate([rows, fitted]), return_inverse=True, return_counts=True)
    repeated = pooled > 1
    seen, pooled = np.bincount(kinds[: len(rows)], minlength=len(pooled))[repeated], pooled[repeated]
    alone = len(kinds) - pooled.sum()
    dealt = np.random.default_rng(0).multivariate_hypergeometric([*pooled, alone], len(rows), DEALS)[:, :-1]
    pairs = np.minimum(dealt, pooled - dealt).sum(axis=1)
    return bool(
        np.minimum(seen, pooled - seen).sum() > pairs.mean() + SURPRISE_IN_DEVIATIONS * pairs.std() + 1
    )


def _surprising(events: int, rows: int, chance: float) -> bool:
    """Whether so many events have a probability below `SURPRISE`, by the Chernoff bound (Chernoff, 1952)."""
    if events <= chance * rows:
        return False
    if chance == 0:
        return True
    parts = (events, chance), (rows - events, 1 - chance)
    return sum(count * math.log(count / rows / share) for count, share in parts if count) > -math.log(
        SURPRISE
    )
