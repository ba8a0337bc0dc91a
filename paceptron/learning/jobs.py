"""Training and importing as whole jobs, each from a table to a stored version."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paceptron.errors import SettingError, quoted
from paceptron.guarantees.promises import RecallOption, parse_recall
from paceptron.guarantees.release import Release, open_for_release, release
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.sources import Data
from paceptron.learning import trainer
from paceptron.learning.calibration import fit_envelope, fit_temperature
from paceptron.learning.fitting import Progress
from paceptron.learning.learner import Learned
from paceptron.learning.missing import expecting_missing
from paceptron.learning.options import Options
from paceptron.learning.recipe import Recipe
from paceptron.learning.scaling import fit_scaling
from paceptron.learning.splitting import split
from paceptron.learning.table import load_table
from paceptron.model import Model
from paceptron.model.report import Method
from paceptron.scorers import Scorer, scores_in_blocks
from paceptron.store import Folder, check_name
from paceptron.tables.options import ReadOptions

Column = str | int  # a name, or a position from 1
Columns = Column | Sequence[Column]

ALGORITHMS = ("auto", "perceptron", "classic")
# Of an imported model's rows, so many calibrate it, and the others bound it.
CALIBRATION_SHARE, MOST_CALIBRATION_ROWS = 0.3, 2000


def train(
    name: str,
    data: "Data | Sequence[Data]",
    target: Column,
    *,
    test: "Data | None" = None,
    group: Column | None = None,
    time: Column | None = None,
    ignore: Columns = (),
    categorical: Columns = (),
    numeric: Columns = (),
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Model:
    """Train on one or more files or DataFrames, store the result, and make it live.

    The other keywords are `models`, `stage`, `algorithm`, `held_out`, `expect_missing`, `recall`, `epsilon`,
    `delta` and `seed`. Each does what the flag of that name does for `paceptron train`.
    """
    check_name(name)
    tables: list[Any] = [*data] if isinstance(data, list | tuple) else [data]
    dataset = load_table(
        tables if test is None else [*tables, test],
        str(target),
        as_list(ignore),
        as_list(categorical),
        numeric=as_list(numeric),
        missing=None if missing is None else as_list(missing),
        group=None if group is None else str(group),
        time=None if time is None else str(time),
        reading=ReadOptions(encoding, sheet, decimal),
    )
    return train_on(name, dataset, None, last_file_held_out=test is not None, **options).model


def train_on(
    name: str,
    data: Dataset,
    recipe: Recipe | None,
    *,
    models: Folder | None = None,
    stage: bool = False,
    algorithm: str = "auto",
    held_out: float | None = None,
    last_file_held_out: bool = False,
    expect_missing: Columns = (),
    recall: RecallOption = None,
    epsilon: float = 0.05,
    delta: float = 0.05,
    seed: int = 0,
    progress: Progress = lambda _: None,
) -> Release:
    """Only the shipped models come with a `recipe`. They keep their split, and stay perceptrons."""
    if algorithm not in ALGORITHMS:
        raise SettingError(
            f"Expected one of {', '.join(ALGORITHMS)}, got {quoted(algorithm)}.",
            advice="Correct {algorithm}.",
        )
    data = expecting_missing(data, as_list(expect_missing))
    options = Options(
        seed=seed,
        classic=algorithm == "classic",
        epsilon=epsilon,
        delta=delta,
        trees=algorithm == "auto" and recipe is None,
        recall=parse_recall(recall, data.schema),
        held_out=held_out,
        last_file_held_out=last_file_held_out,
        stratified=recipe is not None,
    )
    store = open_for_release(name, models)
    trained = trainer.with_theory(trainer.train(name, data, recipe, options, progress), data, options)
    counted = trained.sides.counted
    return release(store, trained.model, trained.pickled(), data.X[counted], data.y[counted], stage)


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
    expect_missing: Columns = (),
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
    model = trainer.certified(name, learned, data, sides, options, unlearned=[])
    return release(store, model, estimator, data.X[sides.counted], data.y[sides.counted], stage)


def as_list(columns: Columns) -> list[str]:
    return [str(columns)] if isinstance(columns, str | int) else list(map(str, columns))
