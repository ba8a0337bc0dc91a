"""A worker's monitoring, in threads of its own. Predictions leave counts here and read verdicts, and never wait."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from paceptron.errors import PaceptronError
from paceptron.model import Model
from paceptron.monitoring import alarms, drift, location, replay
from paceptron.monitoring.cached_verdicts import CachedVerdict, Overview
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.monitor import Monitor
from paceptron.monitoring.status import Status
from paceptron.monitoring.traffic import Traffic
from service.runtime import webhook
from service.runtime.background import Rounds
from service.runtime.registry import Registry
from service.telemetry import log

ROUND_SECONDS = 2.0
BUSY_ROUND_SECONDS = 0.3  # while there are cases left to score
SCORING_SECONDS = 2.0  # for each version in a round
REPLY_SECONDS = 0.5  # of scoring, for a caller who waits
WEBHOOK_SECONDS = 0.5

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


class Watcher:
    def __init__(self, registry: Registry, url: str | None, webhook: str | None = None) -> None:
        self._registry, self._webhook = registry, webhook
        self._monitor = Monitor(Database(url)) if url and url != location.OFF else None
        self.is_on = self._monitor is not None
        self.traffic = Traffic()
        self.overview: Overview | None = None  # as last read
        self._round_trouble: str | None = None
        self._logged_trouble: str | None = None
        self.threads = [Rounds("monitoring", self._round, self._finish)] if self.is_on else []
        if webhook:  # which may be slow, and must not hold the verdicts up
            self.threads.append(Rounds("webhook", self._send_alarms))

    @property
    def monitor(self) -> Monitor:
        if self._monitor is None:
            raise Unavailable("Monitoring is off: this service has no database. Set PACEPTRON_DATABASE.")
        return self._monitor

    @property
    def trouble(self) -> str | None:
        """What failed in the last round, or else in the last write, whoever made it."""
        return self._round_trouble or (self._monitor.database.write_trouble if self._monitor else None)

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        for thread in self.threads:
            thread.stop()

    def is_broken(self, model: Model) -> bool:
        verdict = self.overview and self.overview.verdicts.get((model.name, model.version))
        return bool(verdict and verdict.broken)

    def status(self, model: Model) -> Status:
        """The version's status. The candidate is compared with it only if it is the live one."""
        is_live = model.version == self._registry.get(model.name).version
        status = self.monitor.status(model, self._candidate(model) if is_live else None, REPLY_SECONDS)
        self._look()
        return status

    def _candidate(self, live: Model) -> Model | None:
        with suppress(PaceptronError):  # there is none, or it is damaged
            return self._registry.get(live.name, "candidate")
        return None

    def _finish(self) -> None:
        with suppress(Unavailable):
            self._record_traffic([])

    def _round(self) -> float:
        """Bring the cached verdicts up to date and store the traffic. Return the seconds until the next round."""
        # A request's write may have failed, and that trouble may be over by the end of this round.
        self._log_trouble()
        troubles: list[str] = []
        pending: list[int] = []
        with _noting(troubles):
            overview = self._look()  # first, so that a new worker knows of a broken promise at once
            answering = self._record_traffic(troubles)  # before the verdicts, which compare labels with it
            for model in self._behind(overview, answering):
                with _noting(troubles, but=Unavailable):  # One version's failure must not silence the others.
                    pending.append(self.monitor.status(model, seconds=SCORING_SECONDS).feedback.pending)
            if answering or pending:
                overview = self._look()
            for model in self._registry.live().values() if self.monitor.database.exists() else ():
                with _noting(troubles, but=Unavailable):
                    self._announce(model, overview)
                    if candidate := self._candidate(model):
                        pending.append(
                            replay.advance(self.monitor.database, model, candidate, REPLY_SECONDS).is_pending
                        )
            if self.monitor.database.write_trouble:
                self.monitor.database.try_writing()
        self._round_trouble, busy = next(iter(troubles), None), any(pending)
        self._log_trouble()
        return BUSY_ROUND_SECONDS if busy else ROUND_SECONDS

    def _announce(self, model: Model, overview: Overview) -> None:
        if alarms.is_news(overview, (model.name, model.version)):
            status = self.monitor.status(model, seconds=SCORING_SECONDS)
            if alarms.announce(self.monitor.database, status, for_webhook=bool(self._webhook)):
                log.write(
                    "status_changed", {"model": model.name, "version": model.version, "status": status.status}
                )
                self._look()

    def _send_alarms(self) -> float:
        if self._webhook and self.overview and self.overview.has_alarms:
            webhook.send_due(self.monitor.database, self._webhook)
        return WEBHOOK_SECONDS

    def _log_trouble(self) -> None:
        if (trouble := self.trouble) != self._logged_trouble:
            log.write("monitoring_failed" if trouble else "monitoring_resumed", {"reason": trouble})
            self._logged_trouble = trouble

    def _look(self) -> Overview:
        database = self.monitor.database
        self.overview = Overview.read(database) if database.exists() else Overview()
        return self.overview

    def _behind(self, overview: Overview, answering: list[Model]) -> Iterator[Model]:
        """The versions in use whose verdict is out of date. `answering` are those that have had traffic lately."""
        live = [model for model in self._registry.live().values() if model.name in overview.labelled]
        in_use = [*live, *filter(None, map(self._candidate, live)), *answering]
        for key, model in {(model.name, model.version): model for model in in_use}.items():
            if overview.is_behind(key):
                yield model

    def _record_traffic(self, troubles: list[str]) -> list[Model]:
        """Move this worker's counts of traffic into the database, and return the versions that had any."""
        models = self.traffic.models()
        for model in models:
            with _noting(troubles, but=Unavailable):
                drift.record(self.monitor.database, self.traffic, model)
        return models


@contextmanager
def _noting(troubles: list[str], but: type[Exception] | tuple[()] = ()) -> Iterator[None]:
    """Add a failure to `troubles` and go on, unless it is of the kind `but`."""
    try:
        yield
    except but:
        raise
    except Unavailable as error:
        troubles.append(str(error))
    except Exception as error:  # whose message may quote a feature's value
        troubles.append(f"Monitoring failed ({type(error).__name__}).")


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
        key, labelled = (model.name, model.version), overview.labelled.get(model.name)
        verdict = overview.verdicts.get(key, CachedVerdict())
        return {
            "guarantee_broken": verdict.broken,
            "drifted_groups": overview.drifted.get(key, 0),
            "feedback_rows": verdict.rows,
            "feedback_not_random": verdict.not_random,
            "risk_lower": verdict.risk[0],
            "risk_upper": verdict.risk[1],
            "risk_promised": model.report.guarantee.risk_bound,
            "stored_cases": labelled.cases if labelled else 0,
            "max_cases": self._max_cases,
        }
