"""BentoML services, with async endpoints so that no call waits for a thread."""

from pathlib import Path
from typing import Any

import bentoml
import joblib

QUIET: dict[str, Any] = {
    "workers": 1,
    "metrics": {"enabled": False},
    "logging": {"access": {"enabled": False}},
}
# A request that would wait longer than this is refused, so it is left generous.
BATCHABLE: dict[str, Any] = {"batchable": True, "max_batch_size": 64, "max_latency_ms": 10_000}


@bentoml.service(**QUIET)
class Pipelines:
    def __init__(self) -> None:
        self.pipelines = {path.parent.name: joblib.load(path) for path in Path().glob("*/model.joblib")}

    @bentoml.api(route="/predict/boosted")
    async def boosted(self, instances: list[list[float]]) -> dict[str, Any]:
        return {"predictions": self.pipelines["boosted"].predict(instances).tolist()}

    @bentoml.api(route="/predict/digit")
    async def digit(self, instances: list[list[float]]) -> dict[str, Any]:
        return {"predictions": self.pipelines["digit"].predict(instances).tolist()}

    @bentoml.api(route="/predict/tumor")
    async def tumor(self, instances: list[list[float]]) -> dict[str, Any]:
        return {"predictions": self.pipelines["tumor"].predict(instances).tolist()}


@bentoml.service(**QUIET)
class Batching:
    def __init__(self) -> None:
        self.pipelines = {path.parent.name: joblib.load(path) for path in Path().glob("*/model.joblib")}

    @bentoml.api(route="/predict/boosted", **BATCHABLE)
    async def boosted(self, instances: list[list[float]]) -> list[Any]:
        return list(self.pipelines["boosted"].predict(instances).tolist())

    @bentoml.api(route="/predict/digit", **BATCHABLE)
    async def digit(self, instances: list[list[float]]) -> list[Any]:
        return list(self.pipelines["digit"].predict(instances).tolist())

    @bentoml.api(route="/predict/tumor", **BATCHABLE)
    async def tumor(self, instances: list[list[float]]) -> list[Any]:
        return list(self.pipelines["tumor"].predict(instances).tolist())
