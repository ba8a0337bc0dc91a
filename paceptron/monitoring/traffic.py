"""A worker's counts of the rows that it has answered, until they go to the database. No row is kept for long."""

import threading
from functools import lru_cache

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.model import Model
from paceptron.monitoring.events import Events, Summary

# Rows wait until they have about this many values, since binning a few costs nearly as much as binning these.
WAITING_CELLS = 2**13
# Requests share a block until it has so many rows.
BLOCK_ROWS = 100
# Beyond this, the oldest blocks are joined. Each costs a step of the drift test.
MOST_BLOCKS = 4


@lru_cache(32)
def events_of(model: Model) -> Events:
    assert model.reference is not None
    return Events(model.schema, model.reference.edges, model.reference.categories)


class Tally:
    """The counts of one request, or of several. A request is never split, so its rows may come sorted."""

    __slots__ = ("_binned", "_bins", "_cells", "_waiting", "model", "rows", "summary")

    def __init__(self, model: Model, bins: bool = True) -> None:
        """Without `bins`, only the answers are counted."""
        self.model, self.rows, self.summary = model, 0, Summary({})
        self._bins = bins and model.reference is not None
        self._waiting: list[Floats] = []
        self._cells = 0  # in the rows that wait
        self._binned: Indices | int = 0

    def add(self, X: Floats, summary: Summary) -> None:
        self.rows += len(X)
        self.summary.add(summary)
        if self._bins and X.size >= WAITING_CELLS:
            self._binned += events_of(self.model).feature_counts(X)
        elif self._bins:
            self._waiting.append(X.copy())  # so as not to hold on to a request's body
            self._cells += X.size
            if self._cells >= WAITING_CELLS:
                self._bin_waiting()

    def absorb(self, other: "Tally") -> None:
        self.rows += other.rows
        self.summary.add(other.summary)
        self._binned += other._binned
        self._waiting += other._waiting
        self._cells += other._cells
        if self._cells >= WAITING_CELLS:
            self._bin_waiting()

    def counts(self) -> Indices:
        """For each of the reference's events."""
        if self._waiting:
            self._bin_waiting()
        return np.append(self._binned, self.summary.events(self.model.schema.classes))

    def _bin_waiting(self) -> None:
        self._binned += events_of(self.model).feature_counts(np.concatenate(self._waiting))
        self._waiting, self._cells = [], 0


class Traffic:
    """Each version's blocks. Where one ends depends on the requests' sizes and times, never on their rows."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str, str], list[Tally]] = {}
        self._lock = threading.Lock()

    def add(self, request: Tally) -> None:
        with self._lock:
            blocks = self._blocks.setdefault((request.model.name, request.model.version), [])
            if blocks and blocks[-1].rows < BLOCK_ROWS:
                blocks[-1].absorb(request)
                return
            blocks.append(request)
            if len(blocks) > MOST_BLOCKS:
                blocks[0].absorb(blocks.pop(1))

    def models(self) -> list[Model]:
        with self._lock:
            return [blocks[0].model for blocks in self._blocks.values()]

    def take(self, model: Model) -> list[Tally]:
        with self._lock:
            return self._blocks.pop((model.name, model.version), [])
