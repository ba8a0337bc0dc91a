"""A request's answers, counted once all its rows have proved sound. /predict and /v2 both come through here."""

from collections.abc import Iterator
from typing import Any

from paceptron.inputs.form import Input
from paceptron.model import Answers, Model
from service.telemetry.metrics import Metrics


class Answerer:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def answer(
        self,
        model: Model,
        given: Input,
        line: dict[str, Any],
        probabilities: bool = False,
        explain: bool = False,
    ) -> Iterator[Answers]:
        """The answers a block at a time. `line` is the request's line in the log."""
        parts = []
        for _, answers in model.answer(given, probabilities=probabilities, explain=explain):
            yield answers
            parts.append(
                Answers(answers.predictions, [], answers.sets, answers.warnings)
            )  # without the bulky extras
        line["rows"] = sum(map(len, parts))
        for answers in parts:
            self._metrics.answered(model.name, answers)
