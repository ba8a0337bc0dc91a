"""KServe's model server, with a predictor that calls the pipeline."""

import logging
from pathlib import Path
from typing import Any

import joblib
import uvicorn
from kserve import InferOutput, InferRequest, InferResponse, Model, ModelServer


class Pipeline(Model):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.pipeline, self.ready = joblib.load(f"{name}/model.joblib"), True

    async def predict(self, payload: InferRequest, headers: Any = None) -> InferResponse:
        labels = self.pipeline.predict(payload.inputs[0].as_numpy())
        output = InferOutput(
            "predict", [len(labels)], "BYTES" if labels.dtype.kind == "U" else "INT64", labels.tolist()
        )
        return InferResponse(payload.id, self.name, [output])


class OnLoopback(uvicorn.Config):
    """KServe listens on every interface, and has no setting for that."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"host": "127.0.0.1", "access_log": False})


uvicorn.Config = OnLoopback
logging.disable(logging.INFO)
ModelServer().start([Pipeline(path.parent.name) for path in Path().glob("*/model.joblib")])
