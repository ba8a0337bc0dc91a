"""Where a request's work is done, and the memory that waiting bodies and replies may take."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from enum import StrEnum, auto
from threading import Event
from typing import TypeVar

Result = TypeVar("Result")

TURN_SECONDS = 0.01
MAX_WAIT_SECONDS = 10

MAX_HOLDERS = 4096


class Executor(StrEnum):
    """Where a request runs. Its line in the log gives this as `lane`, unless it is the event loop."""

    LOOP = auto()  # a few milliseconds at most
    HEAVY = auto()  # costly predictions
    PYTHON = auto()  # any prediction of a Python model, on that model's own thread
    DATABASE = auto()  # feedback and /monitor
    DESCRIBING = auto()  # /model-info, /openapi.json, /metrics and the pages
    LOADING = auto()  # reading a version from the store
    OWN = auto()  # any route that is not ours


class Turns:
    """Quick jobs on the event loop, in order. Between turns the loop attends to its sockets and to probes.

    Running several back to back also keeps the processor's caches warm.
    """

    def __init__(self) -> None:
        self._waiting: deque[Callable[[], object]] = deque()
        self.waiting_bytes = 0
        self._accepting = False
        self._last_turn = 0.0

    def stand_back(self) -> None:
        """Put off the next turn, as a connection has just come.

        uvloop accepts one connection at a time, so a turn between each would keep probes out.
        """
        self._accepting = True

    def add(self, job: Callable[[], object]) -> None:
        """Queue a job that raises nothing."""
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._take_turn)
        self._waiting.append(job)

    def run(self, job: Callable[[], Result], size: int = 0) -> asyncio.Future[Result]:
        """`size` is that of the body which the job holds while it waits."""
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()

        def settle() -> None:
            self.waiting_bytes -= size
            if not outcome.cancelled():
                try:
                    outcome.set_result(job())
                except Exception as error:
                    outcome.set_exception(error)

        self.waiting_bytes += size
        self.add(settle)
        return outcome

    def _take_turn(self) -> None:
        if not self._accepting or time.perf_counter() > self._last_turn + TURN_SECONDS:
            self._run_jobs()
            self._last_turn = time.perf_counter()
        self._accepting = False
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._take_turn)

    def _run_jobs(self) -> None:
        end = time.perf_counter() + TURN_SECONDS
        while self._waiting and time.perf_counter() < end:
            self._waiting.popleft()()


class Threads:
    """Threads behind a queue, which is full at `most_waiting` jobs or once its oldest has waited too long."""

    def __init__(self, count: int, most_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(count)  # its threads start with its first jobs, so after the fork
        self._most_waiting = most_waiting
        self._arrivals: deque[float] = deque()

    def reserve(self) -> bool:
        """Take a place in the queue for a job that `run` is about to get, if there is one."""
        if self.fullness() >= 1:
            return False
        self._arrivals.append(time.monotonic())
        return True

    def run(self, job: Callable[[], Result]) -> asyncio.Future[Result]:
        def start() -> Result:
            self._arrivals.popleft()
            return job()

        return asyncio.get_running_loop().run_in_executor(self._pool, start)

    def give_up(self, places: int) -> None:
        """Free the places of requests that are answered by another's job."""
        for _ in range(places):
            self._arrivals.popleft()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for one of these threads and keep it idle, for work that is running on another thread already."""
        begun, ended = Event(), Event()

        def stand_idle() -> None:
            self._arrivals.popleft()
            begun.set()
            ended.wait()

        self._pool.submit(stand_idle)
        try:
            begun.wait()
            yield
        finally:
            ended.set()

    def fullness(self) -> float:
        """From 0 when nothing waits, to 1 or more when no more may."""
        try:
            waited = time.monotonic() - self._arrivals[0]
        except IndexError:
            return 0
        return max(len(self._arrivals) / self._most_waiting, waited / MAX_WAIT_SECONDS)


class ByteBudget:
    """The memory for bodies that wait for an answer, or for replies that wait for a reader.

    Only the event loop changes it. Any thread may ask it a question.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._held = 0
        self._shares: dict[Hashable, int] = {}

    def fits(self, size: int, holder: Hashable = None) -> bool:
        """Whether `holder` may hold `size` bytes in all.

        Nothing may take over half of what is free, so that large transfers that stall do not shut out smaller ones.
        What is too large for that rule goes in once the budget is three quarters empty.
        """
        if holder not in self._shares and len(self._shares) >= MAX_HOLDERS:
            return False
        free = self._capacity - self._held + self._shares.get(holder, 0)
        return free >= min(2 * size, 0.75 * self._capacity)

    def hold(self, size: int, holder: Hashable) -> None:
        """Record all that `holder` now holds."""
        self._held += size - self._shares.get(holder, 0)
        self._shares[holder] = size

    def release(self, holder: Hashable) -> None:
        self._held -= self._shares.pop(holder, 0)

    def is_crowded(self) -> bool:
        return self._held > 0.75 * self._capacity or len(self._shares) > 0.75 * MAX_HOLDERS
