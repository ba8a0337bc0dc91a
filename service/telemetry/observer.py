"""What every request gets, whatever its fate: an id, a log line, and a place in the metrics."""

import os
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from service.runtime import admission
from service.runtime.lanes import Lane
from service.telemetry import log
from service.telemetry.metrics import Metrics

REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
ROUTABLE_HOST = re.compile(r"([^.]{1,63}\.)*[^.]{0,63}")
METHODS = frozenset({"GET", "HEAD", "POST", "OPTIONS", "PUT", "PATCH", "DELETE"})


def observed(app: WSGIApplication, metrics: Metrics) -> WSGIApplication:
    def observer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began = environ.get(admission.ARRIVED_AT) or time.perf_counter()  # another server does not say
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if not (request_id and REQUEST_ID.fullmatch(request_id)):
            request_id = os.urandom(16).hex()
        if not ROUTABLE_HOST.fullmatch(environ.get("HTTP_HOST", "")):
            del environ["HTTP_HOST"]  # werkzeug would refuse the request, though no route depends on it
        # Callers choose methods and paths, so neither may become a label as it stands.
        method = environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in METHODS else "OTHER"
        line = environ[log.LINE] = {"request_id": request_id, "method": method}

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            rule = environ["werkzeug.request"].url_rule
            route, code, seconds = (
                rule.rule if rule else "unmatched",
                int(status[:3]),
                time.perf_counter() - began,
            )
            line.update(route=route, status=code, ms=round(seconds * 1000, 3))
            if (lane := admission.lane()) not in (None, Lane.LOOP):
                line["lane"] = lane
            log.write("request", line)
            if dropped := log.take_dropped():
                metrics.log_dropped(dropped)
            metrics.request(route, method, code, seconds)
            headers += ("X-Request-ID", request_id), ("X-Content-Type-Options", "nosniff")
            return start_response(status, headers, exc_info)

        return app(environ, start)

    return observer
