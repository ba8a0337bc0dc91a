"""The columns that pass from one step of a pipeline to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from paceptron.learning.graphs.builder import Builder
from paceptron.learning.importing.draft import SOURCES, Source


@dataclass(frozen=True)
class Column:
    tensor: str
    index: int
    source: Source | None = None  # while the column is still as the user sends it
    # What an imputer replaces in a text column, and with what. The encoder that follows applies it.
    fill: tuple[Any, Any] | None = None


def source_columns(sources: Sequence[Source]) -> list[Column]:
    return [Column(SOURCES, index, source) for index, source in enumerate(sources)]


def columns_of(tensor: str, width: int) -> list[Column]:
    return [Column(tensor, index) for index in range(width)]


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
