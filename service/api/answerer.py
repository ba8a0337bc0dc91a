"""A request's answers, counted once all its rows have proved sound. /predict and /v2 both come through here."""

from collections.abc import Iterator
from typing import Any

from paceptron.inputs.form import Input
from paceptron.model import Answers, Model
from paceptron.model.warnings import Caution
from paceptron.monitoring.events import Summary
from paceptron.monitoring.traffic import Tally
from service.telemetry.metrics import Metrics
from service.telemetry.watcher import Watcher

BROKEN = Caution(
    code="guarantee_broken",
    message="Labelled feedback has refuted a promise of this version, so do not rely on its guarantee.",
)


class Answerer:
    def __init__(self, metrics: Metrics, watcher: Watcher) -> None:
        self._metrics, self._watcher = metrics, watcher

    def answer(
        self,
        model: Model,
        given: Input,
        line: dict[str, Any],
        probabilities: bool = False,
        explain: bool = False,
    ) -> Iterator[Answers]:
        """The answers a block at a time. `line` is the request's line in the log."""
        watched = self._watcher.is_on and not given.is_picture  # nothing is promised for a picture
        tally = self._watcher.traffic.begin(model) if watched else Tally(model, bins=False)
        broken = self._watcher.is_broken(model)
        for block, answers in model.answer(given, probabilities=probabilities, explain=explain):
            tally.add(block.X, Summary.of(answers))
            if broken:
                own = answers.warnings
                answers.warnings = {row: [*own.get(row, ()), BROKEN] for row in range(len(answers))}
            yield answers
        line["rows"] = tally.rows
        self._metrics.answered(model.name, tally.summary)
        if watched:
            self._watcher.traffic.add(tally)
