"""Signs that a model was fitted on the rows that are to certify it.

Fresh rows also match what a model stores, where columns are rounded or rows repeat, so each sign is set against
what chance would give. Silence shows nothing: many models keep no trace of their rows.
"""

import copy
import json
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.utils import _safe_indexing

from paceptron.arrays import Floats

CHANCE = 1e-5  # A sign counts only if fresh rows would show it about this rarely.
MOST_DISTANCE = 0.4  # as a share of that of fresh rows; a whole table, of which 80% was fitted on, has 0.11
MOST_TREES, MOST_AVERAGES = 30, 120
MOST_SECONDS = 2.0


def signs_of_fitting(estimator: Any, rows: Any) -> list[str]:
    """A sentence for each kind of sign that `estimator` was fitted on `rows`. It never raises."""
    found: dict[object, str] = {}
    # The parts are the user's code, of any release, so one that cannot be read just gives no sign.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        classes = len(getattr(estimator, "classes_", range(2)))
        for part, X in _parts(estimator, copy.copy(rows), time.monotonic() + MOST_SECONDS):
            for sign in (_stored_rows, _stored_values, _scaler_moments, _leaf_sizes):
                with suppress(Exception):
                    if sign not in found and (seen := sign(part, X, classes)):
                        found[sign] = f"{seen}, so it was probably fitted on them."
                        break
    return list(found.values())


def _parts(part: Any, X: Any, deadline: float) -> Iterator[tuple[Any, Any]]:
    """Each part of a model with the rows as they reach it, leaving out what cannot be reached in time."""
    with suppress(Exception):
        if hasattr(part, "steps"):
            for _, step in part.steps:
                if hasattr(step, "fit") and not hasattr(step, "fit_resample"):
                    yield from _parts(step, X, deadline)
                    X = _transformed(step, X, deadline)
        elif hasattr(part, "transformers_"):
            for _, step, columns in part.transformers_:
                yield from _parts(step, _safe_indexing(X, columns, axis=1), deadline)
        elif hasattr(part, "vocabulary_"):
            yield part, _transformed(part, X, deadline)
        elif time.monotonic() < deadline:
            yield part, X
            inner = [getattr(part, name, None) for name in ("best_estimator_", "estimator_", "estimator")]
            inner = [each for each in inner if each is not None][:1]
            inner += getattr(part, "calibrated_classifiers_", [])[:1]
            inner += [step for _, step in getattr(part, "transformer_list", [])]
            if hasattr(part, "named_estimators_"):
                inner += part.estimators_
            for each in inner:
                yield from _parts(each, X, deadline)


