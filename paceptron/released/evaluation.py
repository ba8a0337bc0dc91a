"""Release 1.0's `training.evaluation` and `training.guarantee`, on top of today's evaluating and certifying."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.guarantees.certify import Certificate, HeldOut, certify
from paceptron.guarantees.evaluation import measure
from paceptron.guarantees.independence import Sample, fresh_rows
from paceptron.guarantees.promises import Promises
from paceptron.model import Model
from paceptron.model.rows import Dataset
from paceptron.model.schema import Label, Schema
from paceptron.readers import labelled
from paceptron.released.tables import Reader


def read_labelled(
    reader: Reader, schema: Schema, target: str, meanings: dict[str, int], advance: Callable[[], object]
) -> Dataset:
    options = [f"{text}={schema.classes[index]}" for text, index in meanings.items()]
    return labelled.read_labelled(reader.file, schema, labelled.Roles(target), options, advance=advance)


def evaluate(model: Model, data: Dataset, delta: float) -> dict[str, Any]:
    return measure(model, fresh_rows(model, replace(data, warnings=data.notes)), delta)[0]


def _certificate(log_p: Floats, y: Indices, classes: tuple[Label, ...], promises: Promises) -> Certificate:
    return certify(HeldOut(log_p, y, classes, [Sample(np.arange(len(y)), "every row")]), 1.0, promises)


def promise(
    log_p: Floats, y: Indices, classes: tuple[Label, ...], epsilon: float, delta: float
) -> tuple[Floats, dict[str, Any]]:
    certificate = _certificate(log_p, y, classes, Promises(epsilon, delta))
    return certificate.rule.thresholds, asdict(certificate.measurements.guarantee)


def held_out_scores(log_p: Floats, y: Indices, classes: tuple[Label, ...]) -> dict[str, Any]:
    scores = asdict(_certificate(log_p, y, classes, Promises()).measurements)
    del scores["guarantee"]
    return scores
