"""FastAPI, tuned: an async handler, pydantic's own JSON parser, and orjson for the reply."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

Predict = Callable[[Any], Any]


class Rows(BaseModel):
    instances: list[list[float]]


def _app(load: Callable[[Path], Predict], file: str) -> FastAPI:
    app, models = FastAPI(), {path.parent.name: load(path) for path in Path().glob(f"*/{file}")}

    @app.post("/predict/{name}")
    async def predict(name: str, request: Request) -> Response:
        X = np.array(Rows.model_validate_json(await request.body()).instances)
        return Response(
            orjson.dumps({"predictions": models[name](X).tolist()}), media_type="application/json"
        )

    return app


def _dot_product(path: Path) -> Predict:
    """The tumour model's prediction, from the weights that the benchmark wrote out."""
    stored = dict(np.load(path))

    def predict(X: Any) -> Any:
        Z = (X - stored["offset"]) / stored["scale"]
        return stored["classes"][(Z @ stored["weights"] + stored["bias"]).argmax(axis=1)]

    return predict


def on_pipeline() -> FastAPI:
    import joblib

    return _app(lambda path: joblib.load(path).predict, "model.joblib")


def on_table() -> FastAPI:
    """For a pipeline that picks its columns by name."""
    import joblib
    import pandas as pd

    def load(path: Path) -> Predict:
        pipeline = joblib.load(path)
        columns = pd.Index(pipeline.feature_names_in_)
        return lambda X: pipeline.predict(pd.DataFrame(X, columns=columns, copy=False))

    return _app(load, "model.joblib")


def on_booster() -> FastAPI:
    """LightGBM without its scikit-learn class, whose checks take longer than the trees do."""
    import lightgbm

    def load(path: Path) -> Predict:
        booster = lightgbm.Booster(model_file=path)
        return lambda X: (np.asarray(booster.predict(X)) > 0.5).astype(int)

    return _app(load, "model.bst")


def on_numpy() -> FastAPI:
    return _app(_dot_product, "linear.npz")
