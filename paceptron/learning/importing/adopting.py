"""From a saved model to a scorer in one of the two runtimes, and to the schema of what it answers faithfully."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from sklearn.pipeline import Pipeline

from paceptron.arrays import Floats
from paceptron.errors import Unsupported
from paceptron.learning.importing import parity
from paceptron.learning.importing.draft import Draft
from paceptron.learning.importing.held_out import Heading, HeldOutTable, ordinary_row, tightened
from paceptron.learning.importing.memorised import signs_of_fitting
from paceptron.learning.importing.mistakes import missing_parts, refuse_training_rows, suspicions
from paceptron.learning.importing.onnx_files import columns_of_inputs, draft_of_onnx
from paceptron.learning.importing.originals import Original
from paceptron.learning.importing.pipelines import draft_of_estimator, inputs_of
from paceptron.learning.importing.python_models import as_it_is_asked, finished, python_scorer
from paceptron.learning.importing.saved import Saved
from paceptron.learning.importing.scores import gives_probabilities, scoring_graph
from paceptron.model.report import Method
from paceptron.model.rows import Dataset
from paceptron.scorers import Scorer
from paceptron.scorers.graph import Graph
from paceptron.scorers.shapley import background_of

ALGORITHM = "imported"
ROWS_PROBED_ALONE = 60


@dataclass(frozen=True, eq=False)
class Adopted:
    scorer: Scorer
    method: Method
    data: Dataset
    has_probabilities: bool
    caveats: Sequence[str] = ()  # signs that it was fitted on the rows


def as_graph(saved: Saved, rows: HeldOutTable, floor: float) -> Adopted:
    model = saved.model
    if saved.is_function:
        raise Unsupported("A function cannot be converted to a graph.", advice=parity.TRY_PYTHON)
    if isinstance(model, onnx.ModelProto):
        heading = rows.heading(*columns_of_inputs(model))
        draft = draft_of_onnx(model, heading.cells)
        scorer, data = _graph(saved, draft, rows, heading, floor, lambda _: None)
        data = _steady(parity.judge_of(scorer, len(draft.classes)), data)
        method = Method(algorithm=ALGORITHM, recipe="imported ONNX graph")
        return _inspected(
            Adopted(scorer, method, data, gives_probabilities(draft, data.X)), heading.has_names
        )

    draft = draft_of_estimator(model)
    heading, original = rows.heading(*inputs_of(model)), Original(model, draft)
    scorer, data = _graph(saved, draft, rows, heading, floor, lambda X: original.ask("predict", X))
    refuse_training_rows(model, data.X)
    ours, X = parity.judge_of(scorer, len(draft.classes)), data.X[original.answerable(data.X)]
    answers = ours(X), original.judge(X)
    conversion, warnings = parity.compared(*answers, data.schema.classes)
    parity.check_steady(ours, X)
    probes = parity.Probes.among(ours, original.judge, X, answers)
    data = parity.without_differing_missing(data, probes)
    data = parity.without_differing_unseen(data, probes)
    data = parity.without_differing_ranges(data, probes)
    method = Method(algorithm=ALGORITHM, recipe=f"imported {_kind(model)}", conversion=conversion)
    caveats = signs_of_fitting(model, original.as_it_was_fitted(X))
    adopted = Adopted(scorer, method, data.warned(warnings), hasattr(model, "predict_proba"), caveats)
    return _inspected(adopted, heading.has_names)


def as_python(saved: Saved, rows: HeldOutTable, floor: float, text: Sequence[str]) -> Adopted:
    model = saved.model
    if isinstance(model, onnx.ModelProto):
        raise Unsupported("An ONNX model is a graph already.", advice="Leave out {runtime}.")
    heading = rows.heading(*((None, None) if saved.is_function else inputs_of(model)))
    scorer, data = python_scorer(saved, rows, heading, floor, text)
    data = _tightened(data, rows, heading, scorer.scores)
    refuse_training_rows(model, data.X)
    data = _steady(parity.judge_of(scorer, len(data.schema.classes)), data)
    method = Method(
        algorithm=ALGORITHM,
        recipe=f"imported {_kind(model)}, run in Python",
        python=scorer.python,
        requirements=scorer.requirements,
    )
    caveats = signs_of_fitting(model, as_it_is_asked(scorer, data.X[: parity.MOST_COMPARED_ROWS]))
    adopted = Adopted(scorer, method, data, "probabilities" in scorer.call.gives, caveats)
    return replace(_inspected(adopted, scorer.call.form != "array"), scorer=finished(scorer, data))


def _kind(model: Any) -> str:
    model = getattr(model, "best_estimator_", model)
    return str(getattr(model, "__name__", type(model[-1] if isinstance(model, Pipeline) else model).__name__))


def _graph(
    saved: Saved,
    draft: Draft,
    rows: HeldOutTable,
    heading: Heading,
    floor: float,
    ask_original: Callable[[Floats], object],
) -> tuple[Graph, Dataset]:
    """The finished graph, and the rows under a schema that takes only what it and its original can answer."""
    data = rows.read(replace(heading.schema(draft), classes=saved.labels(draft.classes)))
    graph = scoring_graph(draft, data.X, floor)
    trial = Graph(graph, ordinary_row(data)[None])
    data = _tightened(data, rows, heading, lambda X: (trial.scores(X), ask_original(X)))
    trial.scores(data.X)  # A row with no score is then an error of the user's, and not one of opening.
    return Graph(graph, background_of(data.X, seed=0)), data


def _tightened(
    data: Dataset, rows: HeldOutTable, heading: Heading, ask: Callable[[Floats], object]
) -> Dataset:
    data = tightened(data, ask)
    if any(data.schema.faults(data.X)):
        data = rows.read(
            data.schema
        )  # Reading again raises any error, with the rows numbered as in the file.
    return replace(data, notes=(*heading.notes(), *data.notes))


def _steady(judge: parity.Judge, data: Dataset) -> Dataset:
    """For a model with no original to compare with, each row alone stands in for one."""
    parity.check_steady(judge, data.X)
    probes = parity.Probes(judge, parity.one_at_a_time(judge), data.X, ROWS_PROBED_ALONE)
    return parity.without_differing_missing(data, probes)


def _inspected(adopted: Adopted, has_names: bool) -> Adopted:
    data, judge = adopted.data, parity.judge_of(adopted.scorer, len(adopted.data.schema.classes))
    decided = np.eye(len(data.schema.classes), dtype=np.float32)[judge(data.X)[:, -1].astype(int)]
    method = replace(adopted.method, suspicions=missing_parts(judge, data, has_names))
    return replace(adopted, method=method, data=data.warned(suspicions(decided, data.y)))
