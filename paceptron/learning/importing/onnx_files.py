"""A user's own ONNX graph. Its nodes stay as they are, and ours are put around them to feed and read it."""

import math
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, inliner, numpy_helper, version_converter

from paceptron.errors import Unreadable, Unsupported, quoted
from paceptron.learning.graphs.builder import ML, OPSETS, parts
from paceptron.learning.importing.draft import Outputs
from paceptron.scorers.session import open_session

STANDARD_DOMAINS = ("", "ai.onnx", ML)
FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
CLASS_ATTRIBUTES = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")


def read_onnx(content: bytes) -> onnx.ModelProto:
    """A model that is whole in itself and can run, in an operator set that our own nodes can join."""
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
    """The first output of each kind. A ZipMap only names the columns of its input, so that is read instead."""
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
