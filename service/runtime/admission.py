"""Admitting work by its cost.

Every request starts on the event loop. Code that is about to do something slow says so, with `admit` or
`move_to`, and the request starts again on a thread, or gets a 503 if too much is waiting for that thread.
So nothing before such a call may have an effect. Under any server but `paceptron serve` the calls do nothing.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from werkzeug.exceptions import ServiceUnavailable

from paceptron.model import Model
from service.runtime.executors import MAX_HOLDERS, ByteBudget, Executor, Threads, Turns
from service.settings import Settings

Result = TypeVar("Result")

REFUSAL = "paceptron.refusal"  # in the environ of a request whose body was not read: the error to raise
BODY_BYTES = "paceptron.body_bytes"  # in every environ: the size of the body that was read
ARRIVED_AT = (
    "paceptron.arrived_at"  # in every environ: the `perf_counter` when the request was whole, or refused
)
LOOP_BYTES = 256 * 1024  # the largest body that is decoded on the loop
LOOP_MICROSECONDS = 5000
MICROSECONDS_TO_READ_A_VALUE = 0.03
SMALL_REPLY_BYTES = 64 * 1024  # what a connection buffers anyway, and so needs no room

_place: ContextVar[tuple["Admission", Executor] | None] = ContextVar("place", default=None)


class Busy(ServiceUnavailable):
    def __init__(self) -> None:
        super().__init__(
            "The service has no room for this request now. Send it again shortly.", retry_after=1
        )


class _Move(BaseException):
    """Not an `Exception`, so that it passes Flask's error handlers."""

    def __init__(self, lane: Executor) -> None:
        self.lane = lane


class Admission:
    """One worker's lanes and rooms."""

    def __init__(self, settings: Settings) -> None:
        self.bodies, self.replies = (
            ByteBudget(settings.max_waiting_bytes),
            ByteBudget(settings.max_unread_bytes),
        )
        self.turns = Turns()
        self.threads = {
            Executor.HEAVY: Threads(
                1, settings.max_waiting
            ),  # one, so that the memory of jobs does not add up
            Executor.DATABASE: Threads(2, settings.max_waiting),
            Executor.DESCRIBING: Threads(1, settings.max_waiting),
            Executor.LOADING: Threads(1, MAX_HOLDERS),  # every single row comes here while a model warms up
        }

    async def run(self, job: Callable[[], Result], at_once: bool = False) -> Result:
        """Run `job` wherever it asks to be run. `at_once` puts it ahead of those that wait for the loop."""

        def attempt(lane: Executor) -> Result | Executor:
            token = _place.set((self, lane))
            try:
                return job()
            except _Move as move:
                move.__traceback__ = None  # or it makes a cycle with the frame of Flask's that holds it
                return move.lane
            finally:
                _place.reset(token)

        outcome = attempt(Executor.LOOP) if at_once else await self.turns.run(lambda: attempt(Executor.LOOP))
        while isinstance(outcome, Executor):
            outcome = await self.threads[outcome].run(partial(attempt, outcome))
        return outcome


def lane() -> Executor | None:
    """The lane that this code is running in, if it is in a request under `paceptron serve`."""
    place = _place.get()
    return place[1] if place else None


def move_to(wanted: Executor) -> None:
    """Go on only in the lane `wanted`."""
    place = _place.get()
    if place is None or place[1] is wanted:
        return
    admission, _ = place
    if not (admission.replies.fits(0) and admission.threads[wanted].reserve()):
        raise Busy
    raise _Move(wanted)


def leave_loop(wanted: Executor) -> None:
    """Go on in the lane `wanted`, or on whichever thread the request has already."""
    if lane() is Executor.LOOP:
        move_to(wanted)


def admit_heavy() -> None:
    """Call before work whose cost cannot be told beforehand, such as unpacking or reading a file."""
    if lane() is not Executor.DATABASE:
        move_to(Executor.HEAVY)


def admit(
    model: Model, rows: int, reply_bytes: float, *, probabilities: bool = False, explain: bool = False
) -> None:
    """Call before answering so many rows with a reply of about that size."""
    place = _place.get()
    if place is None:
        return
    if reply_bytes > SMALL_REPLY_BYTES and not place[0].replies.fits(int(reply_bytes)):
        raise Busy
    reading = MICROSECONDS_TO_READ_A_VALUE * len(model.schema.features)
    if rows * (reading + model.cost(probabilities=probabilities, explain=explain)) > LOOP_MICROSECONDS:
        admit_heavy()


def is_crowded() -> bool:
    """Whether this worker is near to refusing predictions."""
    place = _place.get()
    if place is None:
        return False
    admission, _ = place
    rooms = admission.bodies, admission.replies
    return admission.threads[Executor.HEAVY].fullness() > 0.75 or any(room.is_crowded() for room in rooms)
