"""The one split into training and held-out rows, and the folds inside the training rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import train_test_split

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput

HELD_OUT = 0.4
MIN_CLASS_ROWS = 4


@dataclass(frozen=True, eq=False)
class Split:
    train: Indices
    test: Indices
    notes: tuple[str, ...]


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


def split(X: Floats, y: Indices, seed: int) -> Split:
    """Hold out 40% of each class. The only row of a class goes to training."""
    rows, notes = independent_rows(X, y)
    counts = np.bincount(y[rows])
    if np.count_nonzero(counts >= MIN_CLASS_ROWS) < 2:
        raise InvalidInput(
            f"Training needs two classes with at least {MIN_CLASS_ROWS} distinct rows each, and the largest "
            f"classes have {' and '.join(map(str, np.sort(counts)[::-1][:2]))}. Add rows, or check --target."
        )
    alone = counts[y[rows]] == 1
    shared = rows[~alone]
    size = max(int(np.ceil(HELD_OUT * len(shared))), np.count_nonzero(counts > 1))
    train, test = train_test_split(shared, test_size=size, stratify=y[shared], random_state=seed)
    return Split(np.concatenate([train, rows[alone]]), test, notes)


def deal_folds(y: Indices, folds: int, rng: np.random.Generator) -> Indices:
    """A fold for each row, with classes spread evenly. The only row of a class gets -1: it is always fitted on."""
    order = np.lexsort((rng.random(len(y)), y))
    fold = np.empty_like(y)
    fold[order] = np.arange(len(y)) % folds
    return np.where(np.bincount(y)[y] == 1, -1, fold)
