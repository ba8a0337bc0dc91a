"""Prometheus metrics, and what every request gets whatever its fate: an id, a log line, and a count.

Under `paceptron serve` each worker counts into a shared folder, and any can sum them.
"""

import os
import re
import time
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from paceptron.model import Model
from paceptron.model.answers import Summary
from service.telemetry import log

SECONDS = (0.00025, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry, self._gauges = CollectorRegistry(), CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"paceptron_{name}", about, labels, registry=self._registry)

        requests = counter("requests", "Requests answered.", "route", "method", "status")
        predictions = counter("predictions", "Rows answered, by predicted class.", "model", "prediction")
        multi_label = counter("multi_label_rows", "Rows whose prediction set has several labels.", "model")
        warned = counter("warned_rows", "Rows with a warning.", "model")
        review = counter("review_rows", "Rows that are marked for review.", "model")
        refused = counter("refused_versions", "Times that a worker refused a damaged version.", "model")
        self._dropped = counter(
            "dropped_log_lines", "Log lines dropped because standard output was not read."
        )
        self._recorded = counter("recorded_rows", "Rows written to the record of predictions.")
        self._unrecorded = counter(
            "record_dropped_rows", "Rows with an id that the record had no room for, or cannot hold."
        )
        seconds = Histogram(
            "paceptron_request_seconds",
            "Time from a whole request to its reply, with the wait for its turn.",
            ["route"],
            buckets=SECONDS,
            registry=self._registry,
        )
        # Finding a series by its labels costs more than counting in it.
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._predictions, self._multi_label = cache(predictions.labels), cache(multi_label.labels)
        self._warned, self._refused = cache(warned.labels), cache(refused.labels)
        self._review = cache(review.labels)

    def loaded(self, model: Model) -> None:
        """Start a model's series at 0, or Prometheus would not see their first rise."""
        for series in self._multi_label, self._warned, self._refused:
            series(model.name)
        if model.rule.has_review:
            self._review(model.name)
        for label in model.schema.classes:
            self._predictions(model.name, label)

    def refused(self, name: str) -> None:
        self._refused(name).inc()

    def log_dropped(self, lines: int) -> None:
        self._dropped.inc(lines)

    def recorded(self, written: int, dropped: int) -> None:
        self._recorded.inc(written)
        self._unrecorded.inc(dropped)

    def request(self, route: str, method: str, status: int, *seconds: float) -> None:
        """Count a request for each of these times."""
        self._requests(route, method, status).inc(len(seconds))
        observe = self._seconds(route).observe
        for taken in seconds:
            observe(taken)

    def answered(self, name: str, answers: Summary) -> None:
        for label, count in answers.predicted.items():
            self._predictions(name, label).inc(count)
        if answers.several:
            self._multi_label(name).inc(answers.several)
        if answers.warned:
            self._warned(name).inc(answers.warned)
        if answers.reviewed:
            self._review(name).inc(sum(answers.reviewed.values()))

    def include(self, gauges: Collector) -> None:
        """Also expose these, which are the same in every worker and so are not summed."""
        self._gauges.register(gauges)

    def exposition(self) -> bytes:
        registry = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry) + generate_latest(self._gauges)


REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
ROUTABLE_HOST = re.compile(r"([^.]{1,63}\.)*[^.]{0,63}")
METHODS = frozenset({"GET", "HEAD", "POST", "OPTIONS", "PUT", "PATCH", "DELETE"})


def begin(environ: WSGIEnvironment) -> dict[str, Any]:
    """Start the line of a request that is about to enter Flask, and return it."""
    environ.setdefault(log.ARRIVED_AT, time.perf_counter())  # another server does not say
    if not ROUTABLE_HOST.fullmatch(environ.get("HTTP_HOST", "")):
        del environ["HTTP_HOST"]  # werkzeug would refuse the request, though no route depends on it
    # Callers choose methods and paths, so neither may become a label as it stands.
    line = environ[log.LINE] = {
        "method": environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in METHODS else "OTHER"
    }
    return line


def route_of(environ: WSGIEnvironment) -> str:
    """The pattern of the route that Flask has matched."""
    rule = environ["werkzeug.request"].url_rule
    return str(rule.rule) if rule else "unmatched"


def account(
    metrics: Metrics,
    requests: Sequence[WSGIEnvironment],
    line: dict[str, Any],
    route: str,
    status: int,
    lane: str | None,
) -> list[str]:
    """Log and count some requests that ended alike, and return their ids. `line` is what their lines share."""
    now, fresh = time.perf_counter(), os.urandom(16 * len(requests)).hex()
    seconds, ids = [now - environ[log.ARRIVED_AT] for environ in requests], []
    for at, environ in enumerate(requests):
        own = environ.get("HTTP_X_REQUEST_ID")
        ids.append(own if own and REQUEST_ID.fullmatch(own) else fresh[32 * at : 32 * at + 32])
    shared, last = line | {"route": route, "status": status}, {"lane": lane} if lane else {}
    pairs = zip(ids, seconds, strict=True)
    log.write(
        "request",
        *[{"request_id": one, **shared, "ms": round(taken * 1000, 3), **last} for one, taken in pairs],
    )
    if dropped := log.take_dropped():
        metrics.log_dropped(dropped)
    metrics.request(route, line["method"], status, *seconds)
    return ids


def observed(app: WSGIApplication, metrics: Metrics) -> WSGIApplication:
    """The app, wrapped so that every request gets an id, a line in the log and a count in the metrics."""

    def observer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        line = begin(environ)

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            ids = account(metrics, [environ], line, route_of(environ), int(status[:3]), environ.get(log.LANE))
            headers += ("X-Request-ID", ids[0]), ("X-Content-Type-Options", "nosniff")
            return start_response(status, headers, exc_info)

        return app(environ, start)

    return observer
