"""A model on its way in: the columns that it reads, those that pass between its steps, and its graph so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from paceptron.learning.graphs.builder import Builder
from paceptron.model.schema import Label
from paceptron.scorers.graph import INPUT

SOURCES = "sources"  # the tensor of the coded rows, with a column for each that the model was fitted on


def is_missing(value: object) -> bool:
    return (
        value is None or str(value) == "<NA>" or (isinstance(value, float | np.floating) and value != value)
    )


def as_labels(classes: Sequence[Any]) -> tuple[Label, ...]:
    """A model's classes as labels. Whole numbers stay numbers, and any other is text, as `True` is in a table."""
    if all(isinstance(value, Real) and not isinstance(value, bool) and not value % 1 for value in classes):
        return tuple(map(int, classes))
    return tuple(map(str, classes))


@dataclass
class Source:
    """One of the columns that the model was fitted on, and what the model does with it."""

    used: bool = False
    codes: dict[Any, int] = field(default_factory=dict)  # of its categories, as the model has them
    known_numbers: Sequence[float] = ()  # where its numbers are an encoder's categories
    missing_marker: Any = np.nan  # the value that stands for a missing category in the model
    as_objects: bool = False  # whether the model saw it with the dtype `object`
    as_category: bool = False  # or with pandas' dtype `category`, of its `codes` or else its `known_numbers`

    def code(self, category: object) -> int:
        """The matrix entry for a category, which is added if it is new."""
        return self.codes.setdefault(category, len(self.codes))


@dataclass(frozen=True)
class Outputs:
    """The tensors in which a classifier answers. It has at least one of them."""

    scores: str | None  # probabilities or margins, in any shape
    label: str | None = None


@dataclass(frozen=True)
class Answers:
    """The tensors in which a scikit-learn classifier answers another that wraps it. Each has two dimensions."""

    scores: str  # its `predict_proba`, or else margins: one for each class, or for the second of two
    margins: str | None = None  # its `decision_function`, if the graph has that
    choice: str | None = None  # the place of its prediction among its classes, unless the scores show it


@dataclass(frozen=True)
class Draft:
    graph: Builder
    sources: list[Source]
    outputs: Outputs
    classes: Sequence[Any]  # as the model has them
    spoiler: str | None = None  # a column to add to the scores: 0, or NaN for a row that must get none

    @property
    def labels(self) -> tuple[Label, ...]:
        return as_labels(self.classes)

    @property
    def used_sources(self) -> list[Source]:
        return [source for source in self.sources if source.used]

    def finish(self, output: str) -> bytes:
        """The graph with this output. It takes the sources that are used, in order."""
        used = np.array([source.used for source in self.sources])
        if used.all():
            return self.graph.finish(output, len(used), [helper.make_node("Identity", [INPUT], [SOURCES])])
        places = numpy_helper.from_array(np.where(used, used.cumsum() - 1, 0))
        spread = [
            helper.make_node("Constant", [], ["places"], value=places),
            helper.make_node("Gather", [INPUT, "places"], [SOURCES], axis=1),
        ]
        return self.graph.finish(output, int(used.sum()), spread)


@dataclass(frozen=True)
class Column:
    tensor: str
    index: int
    source: Source | None = None  # while the column is still as the user sends it
    # What an imputer replaces in a text column, and with what. The encoder that follows applies it.
    fill: tuple[Any, Any] | None = None
    is_sparse: bool = (
        False  # whether the model has it in a sparse matrix, whose zeros XGBoost takes as missing
    )


def source_columns(sources: Sequence[Source]) -> list[Column]:
    return [Column(SOURCES, index, source) for index, source in enumerate(sources)]


def columns_of(tensor: str, width: int) -> list[Column]:
    return [Column(tensor, index) for index in range(width)]


def with_sparsity(columns: Sequence[Column], is_sparse: bool) -> list[Column]:
    return [replace(column, is_sparse=is_sparse) for column in columns]


def joined(graph: Builder, columns: Sequence[Column]) -> str:
    """The columns as one tensor. ONNX Runtime copies a slice far faster than it gathers."""
    parts = []
    for column in columns:
        if column.source:
            column.source.used = True
    for tensor, run in groupby(columns, lambda column: column.tensor):
        indices = [column.index for column in run]
        if indices == list(range(indices[0], indices[-1] + 1)):
            parts.append(graph.op("Slice", tensor, [indices[0]], [indices[-1] + 1], [1]))
        else:
            parts.append(graph.columns(tensor, indices))
    return graph.side_by_side(parts)
