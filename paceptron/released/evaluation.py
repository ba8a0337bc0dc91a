"""Release 1.0's `training.evaluation` and `training.guarantee`, on top of today's evaluating and certifying."""

import csv
import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import paceptron
from paceptron.arrays import Floats, Indices
from paceptron.guarantees.certify import Certificate, HeldOut, certify
from paceptron.guarantees.independence import Sample
from paceptron.guarantees.promises import Promises
from paceptron.model import Model
from paceptron.model.rows import Dataset
from paceptron.model.schema import UNSEEN, Feature, Label, Schema
from paceptron.readers import labelled
from paceptron.released.tables import Reader

TARGET = "the true class of the row"
UNSEEN_CATEGORY = "a category that training never saw"


def read_labelled(
    reader: Reader, schema: Schema, target: str, meanings: dict[str, int], advance: Callable[[], object]
) -> Dataset:
    options = [f"{text}={schema.classes[index]}" for text, index in meanings.items()]
    return labelled.read_labelled(reader.source, schema, target, options, advance=advance)


def evaluate(model: Model, data: Dataset, delta: float) -> dict[str, Any]:
    """`paceptron.evaluate` takes a table, so the coded rows are written out as one."""
    schema = model.schema
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow([*schema.names, TARGET])
            for row, index in zip(data.X, data.y, strict=True):
                table.writerow([*map(_cell, schema.features, row.tolist()), schema.classes[index]])
        report = paceptron.evaluate(model, path, TARGET, delta=delta, encoding="utf-8", decimal=".")
    return report | {"notes": [*data.notes, *report["notes"]]}


def _cell(feature: Feature, entry: float) -> float | str:
    if math.isnan(entry):
        return ""
    if not feature.categories:
        return entry
    return UNSEEN_CATEGORY if entry == UNSEEN else feature.categories[int(entry)]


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
