"""A BentoML service, with async endpoints so that no call waits for a thread."""

from pathlib import Path
from typing import Any

import bentoml
import joblib


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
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