def _transformed(step: Any, X: Any, deadline: float) -> Any:
    start, n = time.monotonic(), len(X) if isinstance(X, list) else X.shape[0]
    step.transform(copy.copy(X[: n // 10 + 1]))
    if start + 10 * (time.monotonic() - start) > deadline:
        raise TimeoutError
    return step.transform(X)


def _stored_rows(part: Any, X: Any, classes: int) -> str:
    """Fresh rows are found among the stored ones about as often as either set repeats its own rows."""
    kind = "neighbours" if hasattr(part, "_fit_X") else "support vectors"
    stored, ours = (
        _fingerprints(part._fit_X if kind == "neighbours" else part.support_vectors_),
        _fingerprints(X),
    )
    repeats = [2 * (len(keys) - len(np.unique(keys)) + 1) / len(keys) for keys in (ours, stored)]
    expected = max(repeats[0] * len(stored), repeats[1] * len(ours))
    if stats.poisson.sf(len(np.intersect1d(ours, stored)), 2 * expected) > CHANCE:
        return ""
    return f"{np.isin(ours, stored).sum():,} of these {len(ours):,} rows are stored in the model as {kind}"


def _fingerprints(X: Any) -> Any:
    X = X.astype(np.float32) if sparse.issparse(X) else np.nan_to_num(np.asarray(X, np.float32))
    projected = X @ np.random.default_rng(0).normal(size=(X.shape[1], 2))
    return np.ascontiguousarray(projected, np.float32).view(np.int64).ravel()


def _stored_values(part: Any, X: Any, classes: int) -> str:
    """Fresh rows that meet many of a model's words, leaves or values just once also miss many (Chao's bound)."""
    if hasattr(part, "vocabulary_"):
        kind, met = "words", sparse.csc_array(X != 0)
    elif hasattr(part, "data_min_"):
        kind, met = "extremes", _equal(X, [*enumerate(part.data_min_), *enumerate(part.data_max_)])
    elif _is_xgboost(part):  # It splits at values that training rows had.
        names = "split_indices", "split_conditions", "left_children"
        nodes = (node for tree in _xgboost(part)[1] for node in zip(*map(tree.get, names), strict=True))
        kind, met = "split values", _equal(X, [(column, value) for column, value, left in nodes if left > 0])
    else:
        kind, met = "leaves", sparse.hstack([leaves for leaves, _ in _trees(part, X)], "csc")
    counts = np.diff(met.indptr)
    missed, once, twice = np.bincount(counts, minlength=3)[:3]
    # One row can be alone in meeting many things, so the evidence is counted in such rows.
    lone_rows = len(np.unique(met[:, counts == 1].indices))
    expected = lone_rows * min(1, once / (2 * twice + 1))
    seen = missed * lone_rows / max(once, 1)
    if seen > expected / 4 or stats.poisson.cdf(seen, expected) > CHANCE:
        return ""
    matched = f"{len(counts) - missed:,} of {len(counts):,} {kind}"
    return f"These rows account for {matched} checked in the model, which fresh rows would hardly do"


def _equal(X: Any, values: list[tuple[int, float]]) -> Any:
    columns = np.asarray(X, np.float32).T
    return sparse.csc_array(
        np.transpose([columns[j] == np.float32(v) for j, v in sorted(set(values))[:1000]])
    )


def _scaler_moments(part: Any, X: Any, classes: int) -> str:
    n_fitted, used = np.max(part.n_samples_seen_), np.flatnonzero(part.var_)[: MOST_AVERAGES // 2]
    X = X.tocsr()[:, used].toarray() if sparse.issparse(X) else np.asarray(X, float)[:, used]
    Z = (X - part.mean_[used]) / np.sqrt(part.var_[used])
    if not _too_close(np.nan_to_num(np.hstack([Z, Z**2 - 1])), n_fitted, classes):
        return ""
    return f"The model's scaler has these rows' means and variances in {len(used):,} columns, too nearly for chance"


def _leaf_sizes(part: Any, X: Any, classes: int) -> str:
    trees = list(_trees(part, X))
    for group in (trees[:1], trees):  # Trees can be taken together only if all grew on the same sample.
        leaves = sparse.hstack([leaves for leaves, _ in group], "csc")
        shares = np.concatenate([sizes / sizes.sum() for _, sizes in group])
        n, n_fitted = leaves.shape[0], np.inf if _is_xgboost(part) else trees[0][1].sum()
        used = np.flatnonzero(shares * min(n, n_fitted) >= 4)[: min(MOST_AVERAGES, n // 5)]
        if _too_close(leaves[:, used].toarray() - shares[used], n_fitted, classes):
            return (
                f"The model has these rows' proportions in {len(used):,} of its leaves, too nearly for chance"
            )
    return ""


def _too_close(deviations: Floats, n_fitted: float, classes: int) -> bool:
    """Whether rows' averages are nearer the training rows' than a fresh sample's would be (Hotelling's T-squared).

    `deviations` has shape (n_rows, n_averages), and each of its columns averaged zero over the training rows.
    """
    n = len(deviations)
    variances, axes = np.linalg.eigh(np.cov(deviations.T))
    varied = variances > 1e-9 * variances.max()
    distance = n * np.sum((deviations.mean(axis=0) @ axes[:, varied]) ** 2 / variances[varied])
    distance /= 1 + min(n / n_fitted, 1.5)  # Without the cap, rare values would make fresh rows look close.
    freedom = varied.sum() - (classes - 1)  # A stratified split makes the classes' shares agree.
    return bool(distance < MOST_DISTANCE * freedom and stats.chi2.cdf(distance, freedom) < CHANCE)


def _is_xgboost(part: Any) -> bool:
    return hasattr(part, "get_booster") or hasattr(part, "save_raw")


def _xgboost(part: Any) -> tuple[Any, list[Any]]:
    booster = part.get_booster() if hasattr(part, "get_booster") else part
    booster = booster[: min(MOST_TREES, booster.num_boosted_rounds())]
    return booster, json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]


def _trees(part: Any, X: Any) -> Iterator[tuple[Any, Floats]]:
    """For each of the first trees, which rows reach each leaf, and how many training rows did."""
    for reached, sizes in _leaves(part, X):
        n, sizes = len(reached), np.asarray(sizes, float)
        leaves = sparse.csc_array((np.ones(n), (np.arange(n), reached.astype(int))), shape=(n, len(sizes)))
        yield leaves[:, sizes > 0], sizes[sizes > 0]


def _leaves(part: Any, X: Any) -> Iterator[tuple[Any, Any]]:
    if _is_xgboost(
        part
    ):  # It keeps sums of hessians, which are in proportion to rows only in the first round.
        booster, (tree, *_) = _xgboost(part)
        reached = booster.predict(sys.modules["xgboost"].DMatrix(X, enable_categorical=True), pred_leaf=True)
        yield reached.reshape(len(reached), -1)[:, 0], np.less(tree["left_children"], 0) * tree["sum_hessian"]
    elif hasattr(booster := getattr(part, "booster_", part), "model_to_string"):  # LightGBM
        rounds = max(1, MOST_TREES // booster.num_model_per_iteration())
        lines = booster.model_to_string(num_iteration=rounds).splitlines()
        counts = [line.partition("=")[2].split() for line in lines if line.startswith("leaf_count=")]
        yield from zip(booster.predict(X, num_iteration=rounds, pred_leaf=True).T, counts, strict=True)
    elif hasattr(part, "calc_leaf_indexes"):  # CatBoost
        weights = np.split(part.get_leaf_weights(), np.cumsum(part.get_tree_leaf_counts(), dtype=int))
        yield from zip(
            part.calc_leaf_indexes(X, 0, min(MOST_TREES, part.tree_count_)).T, weights, strict=False
        )
    elif hasattr(
        part, "_predictors"
    ):  # A histogram booster's tree names its leaves if they hold their numbers.
        X, categories = part._preprocess_X(X, reset=False), part._bin_mapper.make_known_categories_bitsets()
        for tree in copy.deepcopy([trees[0] for trees in part._predictors[:MOST_TREES]]):
            tree.nodes["value"] = np.arange(len(tree.nodes))
            yield tree.predict(X, *categories, n_threads=1), tree.nodes["count"] * tree.nodes["is_leaf"]
    else:
        members = [part] if hasattr(part, "tree_") else np.ravel(part.estimators_[:MOST_TREES])[:MOST_TREES]
        X = X.tocsr().astype(np.float32) if sparse.issparse(X) else np.asarray(X, np.float32)
        for tree in (member.tree_ for member in members if member.n_features_in_ == X.shape[1]):
            yield tree.apply(X), tree.n_node_samples * (tree.children_left < 0)
