"""One pass through Flask for several requests: single rows that are ready together, and refusals for lack of room.

There is no timer. A group is whichever requests have come by the time that its turn does, so a lone request waits for
nothing. Each request still gets its own reply, id, log line and count. One that the pass does not answer with a 200
is then run by itself, so every refusal is the usual one.
"""

import asyncio
import inspect
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask

from service.runtime import wsgi
from service.runtime.admission import SMALL_BODY_BYTES, Admission
from service.runtime.executors import Executor
from service.runtime.wsgi import Reply
from service.telemetry import log, metrics

# In the environ of a group's pass: the bodies of its requests. The route gives back a part for each, or b"" for none.
BODIES = "paceptron.bodies"
# Requests share a pass only if they agree on everything that Flask and our routes read, but for the body.
SHARED = (
    "PATH_INFO",
    "QUERY_STRING",
    "CONTENT_TYPE",
    "HTTP_CONTENT_ENCODING",
    "HTTP_ACCEPT",
    "HTTP_AUTHORIZATION",
    "HTTP_X_API_KEY",
    "HTTP_ORIGIN",
)
REFUSALS_KEPT = 64
SIGNALS = (
    flask.request_started,
    flask.request_finished,
    flask.request_tearing_down,
    flask.appcontext_pushed,
    flask.appcontext_tearing_down,
    flask.appcontext_popped,
)

# Where a group of requests like this one would run, and how many it may have. None if it is to run alone.
Planner = Callable[[WSGIEnvironment], tuple[Executor, int] | None]


def _hooks(app: flask.Flask) -> list[object]:
    """Everything by which a user's code could see a request to one of our routes."""
    tables = (
        app.before_request_funcs,
        app.after_request_funcs,
        app.teardown_request_funcs,
        app.url_value_preprocessors,
    )
    return [
        *filter(callable, vars(app).values()),  # `wsgi_app`, and any other method that is replaced
        app.request_class,
        app.session_interface,
        app.view_functions["predict.predict"],
        *(hook for table in tables for scope in (None, "predict") for hook in table.get(scope, ())),
        *app.teardown_appcontext_funcs,
        *(handler for by_kind in app.error_handler_spec[None].values() for handler in by_kind.values()),
    ]


def _is_flask_patched() -> bool:
    """Whether one of the class's methods has been replaced, as tracing libraries do."""
    methods = inspect.getmembers(flask.Flask, inspect.isfunction)
    return any(
        Path(flask.__file__).parent not in Path(inspect.getfile(method)).parents for _, method in methods
    )


