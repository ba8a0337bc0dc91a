"""Answers as the Open Inference Protocol's output tensors, in JSON or binary."""

import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from paceptron.errors import InvalidInput, quoted
from paceptron.model import Answers, Model
from service.api.predict import each_once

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


def _framed(text: str) -> str:
    """A text after its length, as binary tensors hold it. Kept as Latin-1, which joins faster than bytes do."""
    raw = text.encode()
    return (struct.pack("<I", len(raw)) + raw).decode("latin-1")


def _texts(name: str, answers: Answers, written: Callable[[str], str]) -> list[str]:
    """A BYTES output's elements. Most repeat, so each is `written` only once."""
    if name == "warnings":
        codes = [written("")] * len(answers)
        for row, warnings in answers.warnings.items():
            codes[row] = written("|".join([warning["code"] for warning in warnings]))
        return codes
    if name == "prediction_set":
        return each_once(lambda labels: written("|".join(map(str, labels))), answers.sets)
    return each_once(lambda label: written(str(label)), answers.predictions)


def _numbers(name: str, answers: Answers) -> Any:
    if name == "predict_proba" and answers.probabilities is not None:
        return answers.probabilities.ravel()
    return answers.confidences if name == "confidence" else answers.predictions


def _binary(name: str, datatype: str, answers: Answers) -> bytes:
    if datatype == "BYTES":
        return "".join(_texts(name, answers, _framed)).encode("latin-1")
    numbers = _numbers(name, answers)
    if isinstance(numbers, np.ndarray):
        return numbers.astype("<f8", copy=False).tobytes()
    return struct.pack(f"<{len(numbers)}{'d' if datatype == 'FP64' else 'q'}", *numbers)


def write_tensors(
    model: Model, answers: Answers, wanted: dict[str, bool]
) -> tuple[list[dict[str, Any]], list[bytes]]:
    """The `wanted` outputs, and the bytes of those that map to True and so go after the JSON."""
    known, tensors, blobs = describe(model), [], []
    for name, binary in wanted.items():
        tensor: dict[str, Any] = known[name] | {"shape": [len(answers), *known[name]["shape"][1:]]}
        if binary:
            blobs.append(_binary(name, tensor["datatype"], answers))
            tensor["parameters"] = {"binary_data_size": len(blobs[-1])}
        elif tensor["datatype"] == "BYTES":
            tensor["data"] = _texts(name, answers, str)
            tensor["parameters"] = {"content_type": "str"}  # by which MLServer's codecs decode it
        else:
            tensor["data"] = _numbers(name, answers)
        tensors.append(tensor)
    return tensors, blobs
