"""Importing as a whole job: from a fitted classifier and rows that it never saw, to a stored version."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from sklearn.pipeline import Pipeline

from paceptron.arrays import Floats
from paceptron.errors import PaceptronError, Unreadable, Unsupported
from paceptron.guarantees.promises import RecallOption, parse_recall
from paceptron.jobs.release import Release, open_for_release, release
from paceptron.jobs.train import ColumnNames, as_list
from paceptron.learning import trainer
from paceptron.learning.calibration import fit_envelope, fit_temperature
from paceptron.learning.importing.draft import Draft
from paceptron.learning.importing.held_out import Heading, HeldOutTable, ordinary_row, tightened
from paceptron.learning.importing.onnx_files import columns_of_inputs, draft_of_onnx, read_onnx
from paceptron.learning.importing.originals import (
    Original,
    check_classifier,
    refuse_training_rows,
    suspicions,
    unpickled,
)
from paceptron.learning.importing.pipelines import draft_of_estimator
from paceptron.learning.importing.scores import scoring_graph
from paceptron.learning.learner import Learned
from paceptron.learning.missing import expecting_missing
from paceptron.learning.options import Options
from paceptron.learning.scaling import fit_scaling
from paceptron.learning.splitting import split
from paceptron.model import Model
from paceptron.model.report import Method
from paceptron.model.rows import Dataset
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data
from paceptron.readers.labelled import LabelOption
from paceptron.scorers import Scorer, scores_in_blocks
from paceptron.scorers.graph import Graph
from paceptron.scorers.shapley import background_of
from paceptron.store import Folder, check_name

ALGORITHM = "imported"
# This share of an imported model's held-out rows, up to this many, calibrates it. The others give its bounds.
CALIBRATION_SHARE, MOST_CALIBRATION_ROWS = 0.3, 2000


def import_model(name: str, estimator: Any, data: Data, target: str | int, **options: Any) -> Model:
    """Certify a fitted classifier on rows that it never saw, store it, and make it live.

    `estimator` is a scikit-learn classifier or pipeline, an ONNX model, or the path of a .joblib, .pkl or
    .onnx file. Loading a pickle runs whatever code it holds, so give only a file that you trust.
    The keywords are the flags of `paceptron import`, such as `models`, `stage` and `recall`.
    """
    return imported(name, estimator, data, target, **options).model


def imported(
    name: str,
    estimator: Any,
    data: Data,
    target: str | int,
    *,
    group: str | int | None = None,
    ignore: str | Sequence[str] = (),
    label: LabelOption = (),
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Release:
    check_name(name)
    estimator, caveat = _loaded(estimator)
    rows = HeldOutTable(
        data,
        str(target),
        None if group is None else str(group),
        as_list(ignore),
        label,
        ReadOptions(encoding, sheet, decimal),
    )
    if isinstance(estimator, onnx.ModelProto):
        return adopt(name, *_from_onnx(estimator, rows), **options)
    try:
        scorer, method, dataset = _from_estimator(estimator, rows)
    except PaceptronError as error:
        error.args = (f"{error.args[0]} {caveat}".strip(),)
        raise
    if caveat:
        dataset = _warned(dataset, [caveat])
    return adopt(name, scorer, method, dataset, estimator=trainer.pickled(estimator), **options)


def _loaded(estimator: Any) -> tuple[Any, str]:
    """The estimator or ONNX model, loaded if a path was given, and any caveat about its pickle."""
    if isinstance(estimator, onnx.ModelProto):
        return read_onnx(estimator.SerializeToString()), ""
    if not isinstance(estimator, str | os.PathLike):
        return estimator, ""
    path = Path(estimator)
    if path.suffix.lower() in (".joblib", ".pkl", ".pickle"):
        return unpickled(path)
    if path.suffix.lower() != ".onnx":  # so that no file is unpickled by mistake
        raise Unsupported(f"Expected a model in a .joblib, .pkl or .onnx file, got {path}.")
    try:
        return read_onnx(path.read_bytes()), ""
    except OSError as error:
        raise Unreadable(f"Cannot read {path}: {error.strerror}.") from None


def _from_estimator(estimator: Any, rows: HeldOutTable) -> tuple[Graph, Method, Dataset]:
    check_classifier(estimator)
    draft = draft_of_estimator(estimator)
    heading = rows.heading(getattr(estimator, "feature_names_in_", None), estimator.n_features_in_)
    original = Original(estimator, draft)
    scorer, data = _scorer(draft, rows, heading, original)
    refuse_training_rows(estimator, data.X)
    conversion = original.compared_with(data.X, scorer.scores(data.X))
    model = getattr(estimator, "best_estimator_", estimator)
    kind = type(model[-1] if isinstance(model, Pipeline) else model).__name__
    return scorer, Method(algorithm=ALGORITHM, recipe=f"imported {kind}", conversion=conversion), data


def _from_onnx(model: onnx.ModelProto, rows: HeldOutTable) -> tuple[Graph, Method, Dataset]:
    heading = rows.heading(*columns_of_inputs(model))
    scorer, data = _scorer(draft_of_onnx(model, heading.cells), rows, heading, None)
    return scorer, Method(algorithm=ALGORITHM, recipe="imported ONNX graph"), data


def _scorer(
    draft: Draft, rows: HeldOutTable, heading: Heading, original: Original | None
) -> tuple[Graph, Dataset]:
    """The finished graph, and the rows under a schema that takes only what the graph can answer."""
    data = rows.read(heading.schema(draft))
    graph = scoring_graph(draft, data.X)
    trial = Graph(graph, ordinary_row(data)[None])

    def ask(X: Floats) -> None:
        trial.scores(X)
        if original:
            original.ask("predict", X)

    data = tightened(data, ask)
    if any(data.schema.faults(data.X)):
        rows.read(data.schema)  # Reading again raises the error, with the rows numbered as in the file.
    data = _warned(data, suspicions(trial.scores(data.X), data.y))
    return Graph(graph, background_of(data.X, seed=0)), replace(data, notes=(*heading.notes(), *data.notes))


def _warned(data: Dataset, warnings: list[str]) -> Dataset:
    return replace(data, notes=(*data.notes, *warnings), warnings=(*data.warnings, *warnings))


def adopt(
    name: str,
    scorer: Scorer,
    method: Method,
    data: Dataset,
    *,
    models: Folder | None = None,
    stage: bool = False,
    recall: RecallOption = None,
    epsilon: float = 0.05,
    delta: float = 0.05,
    seed: int = 0,
    estimator: bytes | None = None,
    expect_missing: ColumnNames = (),
) -> Release:
    """Certify and store a scorer that was fitted elsewhere. `data` are rows that it never saw."""
    data = expecting_missing(data, as_list(expect_missing), is_fitted=True)
    options = Options(seed=seed, epsilon=epsilon, delta=delta, recall=parse_recall(recall, data.schema))
    options = replace(options, held_out=1 - min(CALIBRATION_SHARE, MOST_CALIBRATION_ROWS / len(data.y)))
    store, sides = open_for_release(name, models), split(data, options)
    X, y = data.X[sides.train], data.y[sides.train]
    encoder = fit_scaling(data.schema, X, every_category=True).encoder
    temperature = fit_temperature(scores_in_blocks(scorer, X, len(encoder.column)), y, len(y))
    learned = Learned(scorer, temperature, encoder, fit_envelope(encoder(X)), method, None)
    model = trainer.certified(name, learned, data, sides, options)
    return release(store, model, estimator, data, sides.counted, stage)
