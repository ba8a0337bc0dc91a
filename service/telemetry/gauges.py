"""Monitoring's gauges, for each live version.

Every worker reads the same verdicts from the database, so whichever is asked can answer for all, without waiting.
"""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from paceptron.model import Model
from paceptron.monitoring.standings import Overview, Standing
from service.api.registry import Registry
from service.telemetry.watcher import Watcher

ABOUT = {
    "guarantee_broken": "1 if labels have refuted a promise.",
    "drifted_groups": "How many features, or shares of answers, have drifted.",
    "feedback_rows": "Labelled cases that count.",
    "feedback_not_random": "1 if they are plainly not a random sample of traffic.",
    "risk_lower": "A lower limit on their error rate.",
    "risk_upper": "An upper limit on their error rate.",
    "risk_promised": "The promised bound on the error rate.",
    "stored_cases": "Labelled cases in the database.",
    "max_cases": "The most that it may hold of a model.",
}


class Gauges(Collector):
    def __init__(self, registry: Registry, watcher: Watcher, max_cases: int) -> None:
        self._registry, self._watcher, self._max_cases = registry, watcher, max_cases

    def collect(self) -> Iterator[GaugeMetricFamily]:
        overview, trouble = self._watcher.overview, self._watcher.trouble
        if overview or trouble:
            yield GaugeMetricFamily(
                "paceptron_monitoring_up", "0 if the database is failing.", int(not trouble)
            )
        if not overview:
            return
        gauges = {
            name: GaugeMetricFamily(f"paceptron_{name}", about, labels=["model", "version"])
            for name, about in ABOUT.items()
        }
        for model in self._registry.live().values():
            for name, value in self._values(model, overview).items():
                gauges[name].add_metric([model.name, model.version], value)
        yield from gauges.values()

    def _values(self, model: Model, overview: Overview) -> dict[str, float]:
        key, feed = (model.name, model.version), overview.feeds.get(model.name)
        standing = overview.standings.get(key, Standing())
        return {
            "guarantee_broken": standing.broken,
            "drifted_groups": overview.drifted.get(key, 0),
            "feedback_rows": standing.rows,
            "feedback_not_random": standing.not_random,
            "risk_lower": standing.risk[0],
            "risk_upper": standing.risk[1],
            "risk_promised": model.report.guarantee.risk_bound,
            "stored_cases": feed.cases if feed else 0,
            "max_cases": self._max_cases,
        }
