"""Answers as the Open Inference Protocol's output tensors, in JSON or binary."""

import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from paceptron.errors import InvalidInput, quoted
from paceptron.model import Answers, Model
from paceptron.writing import each_once

DEFAULT = ("prediction", "confidence", "prediction_set", "warnings")
# MLServer's names for a scikit-learn model's outputs, sent to those who ask for them.
ON_REQUEST = ("predict", "predict_proba")
STRUCT_CODES = {"FP64": "d", "INT64": "q", "BOOL": "?"}


def usual_names(model: Model) -> tuple[str, ...]:
    return (*DEFAULT, "review") if model.rule.has_review else DEFAULT


def check_names(names: Iterable[str], model: Model) -> None:
    known = describe(model)
    for name in names:
        if name not in known:
            raise InvalidInput(f"There is no output {quoted(name)}. The outputs are: {', '.join(known)}.")


def describe(model: Model) -> dict[str, dict[str, Any]]:
    """Each output's name, datatype and shape."""
    classes = model.schema.classes
    label = "BYTES" if isinstance(classes[0], str) else "INT64"
    datatypes = {
        "prediction": label,
        "predict": label,
        "prediction_set": "BYTES",
        "warnings": "BYTES",
        "review": "BOOL",
    }
    shapes = {"predict": [-1, 1], "predict_proba": [-1, len(classes)]}
    return {
        name: {"name": name, "datatype": datatypes.get(name, "FP64"), "shape": shapes.get(name, [-1])}
        for name in usual_names(model) + ON_REQUEST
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
    return {"confidence": answers.confidences, "review": answers.review}.get(name, answers.predictions)


def _binary(name: str, datatype: str, answers: Answers) -> bytes:
    if datatype == "BYTES":
        return "".join(_texts(name, answers, _framed)).encode("latin-1")
    numbers = _numbers(name, answers)
    if isinstance(numbers, np.ndarray):
        return numbers.astype("<f8", copy=False).tobytes()
    return struct.pack(f"<{len(numbers)}{STRUCT_CODES[datatype]}", *numbers)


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
