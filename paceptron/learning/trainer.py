"""From a data set to a model: split once, learn on one side, certify on the other."""

import io
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import joblib
import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import listed
from paceptron.guarantees.certify import HeldOut, certify, check_enough_rows
from paceptron.guarantees.independence import assumptions_of, dates_mixed, repeated_ids
from paceptron.guarantees.trade_offs import may_be_picked
from paceptron.learning import theory
from paceptron.learning.fitting import Progress
from paceptron.learning.learner import Learned, accuracy, learn, learn_baseline
from paceptron.learning.missing import missing_value_advice
from paceptron.learning.options import Options
from paceptron.learning.recipe import CLASSIC, Recipe
from paceptron.learning.scaling import spelled_out
from paceptron.learning.splitting import Split, split
from paceptron.model import Model
from paceptron.model.fitted import FittedRows
from paceptron.model.report import Baseline, Report, now
from paceptron.model.rows import Dataset
from paceptron.model.schema import Schema
from paceptron.monitoring.reference import reference_for
from paceptron.scorers import scores_in_blocks
from paceptron.scorers.perceptron import Perceptron
from paceptron.scorers.python import with_texts
from paceptron.version import __version__

__all__ = ["Options", "Trained", "certified", "fit", "train", "with_theory"]


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model  # it has no version until it is published
    estimator: Any  # the same scorer, for scikit-learn
    sides: Split

    def pickled(self) -> bytes:
        return pickled(self.estimator)


def pickled(estimator: Any) -> bytes:
    file = io.BytesIO()
    joblib.dump(estimator, file, compress=3)
    return file.getvalue()


def train(
    name: str, data: Dataset, recipe: Recipe | None, options: Options, progress: Progress = lambda _: None
) -> Trained:
    """Train by `recipe`, or by the one for any table. The model that is measured is the one returned."""
    sides = split(data, options)
    learned = fit(data, sides, recipe, options, progress)
    return Trained(certified(name, learned, data, sides, options), learned.estimator, sides)


def fit(data: Dataset, sides: Split, recipe: Recipe | None, options: Options, progress: Progress) -> Learned:
    """A scorer from the training rows alone, with the classic perceptron to compare it with."""
    schema, X, y = data.schema, data.X[sides.train], data.y[sides.train]
    if options.recall:  # Too few rows for it should fail now, and not after the fitting.
        check_enough_rows(options.recall, data.y[sides.counted], schema.classes, options.delta)
    progress(f"preparing {len(y)} rows, with {len(sides.test)} held out")
    groups = None if data.groups is None else data.groups[sides.train]
    recipe = CLASSIC if options.classic else recipe
    learned = learn(schema, X, y, recipe, options.seed, progress, trees=options.trees, groups=groups)
    progress("measuring")
    return replace(
        learned,
        unlearned=sorted(set(range(len(schema.classes))) - set(y.tolist())),
        baseline=learn_baseline(learned.encoder, X, y, options.seed, len(schema.classes)),
    )


def certified(name: str, learned: Learned, data: Dataset, sides: Split, options: Options) -> Model:
    """A scorer with the promises that the held-out rows support. Training and importing both end here."""
    schema, unlearned = data.schema, learned.unlearned
    doubts = [*learned.caveats, *repeated_ids(data)]
    if data.times is None and not options.last_file_held_out and learned.method.n_train is not None:
        doubts += dates_mixed(data)
    texts = data.texts
    scores = scores_in_blocks(
        with_texts(learned.scorer, texts), data.X[sides.test], len(learned.encoder.column)
    )
    held_out = HeldOut(
        scores,
        data.y[sides.test],
        schema.classes,
        sides.samples,
        unlearned,
        assumptions_of(data, is_imported=learned.method.n_train is None),
        doubts,
        may_be_picked(options.promises, data.X[sides.test], options.earlier),
    )
    certificate = certify(held_out, learned.temperature, options.promises)
    warnings = [*certificate.warnings, *sides.cases.notes, *missing_value_advice(data)]
    if unlearned:
        names = listed([schema.classes[index] for index in unlearned])
        warnings.append(
            f"Training had no row of {names}. They are never predicted, and their rows count as errors."
        )
    baseline = None
    if learned.baseline:
        classic, passes = learned.baseline
        baseline = Baseline(accuracy(classic, data.X[sides.counted], data.y[sides.counted]), passes)
    report = Report(
        **vars(certificate.measurements),
        **vars(learned.method),
        description=data.description,
        notice=data.notice,
        target=data.target,
        group=data.group_column,
        time=data.time_column,
        trained_at=now(),
        baseline=baseline,
        notes=list(dict.fromkeys([*learned.method.suspicions, *data.notes, *sides.notes, *warnings])),
        warnings=[*learned.method.suspicions, *warnings, *data.warnings],
        example=_example(schema, data.X[sides.train], data.y[sides.train]),
        seed=int(options.seed),
        libraries={"paceptron": __version__} | {n: version(n) for n in ("scikit-learn", "numpy")},
    )
    model = Model(
        name, "", schema, learned.encoder, learned.scorer, certificate.rule, learned.envelope, report
    )
    X, y = data.X[sides.train], data.y[sides.train]
    ids = data.ids and [data.ids[row] for row in sides.train.tolist()]
    readings = [sample for sample in sides.cases.samples(np.ones(len(data.y), bool)) if sample.independent]
    samples = [data.X[sides.test[sample.rows]] for sample in sides.samples]
    return replace(
        model,
        fitted=FittedRows.of(schema, X, y, ids, data.X[readings[-1].rows], doubtful=len(readings) > 1),
        reference=reference_for(model.with_texts(texts), X, samples, options.delta),
    )


def with_theory(trained: Trained, data: Dataset, options: Options) -> Trained:
    """Add the theory of the training rows to a model's report."""
    model, rows = trained.model, trained.sides.train
    figures = theory.analyse(
        model.encoder(data.X[rows]), data.y[rows], data.schema.classes, options.epsilon, options.delta
    )
    if isinstance(model.scorer, Perceptron) and model.scorer.halfspace.lifted:
        figures["lifted_vc_dimension"] = len(model.scorer.halfspace.centres) + 1
    return replace(trained, model=replace(model, report=replace(model.report, theory=figures)))


def _example(schema: Schema, X: Floats, y: Indices) -> dict[str, Any]:
    """A typical row of the largest class, put together column by column so that it is nobody's record."""
    rows = X[y == np.bincount(y).argmax()]
    typical = np.zeros((1, X.shape[1]))
    for column, feature in enumerate(schema.features):
        values = np.sort(rows[~np.isnan(rows[:, column]), column])
        if feature.categories:
            typical[0, column] = np.bincount(values[values >= 0].astype(int), minlength=1).argmax()
        elif len(values):
            typical[0, column] = values[len(values) // 2]
    row = spelled_out(schema, typical)[0].tolist()
    if schema.takes_pictures:
        return {"features": list(map(int, row))}
    return {"features": dict(zip(schema.names, row, strict=True))}
