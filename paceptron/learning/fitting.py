"""Fitting candidate perceptrons with scikit-learn, and judging them by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, TypeVar

import numpy as np
from joblib import parallel_config
from sklearn.dummy import DummyClassifier

from paceptron.arrays import Floats, Indices
from paceptron.learning.calibration import brier_score, fit_temperature
from paceptron.learning.recipe import Candidate, Classic, Recipe
from paceptron.model.decision import top_class
from paceptron.scorers.perceptron import Halfspace

# These stand in place of a fold, for a row that is fitted on in every round and for one that plays no part.
ALWAYS_FITTED, NOT_SAMPLED = -1, -2

Progress = Callable[[str], None]
C = TypeVar("C", covariant=True)

# Candidates are compared on at most this many real rows, which bounds the time that a large table takes.
MAX_SELECTION_ROWS = 12_000
LIFT_BLOCK_ROWS = 4096
# A class with no training row scores this much below the mean of the others, so it is never predicted.
UNTRAINED_PENALTY = 1e9


@dataclass(frozen=True, eq=False)
class Examples:
    """Scaled training rows, the real ones first."""

    Z: Floats
    y: Indices
    origin: Indices  # the real row that each one is or was copied from, or -1 for a generated row
    n_real: int
    n_classes: int  # of the model, some of which may have no row here
    groups: Indices | None = None  # of the real rows


@dataclass(frozen=True, eq=False)
class Fitted:
    steps: list[tuple[str, Any]]  # of a scikit-learn pipeline; the last is the perceptron
    halfspace: Halfspace
    passes: int


def widened(values: Floats, trained: Indices, n_classes: int, penalty: float) -> Floats:
    """Widen the last axis from the `trained` classes to all. The others take the mean less `penalty`."""
    wide: Floats = np.repeat(values.mean(axis=-1, keepdims=True) - penalty, n_classes, axis=-1)
    wide[..., trained] = values
    return wide


def _constant(Z: Floats, y: Indices, n_classes: int) -> Fitted:
    """A model that always predicts the one class that the rows have."""
    bias = widened(np.zeros(1), y[:1], n_classes, UNTRAINED_PENALTY)
    halfspace = Halfspace(np.zeros((Z.shape[1], n_classes)), bias, np.empty((0, Z.shape[1])), np.array(0.0))
    return Fitted([("perceptron", DummyClassifier().fit(Z, y))], halfspace, 0)


def _export(classifier: Any, lift: Any, n_classes: int) -> Halfspace:
    weights, bias = classifier.coef_.T, classifier.intercept_
    if len(bias) == 1:
        weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
    if len(bias) < n_classes:
        weights = widened(weights, classifier.classes_, n_classes, 0)
        bias = widened(bias, classifier.classes_, n_classes, UNTRAINED_PENALTY)
    if lift is None:
        return Halfspace(np.ascontiguousarray(weights), bias, np.empty((0, len(weights))), np.array(0.0))
    return Halfspace(lift.normalization_.T @ weights, bias, lift.components_, np.array(lift.gamma))


def fit_each(
    candidates: Sequence[Candidate | Classic], Z: Floats, y: Indices, n_classes: int, seed: int
) -> Iterator[Fitted]:
    """Fit the candidates in order. Neighbours with the same lift share the work of lifting the rows."""
    if np.ptp(y) == 0:
        yield from [_constant(Z, y, n_classes)] * len(candidates)
        return
    for lift, group in groupby(candidates, lambda candidate: candidate.lift):
        inputs, steps, transformer = Z, [], None
        if lift:
            transformer = lift.fitted(Z, seed)
            steps = [("lift", transformer)]
            inputs = np.empty((len(Z), len(transformer.components_)))
            for start in range(0, len(Z), LIFT_BLOCK_ROWS):
                block = slice(start, start + LIFT_BLOCK_ROWS)
                inputs[block] = transformer.transform(Z[block])
        for candidate in group:
            # Classes are fitted side by side only where that repays starting the threads.
            with parallel_config("threading", n_jobs=-1 if inputs.size > 10**6 else 1):
                classifier = candidate.classifier(seed).fit(inputs, y)
            halfspace = _export(classifier, transformer, n_classes)
            yield Fitted([*steps, ("perceptron", classifier)], halfspace, int(classifier.n_iter_))


@dataclass(frozen=True)
class Choice(Generic[C]):
    """A candidate, and how it did on rows that it was not fitted on."""

    candidate: C
    temperature: float
    accuracy: float
    brier: float


def judged(candidate: Any, scores: Floats, y: Indices, n_rows: int) -> Choice[Any]:
    """A candidate's temperature, accuracy and Brier score, from out-of-fold `scores` of `n_rows` different rows."""
    temperature = fit_temperature(scores, y, n_rows)
    accuracy = float(np.mean(top_class(scores) == y))
    return Choice(candidate, temperature, accuracy, brier_score(scores / temperature, y))


