"""A model on its way in: the columns that it reads, and its graph so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from paceptron.learning.graphs.builder import Builder
from paceptron.model.schema import Label
from paceptron.scorers.graph import INPUT

SOURCES = "sources"  # the tensor of the coded rows, with a column for each that the model was fitted on


def is_gap(value: object) -> bool:
    return (
        value is None or str(value) == "<NA>" or (isinstance(value, float | np.floating) and value != value)
    )


@dataclass
class Source:
    """One of the columns that the model was fitted on, and what the model does with it."""

    used: bool = False
    codes: dict[Any, int] = field(default_factory=dict)  # of its categories, as the model has them
    known_numbers: Sequence[float] = ()  # where its numbers are an encoder's categories
    gap: Any = np.nan  # how the model has a missing category
    as_objects: bool = False  # whether the model saw it with the dtype `object`

    def code(self, category: object) -> int:
        """The matrix entry for a category, which is added if it is new."""
        return self.codes.setdefault(category, len(self.codes))


@dataclass(frozen=True)
class Outputs:
    """The tensors in which a classifier answers. It has at least one of them."""

    scores: str | None  # probabilities or margins, in any shape
    label: str | None = None


@dataclass(frozen=True)
class Draft:
    graph: Builder
    sources: list[Source]
    outputs: Outputs
    classes: Sequence[Any]  # as the model has them
    spoiler: str | None = None  # a column to add to the scores: 0, or NaN for a row that must get none

    @property
    def labels(self) -> tuple[Label, ...]:
        """Whole numbers stay numbers. Any other class is text, as `True` is in a table."""
        if all(isinstance(value, str | bool | np.bool_) for value in self.classes):
            return tuple(map(str, self.classes))
        return tuple(map(int, self.classes))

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
