"""From training rows to a scorer. It never sees a held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from paceptron.arrays import Floats, Indices
from paceptron.learning.calibration import fit_envelope
from paceptron.learning.ensemble import LARGE_ROWS, StackedEnsemble, cross_validate_ensemble, fit_ensemble
from paceptron.learning.fitting import (
    MAX_SELECTION_ROWS,
    Choice,
    Examples,
    Fitted,
    Progress,
    cross_validate,
    fit_each,
    rounds,
)
from paceptron.learning.recipe import CLASSIC, Candidate, Classic, Recipe, table_recipe
from paceptron.learning.scaling import fit_scaling, ordering_steps
from paceptron.model.answers import Envelope
from paceptron.model.decision import top_class
from paceptron.model.report import Method, Trial
from paceptron.model.schema import Schema
from paceptron.scorers import Scorer
from paceptron.scorers.graph import Graph
from paceptron.scorers.perceptron import Encoder, Perceptron
from paceptron.scorers.shapley import background_of

LEAST_ENSEMBLE_ROWS = 50  # fewer rows say too little about how to weigh the ensemble's members


@dataclass(frozen=True, eq=False)
class Learned:
    scorer: Scorer
    temperature: float  # from scores of rows that the scorer was not fitted on
    encoder: Encoder
    envelope: Envelope
    method: Method
    estimator: Pipeline | None  # the same scorer, for scikit-learn
    unlearned: Sequence[int] = ()  # the classes that had no training row
    baseline: tuple[Scorer, int] | None = None  # the classic perceptron, and its passes
    caveats: Sequence[str] = ()  # signs that an imported scorer was fitted on the held-out rows


def accuracy(scorer: Scorer, X: Floats, y: Indices) -> float:
    return float(np.mean(top_class(scorer.scores(X)) == y))


def learn(
    schema: Schema,
    X: Floats,
    y: Indices,
    recipe: Recipe | None,
    seed: int,
    progress: Progress,
    *,
    trees: bool = False,
    groups: Indices | None = None,
) -> Learned:
    """Choose between the candidates of `recipe`, or of the one for any table, and fit the best.

    `trees` adds the stacked ensemble to the candidates for any table. The rows of a group stay in one fold.
    """
    scaling, n_classes = fit_scaling(schema, X), len(schema.classes)
    trees = trees and recipe is None and len(y) >= LEAST_ENSEMBLE_ROWS
    recipe = recipe or table_recipe(scaling.encoder(X), n_classes, beside_trees=trees)
    examples = _examples(recipe, scaling.encoder, X, y, seed, n_classes, groups)
    choices: list[Choice[Any]] = [*cross_validate(recipe, examples, seed, progress)]
    if trees:
        choices += _ensemble_choices(recipe, examples, seed, progress)
    untried = Choice(recipe.candidates[0], temperature=1, accuracy=0, brier=0)
    chosen = min(choices, key=lambda choice: choice.brier, default=untried)

    scorer: Scorer
    if isinstance(chosen.candidate, StackedEnsemble):
        progress("fitting the committee")
        ensemble = fit_ensemble(chosen.candidate, examples, scaling.encoder, X.shape[1])
        scorer, steps = Graph(ensemble.graph, background_of(X, seed)), ensemble.steps
        method = Method(
            algorithm="committee",
            recipe=str(chosen.candidate),
            training_iterations=ensemble.passes,
            stopped_by="each member's own limit on its passes; these are the most that any took",
        )
    else:
        # Scores grow with the rows fitted on, so the temperature needs them all.
        if choices and len(y) > MAX_SELECTION_ROWS:
            alone = replace(recipe, candidates=[chosen.candidate])
            (chosen,) = cross_validate(alone, examples, seed, progress, len(y))
        progress(f"fitting the {chosen.candidate}")
        (fitted,) = fit_each([chosen.candidate], examples.Z, examples.y, n_classes, seed)
        scorer, steps = Perceptron(scaling.encoder, fitted.halfspace), fitted.steps
        method = _perceptron_method(chosen.candidate, fitted)

    trials = [Trial(str(choice.candidate), choice.accuracy, choice.brier) for choice in choices]
    method = replace(method, n_train=len(y), train_score=accuracy(scorer, X, y), cross_validation=trials)
    estimator = Pipeline([*ordering_steps(schema), ("scale", scaling.transformer), *steps])
    # The pipeline was fitted on class indices, but should answer with labels.
    estimator[-1].classes_ = np.array(schema.classes)[estimator[-1].classes_]
    return Learned(scorer, chosen.temperature, scaling.encoder, fit_envelope(examples.Z), method, estimator)


def _ensemble_choices(
    recipe: Recipe, examples: Examples, seed: int, progress: Progress
) -> list[Choice[StackedEnsemble]]:
    """The stacked ensemble's cross-validation, or nothing if no fold leaves two classes to fit on.

    Its members gain unequally from more rows, so a large table gives it one fold of all the rows.
    """
    folds = [fold for fold in rounds(recipe, examples, seed, examples.n_real) if np.ptp(examples.y[fold[0]])]
    if examples.n_real > LARGE_ROWS:
        folds = folds[:1]
    return [cross_validate_ensemble(examples, folds, seed, progress)] if folds else []


def learn_baseline(encoder: Encoder, X: Floats, y: Indices, seed: int, n_classes: int) -> tuple[Scorer, int]:
    """scikit-learn's classic perceptron on the same scaling, and its passes."""
    (fitted,) = fit_each(CLASSIC.candidates, encoder(X), y, n_classes, seed)
    return Perceptron(encoder, fitted.halfspace), fitted.passes


def _examples(
    recipe: Recipe, encoder: Encoder, X: Floats, y: Indices, seed: int, n_classes: int, groups: Indices | None
) -> Examples:
    parts = [(X, y, np.arange(len(y)))]
    if recipe.augment:
        parts.append(recipe.augment(X, y, np.random.default_rng(seed)))
    rows, labels, origins = map(np.concatenate, zip(*parts, strict=True))
    return Examples(encoder(rows), labels, origins, len(y), n_classes, groups)


def _perceptron_method(candidate: Candidate | Classic, fitted: Fitted) -> Method:
    stopped_by = "the fixed number of passes of the candidate that cross-validation chose"
    algorithm = "lifted" if fitted.halfspace.lifted else "averaged"
    if isinstance(candidate, Classic):
        algorithm = "classic"
        stopped_by = "scikit-learn's rule, which is not convergence: five passes with no gain, or 1000 in all"
    return Method(
        algorithm=algorithm,
        recipe=str(candidate),
        training_iterations=fitted.passes,
        stopped_by=stopped_by,
    )
