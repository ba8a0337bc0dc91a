"""A graph under construction. Its one input is the coded rows, and a tensor is known by its name."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import Message
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from paceptron.scorers.graph import INPUT

ML = "ai.onnx.ml"
OPSETS = {"": 21, ML: 4}
IR_VERSION = 10
DOUBLE, FLOAT, INT64 = TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.INT64

Operand = str | ArrayLike  # a tensor's name, or a constant


def parts(message: Any) -> Iterator[Any]:
    """A protobuf message and all that are inside it, however deep: subgraphs and functions too."""
    yield message
    for description, value in message.ListFields():
        if description.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from parts(part)


def _read_by(node: onnx.NodeProto) -> list[str]:
    """A node's inputs, with those of the nodes in its subgraphs."""
    return [name for part in parts(node) if isinstance(part, onnx.NodeProto) for name in part.input]


class Builder:
    def __init__(self) -> None:
        self.opsets = dict(OPSETS)
        self.logits: dict[str, str] = {}  # what `softmax` was given, by what it returned
        self.spoilers: list[
            str
        ] = []  # columns that are NaN for a row that must get no answer, and otherwise 0
        self._graph = onnx.GraphProto()
        self._numbers = count()

    def op(self, kind: str, *operands: Operand, domain: str = "", **attributes: Any) -> str:
        """Add a node, and name its output."""
        inputs = [name if isinstance(name, str) else self._constant(name) for name in operands]
        output = f"t{next(self._numbers)}"
        self._graph.node.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def cast(self, tensor: str, to: int) -> str:
        return self.op("Cast", tensor, to=to)

    def columns(self, tensor: str, indices: ArrayLike) -> str:
        return self.op("Gather", tensor, np.asarray(indices, np.int64), axis=1)

    def side_by_side(self, tensors: Sequence[str]) -> str:
        return tensors[0] if len(tensors) == 1 else self.op("Concat", *tensors, axis=1)

    def affine(self, tensor: str, weights: ArrayLike, bias: ArrayLike) -> str:
        return self.op("Add", self.op("MatMul", tensor, weights), bias)

    def softmax(self, logits: str, n_classes: int) -> str:
        """Probabilities from a logit for each class or, of two classes, for the second alone."""
        each = self.op("Mul", logits, [-0.5, 0.5]) if n_classes == 2 else logits
        probabilities = self.op("Softmax", each, axis=1)
        self.logits[probabilities] = logits
        return probabilities

    def sigmoid(self, logits: str) -> str:
        """The logistic function, which unlike the operator `Sigmoid` keeps its precision near 0."""
        return self.op("Reciprocal", self.op("Add", self.op("Exp", self.op("Neg", logits)), 1.0))

    def normalized(self, chances: str, n_classes: int) -> str:
        """Probabilities from each class's chance against the rest or, of two classes, from the second's alone."""
        if n_classes == 2:
            return self.side_by_side([self.op("Sub", 1.0, chances), chances])
        chances = self.op("Add", chances, self.flags("Equal", self.op("ReduceSum", chances, [1]), 0.0))
        return self.op("Div", chances, self.op("ReduceSum", chances, [1]))

    def flags(self, comparison: str, left: Operand, right: Operand, to: int = DOUBLE) -> str:
        """1 where the comparison holds, and 0 elsewhere."""
        return self.cast(self.op(comparison, left, right), to)

    def argmax(self, tensor: str) -> str:
        """A column with the place of each row's largest entry, the first if several are."""
        return self.op("ArgMax", tensor, axis=1)

    def clip(self, tensor: str, low: float, high: float) -> str:
        """The entries, kept within bounds. NaN stays NaN, which the operator `Clip` does not promise."""
        raised = self.op("Where", self.op("Less", tensor, float(low)), float(low), tensor)
        return self.op("Where", self.op("Greater", tensor, float(high)), float(high), raised)

    def interpolate(self, column: str, knots: ArrayLike, values: ArrayLike) -> str:
        """What `np.interp` makes of a column."""
        x, y = np.asarray(knots, np.float64), np.asarray(values, np.float64)
        column = self.clip(column, x[0], x[-1])
        passed = self.op("ReduceSum", self.flags("GreaterOrEqual", column, x, to=INT64), [1])
        pieces = np.r_[x[0], x], np.r_[y[0], y], np.r_[0, np.diff(y) / np.diff(x), 0]
        start, height, slope = (self.op("Gather", table, passed) for table in pieces)
        return self.op("Add", self.op("Mul", slope, self.op("Sub", column, start)), height)

    def spoil(self, faults: str) -> None:
        """Give no answer for a row where this column of truth values is true."""
        self.spoilers.append(self.op("Where", faults, np.nan, 0.0))

    def look_up(self, tensor: str, keys: Sequence[float], values: Sequence[int], default: int) -> str:
        """Map each number to the value beside its key, or else to `default`. NaN may be a key."""
        return self.op(
            "LabelEncoder",
            tensor,
            domain=ML,
            keys_tensor=numpy_helper.from_array(np.array(keys, np.float64)),
            values_tensor=numpy_helper.from_array(np.array(values, np.int64)),
            default_tensor=numpy_helper.from_array(np.array([default], np.int64)),
        )

    def embed(self, graph: onnx.GraphProto, inputs: dict[str, str]) -> str:
        """Copy another graph in, with our tensors as its inputs. Return the prefix that its names take."""
        prefix = f"g{next(self._numbers)}_"
        graph = onnx.compose.add_prefix_graph(graph, prefix)
        for theirs, ours in inputs.items():
            self._graph.node.append(helper.make_node("Identity", [ours], [prefix + theirs]))
        self._graph.node.extend(graph.node)
        self._graph.initializer.extend(graph.initializer)
        self._graph.sparse_initializer.extend(graph.sparse_initializer)
        return prefix

    def finish(self, output: str, width: int, first: Sequence[onnx.NodeProto] = ()) -> bytes:
        """The part of the graph that `output` needs, with the nodes in `first` ahead of the others."""
        rows = helper.make_tensor_value_info(INPUT, DOUBLE, [None, width])
        opsets = [helper.make_opsetid(domain, version) for domain, version in self.opsets.items()]
        model = onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets)
        needed, nodes = {output}, []
        for node in reversed([*first, *self._graph.node]):
            if needed.intersection(node.output):
                nodes.append(node)
                needed.update(_read_by(node))
        model.graph.name = "paceptron"
        model.graph.node.extend(reversed(nodes))
        model.graph.initializer.extend(tensor for tensor in self._graph.initializer if tensor.name in needed)
        model.graph.sparse_initializer.extend(self._graph.sparse_initializer)
        model.graph.input.append(rows)
        model.graph.output.append(onnx.ValueInfoProto(name=output))
        content: bytes = model.SerializeToString()
        return content

    def _constant(self, values: ArrayLike) -> str:
        name = f"c{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name
