"""What the Open Inference Protocol and Triton's extensions of it say of a model."""

from typing import Any

from paceptron.model import Model
from service.api.v2 import outputs

PLATFORM = "paceptron"


def _inputs(model: Model) -> list[dict[str, Any]]:
    features = model.schema.features
    if not model.schema.category_columns:
        return [{"name": "features", "datatype": "FP64", "shape": [-1, len(features)]}]
    return [
        {"name": feature.name, "datatype": "BYTES" if feature.categories else "FP64", "shape": [-1]}
        for feature in features
    ]


def metadata(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "versions": [model.version],
        "platform": PLATFORM,
        "inputs": _inputs(model),
        "outputs": list(outputs.describe(model).values()),
    }


def _configured(tensor: dict[str, Any]) -> dict[str, Any]:
    datatype = "STRING" if tensor["datatype"] == "BYTES" else tensor["datatype"]
    return {"name": tensor["name"], "data_type": f"TYPE_{datatype}", "dims": tensor["shape"]}


def configuration(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "platform": PLATFORM,
        "backend": PLATFORM,
        "max_batch_size": 0,  # by which Triton means that `dims` are whole shapes, with the rows first
        "input": list(map(_configured, _inputs(model))),
        "output": list(map(_configured, outputs.describe(model).values())),
    }


def index_entry(model: Model) -> dict[str, Any]:
    return {"name": model.name, "version": model.version, "state": "READY", "reason": ""}