def deal_folds(y: Indices, folds: int, rng: np.random.Generator, groups: Indices | None = None) -> Indices:
    """A fold for each row, with classes spread evenly. The only row of a class is always fitted on.

    With `groups`, whole groups are dealt, each as if it were its first row.
    """
    if groups is not None:
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        return deal_folds(y[first], folds, rng)[group_of]
    order = np.lexsort((rng.random(len(y)), y))
    fold = np.empty_like(y)
    fold[order] = np.arange(len(y)) % folds
    return np.where(np.bincount(y)[y] == 1, ALWAYS_FITTED, fold)


def rounds(
    recipe: Recipe, examples: Examples, seed: int, most_rows: int
) -> Iterator[tuple[Indices, Indices]]:
    """The rows to fit on and the real rows to score, for each fold of each repeat."""
    rng, y = np.random.default_rng(seed), examples.y[: examples.n_real]
    for _ in range(recipe.repeats):
        sampled = rng.permutation(len(y)) < most_rows
        sampled[np.unique(y, return_index=True)[1]] = True  # so that no class is left out
        folds = np.full(len(y), NOT_SAMPLED)
        groups = None if examples.groups is None else examples.groups[sampled]
        folds[sampled] = deal_folds(y[sampled], recipe.folds, rng, groups)
        fold_of = np.where(examples.origin < 0, ALWAYS_FITTED, folds[examples.origin])
        for fold in range(recipe.folds):
            fit_on = np.flatnonzero((fold_of != fold) & (fold_of != NOT_SAMPLED))
            score_on = np.flatnonzero((folds == fold) & np.isin(y, examples.y[fit_on]))
            if len(score_on):
                yield fit_on, score_on


def cross_validate(
    recipe: Recipe, examples: Examples, seed: int, progress: Progress, most_rows: int = MAX_SELECTION_ROWS
) -> list[Choice[Candidate | Classic]]:
    """How each candidate does on training rows that it was not fitted on, and its temperature there."""
    Z, y = examples.Z, examples.y
    scores: list[list[Floats]] = [[] for _ in recipe.candidates]
    scored = []
    for number, (fit_on, score_on) in enumerate(rounds(recipe, examples, seed, most_rows)):
        if number % recipe.repeats == 0:
            progress(f"cross-validating, {number // recipe.repeats + 1} of {recipe.folds}")
        scored.append(score_on)
        for found, fitted in zip(
            scores, fit_each(recipe.candidates, Z[fit_on], y[fit_on], examples.n_classes, seed), strict=True
        ):
            found.append(fitted.halfspace.scores(Z[score_on]))
    if not scored:  # every class has one row, or one group
        return []
    truth = y[np.concatenate(scored)]
    return [
        judged(candidate, np.vstack(found), truth, len(truth) // recipe.repeats)
        for candidate, found in zip(recipe.candidates, scores, strict=True)
    ]