class Passes:
    """What `create_app` offers the server: the app without its accounting, which is then done for each request."""

    def __init__(
        self, app: flask.Flask, inner: WSGIApplication, counts: metrics.Metrics, plan: Planner
    ) -> None:
        self._app, self._inner, self._counts, self.plan = app, inner, counts, plan
        self._hooks = _hooks(app)

    @classmethod
    def of(cls, served: object) -> "Passes | None":
        """None unless the app is served as it was made, since a user's middleware or hook must see every request."""
        passes: Passes | None = (
            getattr(served, "extensions", {}).get("passes") if type(served) is flask.Flask else None
        )
        if passes is None or _is_flask_patched() or any(signal.receivers for signal in SIGNALS):
            return None
        return passes if _hooks(passes._app) == passes._hooks else None

    def run(self, environ: WSGIEnvironment) -> tuple[Reply, str]:
        """The reply that Flask gives, and its route."""
        routes = []

        def inner(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
                routes.append(metrics.route_of(environ))
                return start_response(status, headers, exc_info)

            return self._inner(environ, start)

        metrics.begin(environ)
        return wsgi.call(inner, environ, b""), routes[0]

    def replies(
        self, passed: WSGIEnvironment, reply: Reply, route: str, answered: list[tuple[WSGIEnvironment, bytes]]
    ) -> list[Reply]:
        """For each request and its part of a pass, a reply of its own. They are logged and counted here."""
        requests = [environ for environ, _ in answered]
        ids = metrics.account(
            self._counts, requests, passed[log.LINE], route, reply.status, passed.get(log.LANE)
        )
        shared = [header for header in reply.headers if header[0] != b"Content-Length"]
        at = [name for name, _ in shared].index(b"Content-Type") + 1
        before, after = shared[:at], shared[at:]
        return [
            Reply(
                reply.status,
                [
                    *before,
                    (b"Content-Length", b"%d" % len(part)),
                    *after,
                    (b"X-Request-ID", request_id.encode()),
                    (b"X-Content-Type-Options", b"nosniff"),
                ],
                deque([part]),
            )
            for (_, part), request_id in zip(answered, ids, strict=True)
        ]


@dataclass(eq=False, slots=True)
class _Group:
    key: tuple[Any, ...]
    executor: Executor
    most: int
    members: list[tuple[WSGIEnvironment, bytes, "asyncio.Future[Reply | None]"]] = field(default_factory=list)


class Groups:
    def __init__(self, passes: Passes, admission: Admission) -> None:
        self._passes, self._admission = passes, admission
        self._open: dict[tuple[Any, ...], _Group] = {}
        self._closing = threading.Lock()  # A Python model's group closes on that model's thread.
        self._refusals: dict[tuple[Any, ...], tuple[WSGIEnvironment, Reply, str]] = {}

    def join(self, environ: WSGIEnvironment, body: bytes) -> "asyncio.Future[Reply | None] | None":
        """The request's place in a group, if it may be a single row. It comes to None if that must run alone."""
        if len(body) > SMALL_BODY_BYTES or environ["REQUEST_METHOD"] != "POST" or b'"features"' not in body:
            return None
        key = tuple(map(environ.get, SHARED))
        with self._closing:
            group = self._open.get(key)
            if is_new := group is None or len(group.members) >= group.most:
                if (plan := self._passes.plan(environ)) is None:
                    return None
                group = _Group(key, *plan)
            assert group
            first = group.members[0][0] if group.members else environ
            if group.executor is Executor.PYTHON and not self._admission.reserve(group.executor, first):
                return None
            self._open[key], outcome = group, asyncio.get_running_loop().create_future()
            group.members.append((environ, body, outcome))
        if is_new:
            self._admission.turns.add(partial(self._submit, group, 1))
        return outcome

    def _submit(self, group: _Group, seen: int) -> None:
        """Answer a group, unless it has grown since it had `seen` members. More may then be on their way in."""
        if seen < len(group.members) < group.most:
            again = partial(self._submit, group, len(group.members))
            asyncio.get_running_loop().call_soon(self._admission.turns.add, again)
        else:
            first = group.members[0][0]
            self._admission.submit(
                partial(self._answer, group), group.executor, first, partial(_settle, group)
            )

    def _answer(self, group: _Group) -> list[Reply | None]:
        with self._closing:
            if self._open.get(group.key) is group:
                del self._open[group.key]
        requests, bodies, _ = zip(*group.members, strict=True)
        passed = requests[0] | {BODIES: bodies}
        if group.executor is Executor.PYTHON:
            passed[log.LANE] = group.executor
            self._admission.threads_for(group.executor, passed).give_up(len(requests) - 1)
        elif self._passes.plan(passed) is None:  # Its model has changed while it waited.
            return [None] * len(requests)
        reply, route = self._passes.run(passed)
        if reply.status != 200 or not any(reply.parts):
            return [None] * len(requests)
        passed[log.LINE]["rows"] = 1
        answered = [pair for pair in zip(requests, reply.parts, strict=True) if pair[1]]
        replies = iter(self._passes.replies(passed, reply, route, answered))
        return [next(replies) if part else None for part in reply.parts]

    def refuse(self, environ: WSGIEnvironment) -> Reply:
        """The 503 for a request that there is no room for. Flask words it once, for all that are like it."""
        key = environ["REQUEST_METHOD"], environ["PATH_INFO"], environ.get("HTTP_ORIGIN")
        if key not in self._refusals:
            if len(self._refusals) >= REFUSALS_KEPT:
                self._refusals.clear()
            passed = environ.copy()
            reply, route = self._admission.run_now(partial(self._passes.run, passed), passed)
            self._refusals[key] = {log.LINE: passed[log.LINE]}, reply, route
        passed, reply, route = self._refusals[key]
        return self._passes.replies(passed, reply, route, [(environ, b"".join(reply.parts))])[0]


def _settle(group: _Group, replies: list[Reply | None] | None) -> None:
    for at, (_, _, outcome) in enumerate(group.members):
        if not outcome.done():
            outcome.set_result(replies[at] if replies else None)
