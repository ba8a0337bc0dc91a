"""A worker's thread that does some work in rounds, off the path of its requests."""

import atexit
import threading
from collections.abc import Callable

LAST_ROUND_SECONDS = 2.0  # that a worker which is stopping gives to a thread, unless that asks for more


class Rounds:
    """`work` does one round, raises nothing, and returns the seconds until the next. `finish` runs at a clean stop."""

    def __init__(
        self,
        name: str,
        work: Callable[[], float],
        finish: Callable[[], object] = lambda: None,
        last_seconds: float = LAST_ROUND_SECONDS,
    ) -> None:
        self._name, self._work, self._finish, self._last_seconds = name, work, finish, last_seconds
        self._thread: threading.Thread | None = None
        self._starting, self._stopping = threading.Lock(), threading.Event()

    def start(self) -> None:
        """Call this in a request, since the app is made before the fork, which no thread survives."""
        if self._thread is None:
            with self._starting:
                if self._thread is None:
                    self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                    self._thread.start()
                    atexit.register(self.stop)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(self._last_seconds)

    def _run(self) -> None:
        while not self._stopping.wait(self._work()):
            pass
        self._finish()
