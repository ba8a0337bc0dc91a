"""A user's own ONNX graph. Its nodes stay as they are, and ours are put around them to feed and read it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, inliner, numpy_helper, version_converter

from paceptron.errors import Unreadable, Unsupported, quoted
from paceptron.learning.graphs.builder import ML, OPSETS, Builder, parts
from paceptron.learning.importing.draft import Column, Draft, Outputs, Source, joined, source_columns
from paceptron.learning.importing.encoders import UNKNOWN_TEXT
from paceptron.model.cells import MISSING_TEXT
from paceptron.scorers.graph import open_session

STANDARD_DOMAINS = ("", "ai.onnx", ML)
FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
CLASS_ATTRIBUTES = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")

RANDOM = ("RandomNormal", "RandomUniform", "Multinomial", "Bernoulli")  # and the operators named after these
MISSING_SPELLINGS = ("", "nan", "None")  # how converters spell a missing category


def read_onnx(content: bytes) -> onnx.ModelProto:
    """Load an ONNX model, check that it is self-contained and can run, and raise it to our operator set."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise Unreadable("Expected an ONNX model, got a file that is not one, or is cut short.")
    _refuse_outside_parts(model)
    try:
        open_session(content)
        if model.functions:
            model = inliner.inline_local_functions(model)
        if any(opset.domain != ML and opset.version < OPSETS[""] for opset in model.opset_import):
            model = version_converter.convert_version(model, OPSETS[""])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise Unsupported(f"The graph cannot run: {str(error).strip()[:300]}") from error
    return model


def _refuse_outside_parts(model: onnx.ModelProto) -> None:
    functions = {(function.domain, function.name) for function in model.functions}
    for part in parts(model):
        if isinstance(part, TensorProto) and (
            part.external_data or part.data_location == TensorProto.EXTERNAL
        ):
            raise Unsupported(
                f"The graph keeps the tensor {quoted(part.name)} in an external file, which is not read. "
                "Save the model as one file, without external data."
            )
        if isinstance(part, onnx.NodeProto) and part.op_type.startswith(RANDOM):
            raise Unsupported(
                f"The graph's answers are random, since it uses the operator {quoted(part.op_type)}. "
                "Export the model as it predicts, and not as it trains."
            )
        if isinstance(part, onnx.NodeProto) and (part.domain, part.op_type) not in functions:
            domain = "" if part.domain == "ai.onnx" else part.domain
            if part.domain not in STANDARD_DOMAINS or not onnx.defs.has(part.op_type, domain):
                raise Unsupported(
                    f"The graph uses the custom operator {quoted(part.op_type)} of {quoted(part.domain)}. "
                    "Only ONNX's standard operators are run."
                )


def inputs_of(model: onnx.ModelProto) -> list[tuple[str, int, list[int]]]:
    """Each input's name, its type, and the shape of one row of it."""
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = []
    for given in model.graph.input:
        tensor = given.type.tensor_type
        shape = [dimension.dim_value for dimension in tensor.shape.dim[1:]]
        if given.name not in constants:
            if not tensor.shape.dim or not all(shape):
                raise Unsupported(
                    f"Expected the input {quoted(given.name)} to be a tensor of rows with a stated width, "
                    "such as [None, 4]."
                )
            inputs.append((given.name, tensor.elem_type, shape))
    return inputs


def columns_of_inputs(model: onnx.ModelProto) -> tuple[list[str] | None, int]:
    """The names of the graph's columns, if it has an input for each, and their number."""
    inputs = inputs_of(model)
    width = sum(math.prod(shape) for _, _, shape in inputs)
    return [name for name, _, _ in inputs] if width == len(inputs) > 1 else None, width


def outputs_of(model: onnx.ModelProto, prefix: str) -> Outputs:
    """The graph's first output of scores and of labels. A ZipMap only names columns, so its input is read."""
    zipped = [node.input[0] for node in model.graph.node if node.op_type == "ZipMap"]
    kinds = {output.name: output.type.tensor_type.elem_type for output in model.graph.output}
    scores = [*zipped, *(name for name, kind in kinds.items() if kind in FLOATS)]
    labels = [name for name, kind in kinds.items() if kind and kind not in FLOATS]
    return Outputs(prefix + scores[0] if scores else None, prefix + labels[0] if labels else None)


def classes_of(model: onnx.ModelProto) -> list[Any]:
    """The classes that the graph lists. If it lists none, they are 0, 1 and so on, one to a score."""
    listings = {
        tensor.name: tensor for tensor in model.graph.initializer if tensor.name.startswith("classes")
    }
    for node in reversed(model.graph.node):
        for attribute in node.attribute:
            if attribute.name in CLASS_ATTRIBUTES:
                values = helper.get_attribute_value(attribute)
                return [value.decode() if isinstance(value, bytes) else value for value in values]
        if node.op_type == "ArrayFeatureExtractor" and node.input[0] in listings:
            return list(np.ravel(numpy_helper.to_array(listings[node.input[0]])))
    for output in model.graph.output:
        tensor = output.type.tensor_type
        if tensor.elem_type in FLOATS:
            width = tensor.shape.dim[-1].dim_value if len(tensor.shape.dim) > 1 else 1
            return list(range(max(width, 2)))
    raise Unsupported("Expected a classifier, got a graph that lists no classes and gives no scores.")


def draft_of_onnx(model: onnx.ModelProto, texts: Callable[[int], list[str]]) -> Draft:
    """A draft that feeds our coded rows to the user's graph.

    `texts` gives the cells that the held-out rows have in a column, the commonest first.
    """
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
    """NaN for a row with a missing value or a fraction where the graph takes whole numbers, and 0 for others."""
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
    """The texts that the graph knows in a column, the commonest first.

    A graph does not say which vocabulary is a column's, so it is taken to be any that has most of its cells.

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
        row, tensors, start = self._ordinary | {column: text}, dict[str, Any](), 0
        for name, kind, shape in self._inputs:
            values = [row.get(index, 1) for index in range(start, start + math.prod(shape))]
            tensors[name] = np.array(values, helper.tensor_dtype_to_np_dtype(kind)).reshape(1, *shape)
            start += len(values)
        try:
            self._session.run(None, tensors)  # type: ignore[union-attr]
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
    missing = next((text for text in MISSING_SPELLINGS if text in known), "")
    missing = missing if trial.takes(column.index, missing) else unknown
    categories = [text for text in known if text not in MISSING_SPELLINGS[:2]] or known
    keys = [*map(column.source.code, categories), np.nan]
    places = graph.look_up(joined(graph, [column]), keys, range(len(keys)), default=len(keys))
    return graph.op("Gather", np.array([*categories, missing, unknown], object), places)
