"""JSON lines on standard output. Nothing from a request's body, path or query goes into one.

A line never holds up a request. If it would, it is dropped and counted.
"""

import atexit
import os
import select
import stat
import threading
import time
from collections import deque
from datetime import UTC, datetime
from functools import cache
from typing import Any
from wsgiref.types import WSGIEnvironment

import orjson

# Keys of a request's environ. The last two are set only by `paceptron serve`.
LINE = "paceptron.log"
LANE = "paceptron.lane"  # its executor, unless that is the event loop
ARRIVED_AT = "paceptron.arrived_at"  # the `perf_counter` when it was whole, or was refused
STDOUT = 1
MAX_WAITING_LINES = 10_000
PAUSE_SECONDS = 0.02
LAST_SECONDS = 0.5  # for the lines that are still waiting when the process ends


class _Output:
    """Standard output. A file is written at once, but a pipe, socket or terminal may block, so a thread does it."""

    def __init__(self) -> None:
        self._waiting: deque[bytes] = deque()
        self._dropped, self._counting = 0, threading.Lock()
        self._ending = False
        self._writer: threading.Thread | None = None
        if _may_block():
            self._writer = threading.Thread(target=self._keep_writing, daemon=True)
            self._writer.start()
            atexit.register(self._finish, self._writer)

    def add(self, lines: list[bytes]) -> None:
        if self._writer is None:
            self._write(b"".join(lines))
        elif len(self._waiting) < MAX_WAITING_LINES:
            self._waiting += lines
        else:
            self._drop(len(lines))

    def take_dropped(self) -> int:
        if not self._dropped:
            return 0
        with self._counting:
            dropped, self._dropped = self._dropped, 0
        return dropped

    def _drop(self, count: int) -> None:
        with self._counting:
            self._dropped += count

    def _write(self, lines: bytes) -> None:
        try:
            while lines:
                lines = lines[os.write(STDOUT, lines) :]
        except OSError:  # a full disk or a closed pipe
            self._drop(lines.count(b"\n"))

    def _keep_writing(self) -> None:
        while self._waiting or not self._ending:
            if not self._waiting:
                time.sleep(PAUSE_SECONDS)
                continue
            lines = self._waiting.popleft()
            # A pipe takes so many bytes in one piece, so workers' lines do not mix.
            while self._waiting and len(lines) + len(self._waiting[0]) <= select.PIPE_BUF:
                lines += self._waiting.popleft()
            self._write(lines)

    def _finish(self, writer: threading.Thread) -> None:
        self._ending = True
        writer.join(LAST_SECONDS)


def _may_block() -> bool:
    try:
        return not stat.S_ISREG(os.fstat(STDOUT).st_mode)
    except OSError:
        return False


@cache
def _output() -> _Output:
    os.register_at_fork(after_in_child=_output.cache_clear)  # a thread does not survive a fork
    return _Output()


def write(event: str, *each: dict[str, Any]) -> None:
    """A line with each of these sets of fields."""
    head = {"time": datetime.now(UTC), "event": event}
    _output().add([orjson.dumps(head | fields, option=orjson.OPT_APPEND_NEWLINE) for fields in each])


def take_dropped() -> int:
    """How many lines were dropped since the last call."""
    return _output().take_dropped()


def line_of(environ: WSGIEnvironment) -> dict[str, Any]:
    """The fields that will be logged for a request, for its handlers to add to."""
    line: dict[str, Any] = environ[LINE]
    return line
