"""Answers as the Open Inference Protocol's output tensors, in JSON or binary."""

import struct
from collections.abc import Iterable
from typing import Any

from paceptron.errors import InvalidInput, quoted
from paceptron.model import Answers, Model

DEFAULT = ("prediction", "confidence", "prediction_set", "warnings")
# MLServer's names for a scikit-learn model's outputs, sent to those who ask for them.
ON_REQUEST = ("predict", "predict_proba")


def check_names(names: Iterable[str]) -> None:
    known = DEFAULT + ON_REQUEST
    for name in names:
        if name not in known:
            raise InvalidInput(f"There is no output {quoted(name)}. The outputs are: {', '.join(known)}.")


def describe(model: Model) -> dict[str, dict[str, Any]]:
    """Each output's name, datatype and shape."""
    classes = model.schema.classes
    label = "BYTES" if isinstance(classes[0], str) else "INT64"
    datatypes = label, "FP64", "BYTES", "BYTES", label, "FP64"
    shapes = [-1], [-1], [-1], [-1], [-1, 1], [-1, len(classes)]
    return {
        name: {"name": name, "datatype": datatype, "shape": shape}
        for name, datatype, shape in zip(DEFAULT + ON_REQUEST, datatypes, shapes, strict=True)
    }


def _column(name: str, answers: Answers) -> list[Any]:
    if name == "confidence":
        return answers.confidences
    if name == "predict_proba":
        return [value for row in answers.extras["probabilities"] for value in row.values()]
    if name == "prediction_set":
        joined = {labels: "|".join(map(str, labels)) for labels in set(answers.sets)}
        return list(map(joined.__getitem__, answers.sets))
    if name == "warnings":
        codes = [""] * len(answers)
        for row, warnings in answers.warnings.items():
            codes[row] = "|".join(warning["code"] for warning in warnings)
        return codes
    return answers.predictions


def _binary(column: list[Any], datatype: str) -> bytes:
    if datatype != "BYTES":
        return struct.pack(f"<{len(column)}{'d' if datatype == 'FP64' else 'q'}", *column)
    # Held as Latin-1 text, which joins several times faster than bytes do.
    packed = {
        text: (struct.pack("<I", len(raw := text.encode())) + raw).decode("latin-1") for text in set(column)
    }
    return "".join(map(packed.__getitem__, column)).encode("latin-1")


def write_tensors(
    model: Model, answers: Answers, wanted: dict[str, bool]
) -> tuple[list[dict[str, Any]], bytes]:
    """The `wanted` outputs, and the bytes of those that map to True and so go after the JSON."""
    known, tensors, blobs = describe(model), [], []
    for name, binary in wanted.items():
        tensor: dict[str, Any] = known[name] | {"shape": [len(answers), *known[name]["shape"][1:]]}
        column = _column(name, answers)
        if binary:
            blobs.append(_binary(column, tensor["datatype"]))
            tensor["parameters"] = {"binary_data_size": len(blobs[-1])}
        else:
            tensor["data"] = column
            if tensor["datatype"] == "BYTES":
                tensor["parameters"] = {"content_type": "str"}  # by which MLServer's codecs decode it
        tensors.append(tensor)
    return tensors, b"".join(blobs)
