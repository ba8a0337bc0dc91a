"""Which rows can pass for independent draws, as every bound assumes."""

import numpy as np

from paceptron.arrays import Floats, Indices


def _groups(table: Floats) -> tuple[Indices, Indices]:
    """The first row of each group of equal rows, and each row's group."""
    comparable = np.nan_to_num(table, nan=np.inf) + 0.0  # NaN equals NaN, and -0 equals 0
    rows = np.ascontiguousarray(comparable).view(np.dtype((np.void, comparable[0].nbytes))).ravel()
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    return firsts, groups


def _repeats_by_chance(table: Floats, y: Indices, n_distinct: int) -> bool:
    """Shuffling each column within each class breaks up copies, but leaves about as many coincidences."""
    if any(len(np.unique(column)) > max(20, n_distinct / 2) for column in table.T):
        return False
    rng = np.random.default_rng(0)
    shuffled = np.vstack([rng.permuted(table[y == label], axis=0) for label in np.unique(y)])
    return len(y) - len(_groups(shuffled)[0]) >= 0.8 * (len(y) - n_distinct)


def independent_rows(X: Floats, y: Indices) -> tuple[Indices, tuple[str, ...]]:
    """The rows that can pass for separate draws, and notes on any that repeat.

    A copied row is no new evidence, so it counts once. But separate cases can coincide, and merging those
    would change the population that the bounds speak of. They show in two ways: the columns have few values,
    or the same features come with different labels.
    """
    table = np.column_stack([X, y])
    firsts, groups = _groups(table)
    if len(firsts) == len(y):
        return np.arange(len(y)), ()
    kept = np.isin(np.arange(len(y)), firsts)
    if _repeats_by_chance(table, y, len(firsts)):
        kept[:] = True
    else:
        features = _groups(X)[1]
        disputed = np.flatnonzero(np.bincount(features[firsts])[features] > 1)
        copies = int(np.median(np.bincount(groups)))  # above 1 if the whole table was copied
        kept[disputed[np.argsort(groups[disputed], kind="stable")][::copies]] = True
    notes = []
    if merged := np.count_nonzero(~kept):
        notes.append(
            f"{merged} of {len(y)} rows are exact duplicates in their features and label. Each distinct row "
            "counts once, so the bounds speak of distinct rows, however often one really occurs."
        )
    if coincident := np.count_nonzero(kept) - len(firsts):
        notes.append(
            f"{coincident} rows repeat another in a way that points to coincidence, and count as separate "
            "cases. If some are copies, remove them, or the bounds are too hopeful."
        )
    return np.flatnonzero(kept), tuple(notes)
