"""The nodes that turn our coded rows into the inputs of a user's own graph."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from paceptron.learning.graphs.builder import Builder, parts
from paceptron.learning.importing.columns import Column, joined, source_columns
from paceptron.learning.importing.draft import Draft, Source
from paceptron.learning.importing.encoders import UNKNOWN_TEXT
from paceptron.learning.importing.onnx_files import FLOATS, classes_of, inputs_of, outputs_of
from paceptron.model.cells import MISSING_TEXT
from paceptron.scorers.session import open_session

GAP_SPELLINGS = ("", "nan", "None")  # that converters give a missing category


def draft_of_onnx(model: onnx.ModelProto, texts: Callable[[int], list[str]]) -> Draft:
    """`texts` gives the cells that the held-out rows have in a column, the commonest first."""
    graph = Builder()
    graph.opsets |= {
        opset.domain: opset.version
        for opset in model.opset_import
        if opset.version > graph.opsets.get(opset.domain, math.inf)
    }
    inputs = inputs_of(model)
    sources = [Source() for _, _, shape in inputs for _ in range(math.prod(shape))]
    kinds = [kind for _, kind, shape in inputs for _ in range(math.prod(shape))]
    vocabularies = _vocabularies(model)
    known = {
        index: _known_texts(vocabularies, texts(index))
        for index, kind in enumerate(kinds)
        if kind == TensorProto.STRING
    }
    trial = _Trial(model, {index: found[0] for index, found in known.items()})

    remaining, fed, whole = source_columns(sources), {}, []
    for name, kind, shape in inputs:
        columns, remaining = remaining[: math.prod(shape)], remaining[math.prod(shape) :]
        if kind == TensorProto.STRING:
            rows = graph.side_by_side(
                [_spelled(graph, column, known[column.index], trial) for column in columns]
            )
        else:
            rows = graph.cast(joined(graph, columns), kind)
            whole += [] if kind in FLOATS else columns
        fed[name] = graph.op("Reshape", rows, [-1, *shape])

    outputs = outputs_of(model, prefix=graph.embed(model.graph, fed))
    return Draft(graph, sources, outputs, classes_of(model), _spoiler(graph, whole) if whole else None)


def _spoiler(graph: Builder, columns: Sequence[Column]) -> str:
    """NaN for a row that has a gap or a fraction where the graph takes whole numbers, and 0 for the others."""
    values = joined(graph, columns)
    faults = graph.op("Where", graph.op("Equal", values, graph.op("Floor", values)), 0.0, np.nan)
    return graph.op("ReduceSum", faults, [1])


def _vocabularies(model: onnx.ModelProto) -> list[list[str]]:
    """Each list of texts that the graph may compare an input with."""
    lists = []
    for part in parts(model):
        if isinstance(part, onnx.AttributeProto) and part.name in ("cats_strings", "keys_strings"):
            lists.append([text.decode() for text in part.strings])
        elif isinstance(part, TensorProto) and part.data_type == TensorProto.STRING:
            lists.append(numpy_helper.to_array(part).ravel().tolist())
    return lists


def _known_texts(vocabularies: list[list[str]], cells: list[str]) -> list[str]:
    """A graph does not say which list is a column's, so it is taken to be any that has most of its cells.

    The cells themselves stand in where no list has any.
    """
    values = [cell for cell in cells if cell.strip() not in MISSING_TEXT] or cells
    stripped = {value.strip() for value in values}
    shared = [len(stripped.intersection(map(str.strip, vocabulary))) for vocabulary in vocabularies]
    if not any(shared):
        return values
    best = [
        vocabulary for vocabulary, count in zip(vocabularies, shared, strict=True) if count == max(shared)
    ]
    rank = {cell.strip(): place for place, cell in enumerate(values)}
    texts = dict.fromkeys(text for vocabulary in best for text in vocabulary)
    return sorted(texts, key=lambda text: rank.get(text.strip(), len(rank)))


class _Trial:
    """Finds out whether the graph takes a text, in a row that is otherwise ordinary."""

    def __init__(self, model: onnx.ModelProto, ordinary: dict[int, str]) -> None:
        self._inputs, self._ordinary = inputs_of(model), ordinary
        self._session = open_session(model.SerializeToString()) if ordinary else None

    def takes(self, column: int, text: str) -> bool:
        row, feed, start = self._ordinary | {column: text}, dict[str, Any](), 0
        for name, kind, shape in self._inputs:
            values = [row.get(index, 1) for index in range(start, start + math.prod(shape))]
            feed[name] = np.array(values, helper.tensor_dtype_to_np_dtype(kind)).reshape(1, *shape)
            start += len(values)
        try:
            self._session.run(None, feed)  # type: ignore[union-attr]
        except Exception:  # ONNX Runtime's errors share no base class
            return False
        return True


def _spelled(graph: Builder, column: Column, known: list[str], trial: _Trial) -> str:
    """A column of codes as texts. Where the graph would fail on an unknown text, it gets the commonest."""
    assert column.source
    unknown = UNKNOWN_TEXT
    if not trial.takes(column.index, unknown):
        unknown, known = (
            known[0],
            [known[0], *(text for text in known[1:] if trial.takes(column.index, text))],
        )
    gap = next((text for text in GAP_SPELLINGS if text in known), "")
    gap = gap if trial.takes(column.index, gap) else unknown
    categories = [text for text in known if text not in GAP_SPELLINGS[:2]] or known
    keys = [*map(column.source.code, categories), np.nan]
    places = graph.look_up(joined(graph, [column]), keys, range(len(keys)), default=len(keys))
    return graph.op("Gather", np.array([*categories, gap, unknown], object), places)
