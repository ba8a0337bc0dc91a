"""Importing as a whole job: from a fitted classifier and rows that it never saw, to a stored version."""

from collections.abc import Sequence
from typing import Any

import onnx

from paceptron.errors import PaceptronError, SettingError, quoted
from paceptron.guarantees.promises import Promises
from paceptron.jobs.release import Release, open_for_release, release, versions_in_use
from paceptron.jobs.train import ColumnNames, as_list
from paceptron.learning import trainer
from paceptron.learning.calibration import fit_envelope, fit_temperature
from paceptron.learning.importing import own_code, saved
from paceptron.learning.importing.adopting import ALGORITHM as ALGORITHM
from paceptron.learning.importing.adopting import as_graph, as_python
from paceptron.learning.importing.held_out import HeldOutTable
from paceptron.learning.importing.scores import OWN_PROBABILITY_FLOOR, PROBABILITY_FLOOR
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
from paceptron.scorers.python import with_texts
from paceptron.store import Folder, check_name

RUNTIMES = ("graph", "python")
# This share of an imported model's held-out rows, up to this many, sets its envelope, its bins for
# drift and any temperature. The others give its bounds.
CALIBRATION_SHARE, MOST_CALIBRATION_ROWS = 0.3, 2000


def import_model(name: str, estimator: Any, data: Data, target: str | int, **options: Any) -> Model:
    """Certify a fitted classifier on rows that it never saw, store it, and make it live.

    `estimator` is a classifier, a pipeline, a booster, an ONNX model or a function, or a file that holds one, or
    a list of a pipeline's parts. Loading a pickle runs whatever code it holds, so give only a file that you trust.
    The keywords are the flags of `paceptron import`, such as `runtime`, `models`, `stage` and `threshold`.
    """
    return imported(name, estimator, data, target, **options).model


def imported(
    name: str,
    estimator: Any,
    data: Data,
    target: str | int,
    *,
    runtime: str = "graph",
    calibrate: bool = False,
    text: ColumnNames = (),
    group: str | int | None = None,
    ignore: str | Sequence[str] = (),
    label: LabelOption = (),
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Release:
    check_name(name)
    if runtime not in RUNTIMES:
        raise SettingError(f"Expected graph or python, got {quoted(runtime)}.", advice="Correct {runtime}.")
    if text and runtime != "python":
        raise SettingError("A graph takes no free text.", advice="Give {text} only with {runtime} python.")
    rows = HeldOutTable(
        data,
        str(target),
        None if group is None else str(group),
        as_list(ignore),
        label,
        ReadOptions(encoding, sheet, decimal),
    )
    floor = PROBABILITY_FLOOR if calibrate else OWN_PROBABILITY_FLOOR
    with own_code.on_path(*saved.folders_of(estimator)):
        given, pickled = saved.load(estimator), None
        try:
            if runtime == "python":
                adopted = as_python(given, rows, floor, as_list(text))
            else:
                adopted = as_graph(given, rows, floor)
                pickled = None if isinstance(given.model, onnx.ModelProto) else trainer.pickled(given.model)
        except PaceptronError as error:
            error.args = (f"{error.args[0]} {given.caveat}".strip(),)
            raise
    return adopt(
        name,
        adopted.scorer,
        adopted.method,
        adopted.data.warned([given.caveat] if given.caveat else []),
        estimator=pickled,
        calibrate=calibrate or not adopted.has_probabilities,
        caveats=adopted.caveats,
        **options,
    )


def adopt(
    name: str,
    scorer: Scorer,
    method: Method,
    data: Dataset,
    *,
    models: Folder | None = None,
    stage: bool = False,
    seed: int = 0,
    estimator: bytes | None = None,
    expect_missing: ColumnNames = (),
    calibrate: bool = True,
    caveats: Sequence[str] = (),
    **promises: Any,
) -> Release:
    """Certify and store a scorer that was fitted elsewhere. `data` are rows that it never saw.

    `promises` are the keywords of `Promises.asked`.
    """
    data = expecting_missing(data, as_list(expect_missing), is_fitted=True)
    asked, store = Promises.asked(data.schema, **promises), open_for_release(name, models)
    held_out = 1 - min(CALIBRATION_SHARE, MOST_CALIBRATION_ROWS / len(data.y))
    options = Options(seed=seed, held_out=held_out, earlier=versions_in_use(store, name), **vars(asked))
    sides = split(data, options)
    X, y = data.X[sides.train], data.y[sides.train]
    encoder = fit_scaling(data.schema, X, every_category=True).encoder
    temperature = 1.0
    if calibrate:
        scores = scores_in_blocks(with_texts(scorer, data.texts), X, len(encoder.column))
        temperature = fit_temperature(scores[:, : len(data.schema.classes)], y, len(y))
    learned = Learned(scorer, temperature, encoder, fit_envelope(encoder(X)), method, None, caveats=caveats)
    model = trainer.certified(name, learned, data, sides, options)
    return release(store, model, estimator, data, sides.counted, stage, "imported")
