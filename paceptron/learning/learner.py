"""From training rows to a scorer. It never sees a held-out row."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.pipeline import Pipeline

from paceptron.arrays import Floats, Indices
from paceptron.learning.calibration import fit_envelope
from paceptron.learning.fitting import (
    MAX_SELECTION_ROWS,
    Choice,
    Examples,
    Fitted,
    Progress,
    cross_validate,
    fit_each,
)
from paceptron.learning.recipe import CLASSIC, Classic, Recipe, table_recipe
from paceptron.learning.scaling import fit_scaling
from paceptron.model.decision import top_class
from paceptron.model.report import Method, Trial
from paceptron.model.schema import Schema
from paceptron.model.warnings import Envelope
from paceptron.scorers import Scorer
from paceptron.scorers.encoder import Encoder
from paceptron.scorers.perceptron import Perceptron


@dataclass(frozen=True, eq=False)
class Learned:
    scorer: Scorer
    temperature: float  # from scores of rows that the scorer was not fitted on
    encoder: Encoder
    envelope: Envelope
    method: Method
    estimator: Pipeline  # the same scorer, for scikit-learn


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
    """Choose between the candidates of `recipe`, or of the one for any table, and fit the best."""
    scaling = fit_scaling(schema, X)
    recipe = recipe or table_recipe(scaling.encoder(X), len(schema.classes))
    examples = _examples(recipe, scaling.encoder, X, y, seed, len(schema.classes), groups)
    choices = cross_validate(recipe, examples, seed, progress)
    chosen = min(choices, key=lambda choice: choice.brier, default=Choice(recipe.candidates[0], 1, 0, 0))
    if (
        choices and len(y) > MAX_SELECTION_ROWS
    ):  # scores grow with the rows fitted on, so the temperature needs them all
        (chosen,) = cross_validate(
            replace(recipe, candidates=[chosen.candidate]), examples, seed, progress, len(y)
        )
    progress(f"fitting the {chosen.candidate}")
    (fitted,) = fit_each([chosen.candidate], examples.Z, examples.y, examples.n_classes, seed)

    scorer = Perceptron(scaling.encoder, fitted.halfspace)
    method = replace(_method(chosen, choices, fitted), n_train=len(y), train_score=accuracy(scorer, X, y))
    last = fitted.steps[-1][1]
    last.classes_ = np.array(schema.classes)[last.classes_]  # so that the pipeline answers with labels
    estimator = Pipeline([("scale", scaling.transformer), *fitted.steps])
    return Learned(scorer, chosen.temperature, scaling.encoder, fit_envelope(examples.Z), method, estimator)


def learn_baseline(
    encoder: Encoder, X: Floats, y: Indices, seed: int, n_classes: int | None = None
) -> tuple[Scorer, int]:
    """scikit-learn's classic perceptron on the same scaling, and its passes."""
    (fitted,) = fit_each(CLASSIC.candidates, encoder(X), y, n_classes or int(y.max()) + 1, seed)
    return Perceptron(encoder, fitted.halfspace), fitted.passes


def _examples(
    recipe: Recipe, encoder: Encoder, X: Floats, y: Indices, seed: int, n_classes: int, groups: Indices | None
) -> Examples:
    parts = [(X, y, np.arange(len(y)))]
    if recipe.augment:
        parts.append(recipe.augment(X, y, np.random.default_rng(seed)))
    rows, labels, origins = map(np.concatenate, zip(*parts, strict=True))
    return Examples(encoder(rows), labels, origins, len(y), n_classes, groups)


def _method(chosen: Choice, choices: list[Choice], fitted: Fitted) -> Method:
    stopped_by = "the fixed number of passes of the candidate that cross-validation chose"
    algorithm = "lifted" if fitted.halfspace.lifted else "averaged"
    if isinstance(chosen.candidate, Classic):
        algorithm = "classic"
        stopped_by = "scikit-learn's rule, which is not convergence: five passes with no gain, or 1000 in all"
    return Method(
        algorithm=algorithm,
        recipe=str(chosen.candidate),
        training_iterations=fitted.passes,
        stopped_by=stopped_by,
        cross_validation=[Trial(str(choice.candidate), choice.accuracy, choice.brier) for choice in choices],
    )
