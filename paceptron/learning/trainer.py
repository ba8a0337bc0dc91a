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
from paceptron.errors import SettingError, quoted
from paceptron.guarantees.bounds import check_probability
from paceptron.guarantees.certify import certify
from paceptron.inputs.dataset import Dataset
from paceptron.learning import theory
from paceptron.learning.fitting import Progress
from paceptron.learning.learner import accuracy, learn, learn_baseline
from paceptron.learning.recipe import CLASSIC, Recipe
from paceptron.learning.scaling import spelled_out
from paceptron.learning.splitting import split
from paceptron.model import Model
from paceptron.model.report import Baseline, Report
from paceptron.model.schema import Schema
from paceptron.scorers.perceptron import Perceptron


@dataclass(frozen=True)
class Options:
    seed: int = 0
    classic: bool = False
    epsilon: float = 0.05
    delta: float = 0.05

    @classmethod
    def checked(cls, seed: int, algorithm: str, epsilon: float, delta: float) -> "Options":
        check_probability("epsilon", epsilon)
        check_probability("delta", delta)
        if algorithm not in ("auto", "classic"):
            raise SettingError(
                f"Expected auto or classic, got {quoted(algorithm)}.", advice="Correct {algorithm}."
            )
        return cls(seed, algorithm == "classic", epsilon, delta)


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model  # it has no version until it is published
    estimator: Pipeline

    def pickled(self) -> bytes:
        file = io.BytesIO()
        joblib.dump(self.estimator, file, compress=3)
        return file.getvalue()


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
    X, y, X_test, y_test = data.X[sides.train], data.y[sides.train], data.X[sides.test], data.y[sides.test]
    progress(f"preparing {len(y)} rows, with {len(y_test)} held out")
    learned = learn(schema, X, y, CLASSIC if options.classic else recipe, seed, progress)
    baseline, baseline_passes = learn_baseline(learned.encoder, X, y, seed, len(schema.classes))

    progress("measuring")
    scores = learned.scorer.scores(X_test)
    certificate = certify(scores, y_test, schema.classes, learned.temperature, options.epsilon, options.delta)
    report = Report(
        **vars(certificate.measurements),
        **vars(learned.method),
        description=data.description,
        notice=data.notice,
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        baseline=Baseline(accuracy(baseline, X_test, y_test), baseline_passes),
        notes=[*data.notes, *sides.notes],
        example=_example(schema, X, y),
        seed=seed,
        libraries={"paceptron": paceptron.__version__} | {n: version(n) for n in ("scikit-learn", "numpy")},
    )
    model = Model(
        name, "", schema, learned.encoder, learned.scorer, certificate.rule, learned.envelope, report
    )
    return Trained(model, learned.estimator)


def with_theory(trained: Trained, data: Dataset, options: Options) -> Trained:
    """Add the theory of the training rows to a model's report."""
    model, rows = trained.model, split(data.X, data.y, options.seed).train
    figures = theory.analyse(
        model.encoder(data.X[rows]), data.y[rows], data.schema.classes, options.epsilon, options.delta
    )
    if isinstance(model.scorer, Perceptron) and model.scorer.halfspace.lifted:
        figures["lifted_vc_dimension"] = len(model.scorer.halfspace.centres) + 1
    return replace(trained, model=replace(model, report=replace(model.report, theory=figures)))
