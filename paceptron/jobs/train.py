"""Training as a whole job: from a user's tables to a stored version."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paceptron.errors import SettingError, quoted
from paceptron.guarantees.promises import Promises
from paceptron.jobs.release import Release, open_for_release, release, versions_in_use
from paceptron.learning import trainer
from paceptron.learning.fitting import Progress
from paceptron.learning.missing import expecting_missing
from paceptron.learning.options import Options
from paceptron.learning.recipe import Recipe
from paceptron.learning.table import load_table
from paceptron.model import Model
from paceptron.model.rows import Dataset
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data
from paceptron.store import Folder, check_name

ColumnName = str | int  # a name, or a position from 1
ColumnNames = ColumnName | Sequence[ColumnName]

ALGORITHMS = ("auto", "perceptron", "classic")


def train(
    name: str,
    data: "Data | Sequence[Data]",
    target: ColumnName,
    *,
    test: "Data | None" = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: ColumnNames = (),
    categorical: ColumnNames = (),
    numeric: ColumnNames = (),
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Model:
    """Train on one or more files or DataFrames, store the result, and make it live.

    The other keywords are `models`, `stage`, `algorithm`, `held_out`, `expect_missing`, `threshold`, `recall`,
    `max_error`, `epsilon`, `delta` and `seed`. Each does what the flag of that name does for `paceptron train`.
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
    expect_missing: ColumnNames = (),
    progress: Progress = lambda _: None,
    **choices: Any,
) -> Release:
    """Train on rows that have been read, and store the result. `choices` are the keywords of `options_for`."""
    data = expecting_missing(data, as_list(expect_missing))
    options, store = options_for(data, recipe, **choices), open_for_release(name, models)
    options = replace(options, earlier=versions_in_use(store, name))
    trained = trainer.with_theory(trainer.train(name, data, recipe, options, progress), data, options)
    return release(store, trained.model, trained.pickled(), data, trained.sides.counted, stage)


def options_for(
    data: Dataset,
    recipe: Recipe | None,
    *,
    algorithm: str = "auto",
    held_out: float | None = None,
    last_file_held_out: bool = False,
    seed: int = 0,
    **promises: Any,
) -> Options:
    """The training options for the user's choices. `promises` are the keywords of `Promises.asked`.

    Only the shipped models come with a `recipe`. They keep their stratified split, and stay perceptrons.
    """
    if algorithm not in ALGORITHMS:
        raise SettingError(
            f"Expected one of {', '.join(ALGORITHMS)}, got {quoted(algorithm)}.",
            advice="Correct {algorithm}.",
        )
    return Options(
        seed=seed,
        classic=algorithm == "classic",
        trees=algorithm == "auto" and recipe is None,
        held_out=held_out,
        last_file_held_out=last_file_held_out,
        stratified=recipe is not None,
        **vars(Promises.asked(data.schema, **promises)),
    )


def as_list(columns: ColumnNames) -> list[str]:
    return [str(columns)] if isinstance(columns, str | int) else list(map(str, columns))
