"""An ONNX graph as a scorer. It takes the coded rows as they are, and gives their scores.

ONNX Runtime is imported only here, and only when a graph first has to run.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput
from paceptron.scorers.shapley import Walks

FATAL_ONLY = 4  # ONNX Runtime's own log may quote a row's values

INPUT = "rows"
# A graph may widen its rows many times over, so it is given few at once.
BLOCK_ROWS = 1024
# Until a graph is open, its cost is unknown, and even one row has to wait for the opening.
UNOPENED_MICROSECONDS = 5000.0
NO_SCORE = (
    "The model cannot score a row: one of its steps has no result for a value, such as the logarithm of a "
    "negative number, or a fraction where it takes whole numbers. Check the values."
)


def is_loaded() -> bool:
    return "onnxruntime" in sys.modules


def open_session(graph: bytes) -> Any:
    """A session on one thread, with telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
    options.enable_cpu_mem_arena = False  # an arena keeps the memory of the largest batch for good
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Graph:
    explained_by = "sampled_shapley"

    def __init__(self, onnx: bytes, background: Floats) -> None:
        self.onnx = onnx
        self.background = background  # the rows that an explanation compares with
        self._session: Any = None
        self._microseconds = UNOPENED_MICROSECONDS
        self._opening = threading.Lock()

    def __reduce__(self) -> tuple[type["Graph"], tuple[bytes, Floats]]:
        """A copy opens a session of its own, since neither a session nor a lock can be copied."""
        return Graph, (self.onnx, self.background)

    def cost(self, explain: bool) -> float:
        if explain:
            width: int = self.background.shape[1]
            return self._walks.stops * (self._microseconds + 0.005 * width)
        return self._microseconds

    def scores(self, X: Floats, Z: Floats | None = None) -> Floats:
        if len(X) > BLOCK_ROWS:
            starts = range(0, len(X), BLOCK_ROWS)
            blocks: list[Floats] = [self.scores(X[start : start + BLOCK_ROWS]) for start in starts]
            return np.vstack(blocks)
        session = self._session or self.open()
        try:
            scores: Floats = session.run(None, {INPUT: X})[0]
        except Exception:  # It has run on other rows, so these are at fault. Its own message may quote them.
            raise InvalidInput(NO_SCORE) from None
        if not np.isfinite(scores).all():
            raise InvalidInput(NO_SCORE)
        return scores

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        return self._walks.contributions(self.scores, X, classes)

    @cached_property
    def _walks(self) -> Walks:
        return Walks(self.background)

    def can_open(self) -> bool:
        """Whether the graph opens, without keeping a session.

        It is tried in a child process where possible, so that one that is yet to fork its workers never loads ONNX
        Runtime.
        """
        if is_loaded() or threading.active_count() > 1:  # a child could then inherit a lock that is held
            return self._copy_opens()
        if child := os.fork():
            return os.waitpid(child, 0)[1] == 0
        opens = False
        try:
            opens = self._copy_opens()
        finally:
            os._exit(0 if opens else 1)

    def _copy_opens(self) -> bool:
        with suppress(Exception):
            Graph(self.onnx, self.background).open()
            return True
        return False

    def open(self) -> Any:
        """Open the session, and time it on this machine."""
        with self._opening:
            if self._session is None:
                session = open_session(self.onnx)
                session.run(None, {INPUT: self.background[:1]})  # the first run is slower than the rest
                start = time.thread_time()
                session.run(None, {INPUT: self.background})
                self._microseconds = 1e6 * (time.thread_time() - start) / len(self.background)
                self._session = session
        return self._session
