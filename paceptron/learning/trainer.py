"""From a data set to a model: split once, choose and fit on one side, measure on the other."""

import io
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

import paceptron
from paceptron.arrays import Floats, Indices
from paceptron.guarantees.certify import held_out_scores, promise
from paceptron.learning import theory
from paceptron.learning.calibration import fit_envelope
from paceptron.learning.dataset import Dataset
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
from paceptron.learning.scaling import fit_scaling, spelled_out
from paceptron.learning.splitting import split
from paceptron.model import Model
from paceptron.model.decision import Calibration, log_softmax
from paceptron.model.schema import Schema
from paceptron.scorers.halfspace import Encoder


@dataclass(frozen=True)
class Options:
    seed: int = 0
    classic: bool = False
    epsilon: float = 0.05
    delta: float = 0.05


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model  # it has no version until it is published
    estimator: Pipeline

    def pickled(self) -> bytes:
        file = io.BytesIO()
        joblib.dump(self.estimator, file, compress=3)
        return file.getvalue()


def _examples(recipe: Recipe, encoder: Encoder, X: Floats, y: Indices, seed: int) -> Examples:
    parts = [(X, y, np.arange(len(y)))]
    if recipe.augment:
        parts.append(recipe.augment(X, y, np.random.default_rng(seed)))
    rows, labels, origins = map(np.concatenate, zip(*parts, strict=True))
    return Examples(encoder(rows), labels, origins, len(y))


def _accuracy(fitted: Fitted, Z: Floats, y: Indices) -> float:
    return float(np.mean(fitted.halfspace.scores(Z).argmax(axis=1) == y))


def _passes(fitted: Fitted) -> int:
    return int(fitted.steps[-1][1].n_iter_)


def _method(chosen: Choice, choices: list[Choice], fitted: Fitted) -> dict[str, Any]:
    stopped_by = "the fixed number of passes of the candidate that cross-validation chose"
    algorithm = "lifted" if fitted.halfspace.lifted else "averaged"
    if isinstance(chosen.candidate, Classic):
        algorithm = "classic"
        stopped_by = "scikit-learn's rule, which is not convergence: five passes with no gain, or 1000 in all"
    return {
        "algorithm": algorithm,
        "recipe": str(chosen.candidate),
        "training_iterations": _passes(fitted),
        "stopped_by": stopped_by,
        "cross_validation": [
            {"recipe": str(choice.candidate), "accuracy": choice.accuracy, "brier_score": choice.brier}
            for choice in choices
        ],
    }


def _example(schema: Schema, X: Floats, y: Indices) -> dict[str, Any]:
    """A typical row of the largest class, put together column by column so that it is nobody's record."""
    rows = X[y == np.bincount(y).argmax()]
    typical = np.zeros((1, X.shape[1]))
    for column in range(X.shape[1]):
        values = np.sort(rows[~np.isnan(rows[:, column]), column])
        if column in schema.category_columns:
            typical[0, column] = np.bincount(values.astype(int), minlength=1).argmax()
        elif len(values):
            typical[0, column] = values[len(values) // 2]
    row = spelled_out(schema, typical)[0].tolist()
    return {
        "features": list(map(int, row))
        if schema.takes_pictures
        else dict(zip(schema.names, row, strict=True))
    }


def train(
    name: str, data: Dataset, recipe: Recipe | None, options: Options, progress: Progress = lambda _: None
) -> Trained:
    """Train by `recipe`, or by the one for any table. The model that is measured is the one returned."""
    schema, seed = data.schema, options.seed
    sides = split(data.X, data.y, seed)
    X, y, y_test = data.X[sides.train], data.y[sides.train], data.y[sides.test]
    scaling = fit_scaling(schema, X)
    Z, Z_test = scaling.encoder(X), scaling.encoder(data.X[sides.test])
    recipe = CLASSIC if options.classic else recipe or table_recipe(Z, len(schema.classes))

    progress(f"preparing {len(y)} rows, with {len(y_test)} held out")
    examples = _examples(recipe, scaling.encoder, X, y, seed)
    choices = cross_validate(recipe, examples, seed, progress)
    chosen = min(choices, key=lambda choice: choice.brier)
    if len(y) > MAX_SELECTION_ROWS:  # scores grow with the rows fitted on, so the temperature needs them all
        (chosen,) = cross_validate(
            replace(recipe, candidates=[chosen.candidate]), examples, seed, progress, len(y)
        )
    progress(f"fitting the {chosen.candidate}")
    (fitted,) = fit_each([chosen.candidate], examples.Z, examples.y, seed)
    (baseline,) = fit_each(CLASSIC.candidates, Z, y, seed)

    progress("measuring")
    log_p = log_softmax(fitted.halfspace.scores(Z_test) / chosen.temperature)
    thresholds, guarantee = promise(log_p, y_test, schema.classes, options.epsilon, options.delta)
    report = {
        "description": data.description,
        "notice": data.notice,
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        **held_out_scores(log_p, y_test, schema.classes),
        "train_score": _accuracy(fitted, Z, y),
        "n_train": len(y),
        **_method(chosen, choices, fitted),
        "baseline": {
            "test_score": _accuracy(baseline, Z_test, y_test),
            "training_iterations": _passes(baseline),
        },
        "guarantee": guarantee,
        "notes": [*data.notes, *sides.notes],
        "example": _example(schema, X, y),
        "seed": seed,
        "libraries": {"paceptron": paceptron.__version__}
        | {n: version(n) for n in ("scikit-learn", "numpy")},
    }
    calibration = Calibration(np.array(chosen.temperature), thresholds)
    model = Model(
        name, "", schema, scaling.encoder, fitted.halfspace, calibration, fit_envelope(examples.Z), report
    )
    fitted.steps[-1][1].classes_ = np.array(schema.classes)  # so that the pipeline answers with labels
    return Trained(model, Pipeline([("scale", scaling.transformer), *fitted.steps]))


def with_theory(trained: Trained, data: Dataset, options: Options) -> Trained:
    """Add the theory of the training rows to a model's report."""
    model, rows = trained.model, split(data.X, data.y, options.seed).train
    figures = theory.analyse(
        model.encoder(data.X[rows]), data.y[rows], data.schema.classes, options.epsilon, options.delta
    )
    if model.halfspace.lifted:
        figures["lifted_vc_dimension"] = len(model.halfspace.centres) + 1
    return replace(trained, model=replace(model, report=model.report | {"theory": figures}))
