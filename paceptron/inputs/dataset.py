"""Labelled rows, ready to train on."""

from dataclasses import dataclass

from paceptron.arrays import Floats, Indices
from paceptron.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    X: Floats  # (n_rows, n_features), coded as `paceptron.model.schema` describes
    y: Indices  # (n_rows,), into `schema.classes`
    description: str  # what the rows are and who made them
    notes: tuple[str, ...] = ()  # what was done to the data, and what is odd about it
    notice: str | None = None  # what the model must not be used for
