"""Admitting a request to the executor that its cost calls for. It runs there, once.

The app says where each request should run, from its head and its body's size, before Flask sees it. If too much
is waiting for that executor, the request gets a 503. Under any server but `paceptron serve` none of this applies.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import TypeVar
from wsgiref.types import WSGIEnvironment

from werkzeug.exceptions import ServiceUnavailable

from service.runtime.executors import MAX_HOLDERS, ByteBudget, Executor, Threads, Turns
from service.settings import Settings
from service.telemetry import log

Result = TypeVar("Result")
Placer = Callable[[WSGIEnvironment, bytes], Executor]

REFUSAL = "paceptron.refusal"  # in the environ of a request that was not admitted: the error to answer with
PYTHON_MODEL = (
    "paceptron.python_model"  # in the environ of a request that is placed with that model: its name
)
SMALL_REPLY_BYTES = 64 * 1024  # A connection buffers this much anyway, so it needs none of the budget.
OWN_THREADS = 8
SMALL_BODY_BYTES = 8192
MOST_LOOP_BYTES = (
    16 * 2**20
)  # of bodies that wait for the event loop, which gets through them in about half a second

# `create_app` leaves its placer here for the server, since a user's factory may wrap the app in anything.
placer: ContextVar[Placer] = ContextVar("placer", default=lambda environ, body: Executor.OWN)


class Busy(ServiceUnavailable):
    def __init__(self) -> None:
        super().__init__(
            "The service has no room for this request now. Send it again shortly.", retry_after=1
        )


@dataclass(eq=False, slots=True)
class _Running:
    admission: "Admission"
    executor: Executor
    environ: WSGIEnvironment
    held: ExitStack | None = None  # on a thread, what to let go of when the request ends


_running: ContextVar[_Running | None] = ContextVar("running", default=None)


class Admission:
    """One worker's executors, and its budgets for the bodies and the replies that wait."""

    def __init__(self, settings: Settings, place: Placer) -> None:
        self._place = place
        self.bodies, self.replies = (
            ByteBudget(settings.max_waiting_bytes),
            ByteBudget(settings.max_unread_bytes),
        )
        self.turns = Turns()
        self.threads = {
            # Heavy jobs get one thread, so that their memory does not add up.
            Executor.HEAVY: Threads(1, settings.max_waiting),
            Executor.DATABASE: Threads(2, settings.max_waiting),
            Executor.DESCRIBING: Threads(1, settings.max_waiting),
            Executor.LOADING: Threads(1, MAX_HOLDERS),  # every single row comes here while a model warms up
            Executor.OWN: Threads(OWN_THREADS, MAX_HOLDERS),
        }
        self._python: dict[str, Threads] = defaultdict(lambda: Threads(1, settings.max_waiting))

    async def run(
        self, job: Callable[[], Result], environ: WSGIEnvironment, body: bytes, at_once: bool
    ) -> Result:
        """Run a request's `job`. `at_once` puts it ahead of those that wait for the event loop."""

        def on_loop() -> Result | Executor:
            """Run the job here, or return its executor. It is placed only now, as its model may have changed."""
            executor = Executor.LOOP if REFUSAL in environ else self._place(environ, body)
            if executor is not Executor.LOOP:
                if self.reserve(executor, environ):
                    return executor
                environ[REFUSAL] = Busy
            return self.run_now(job, environ)

        def on_thread(executor: Executor) -> Result:
            environ[log.LANE] = executor
            with ExitStack() as held:
                return _run(job, _Running(self, executor, environ, held))

        outcome = on_loop() if at_once else await self.turns.run(on_loop, len(body))
        if isinstance(outcome, Executor):
            return await self.threads_for(outcome, environ).run(partial(on_thread, outcome))
        return outcome

    def run_now(self, job: Callable[[], Result], environ: WSGIEnvironment) -> Result:
        return _run(job, _Running(self, Executor.LOOP, environ))

    def submit(
        self,
        job: Callable[[], Result],
        executor: Executor,
        environ: WSGIEnvironment,
        done: Callable[[Result | None], None],
    ) -> None:
        """Run a job whose turn has come. `done` gets its result on the event loop, or None if it fails."""

        def attempt() -> Result | None:
            with suppress(Exception):
                return _run(job, _Running(self, executor, environ))
            return None

        if executor is Executor.LOOP:
            done(attempt())
        else:
            self.threads_for(executor, environ).run(attempt).add_done_callback(
                lambda ended: done(ended.result())
            )

    def has_room_for(self, length: int, request: object) -> bool:
        """Whether a request may hold a body of this length. A single row may even when batches crowd the event loop."""
        is_queue_full = length > SMALL_BODY_BYTES and self.turns.waiting_bytes > MOST_LOOP_BYTES
        return not is_queue_full and self.bodies.fits(length, request)

    def reserve(self, executor: Executor, environ: WSGIEnvironment) -> bool:
        return self.replies.fits(0) and self.threads_for(executor, environ).reserve()

    def threads_for(self, executor: Executor, environ: WSGIEnvironment) -> Threads:
        return self._python[environ[PYTHON_MODEL]] if executor is Executor.PYTHON else self.threads[executor]


def _run(job: Callable[[], Result], running: _Running) -> Result:
    token = _running.set(running)
    try:
        return job()
    finally:
        _running.reset(token)


def refusal() -> type[Exception] | None:
    """The error to answer this request with, if it was not admitted."""
    running = _running.get()
    return running.environ.get(REFUSAL) if running else None


def is_served() -> bool:
    """Whether this code is running in a request under `paceptron serve`."""
    return _running.get() is not None


def admit_heavy() -> None:
    """Call this before slow work in a route of your own, which then takes its turn with the heavy predictions.

    It waits for that turn, or raises a 503 if too many are waiting already. On the event loop it does nothing.
    """
    running = _running.get()
    if running and running.held is not None and running.executor in (Executor.OWN, Executor.LOADING):
        if not running.admission.reserve(Executor.HEAVY, running.environ):
            raise Busy
        running.held.enter_context(running.admission.threads[Executor.HEAVY].turn())
        running.executor = running.environ[log.LANE] = Executor.HEAVY


def admit_reply(size: float) -> None:
    """Raise a 503 unless the byte budget for replies can take one of about this size."""
    running = _running.get()
    if running and size > SMALL_REPLY_BYTES and not running.admission.replies.fits(int(size)):
        raise Busy


def is_crowded() -> bool:
    """Whether this worker is near to refusing predictions."""
    running = _running.get()
    if running is None:
        return False
    admission = running.admission
    budgets = admission.bodies, admission.replies
    return admission.threads[Executor.HEAVY].fullness() > 0.75 or any(
        budget.is_crowded() for budget in budgets
    )
