"""A worker's counts of the rows that it has answered, until they go to the database. No row is kept for long."""

import threading
from collections import Counter, deque
from functools import lru_cache

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.model import Model
from paceptron.model.answers import Summary
from paceptron.model.reference import Events

# Rows wait until they have about this many values, since binning a few costs nearly as much as binning these.
WAITING_CELLS = 2**13
# Single rows are filed so many at a time, which takes far less time than filing each as it comes.
SINGLE_ROWS_AT_ONCE = 64
# Requests share a block until it has so many rows.
BLOCK_ROWS = 100
# Beyond this, the oldest blocks are joined. Each costs a step of the drift test.
MOST_BLOCKS = 4
# Once so many values wait for the database, further requests are counted but not binned. They would add little
# to the test, and a seventh to the cost of a batch.
MOST_CELLS = 2**22


@lru_cache(32)
def events_of(model: Model) -> Events:
    assert model.reference is not None
    return Events(model.schema, model.reference.edges, model.reference.categories)


class Tally:
    """The counts of one request, or of several. A request is never split, so its rows may come sorted."""

    __slots__ = ("_binned", "_cells", "_waiting", "bins", "model", "rows", "summary")

    def __init__(self, model: Model, bins: bool = True) -> None:
        """Without `bins`, only the answers are counted."""
        self.model, self.rows, self.summary = model, 0, Summary({})
        self.bins = bins and model.reference is not None
        self._waiting: list[Floats] = []
        self._cells = 0  # in the rows that wait
        self._binned: Indices | int = 0

    def add(self, X: Floats, summary: Summary) -> None:
        self.rows += len(X)
        self.summary.add(summary)
        if not self.bins:
            return
        if X.size >= WAITING_CELLS:
            self._binned += events_of(self.model).feature_counts(X)
        else:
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
        """How many of the rows each of the reference's events is true of."""
        if self._waiting:
            self._bin_waiting()
        return np.append(self._binned, self.summary.events(self.model.schema.classes))

    def _bin_waiting(self) -> None:
        self._binned += events_of(self.model).feature_counts(np.concatenate(self._waiting))
        self._waiting, self._cells = [], 0


class Traffic:
    """Each version's tallies since they were last taken.

    Which requests are binned, and where a block ends, depends on their sizes and times and never on their rows.
    """

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], list[Tally]] = {}  # the requests not binned, then the blocks
        self._cells: Counter[tuple[str, str]] = Counter()
        self._arrived: deque[Tally] = deque()
        self._lock = threading.Lock()

    def begin(self, model: Model) -> Tally:
        """A tally for a request, to be added if all its rows prove valid."""
        return Tally(model, self._cells.get((model.name, model.version), 0) < MOST_CELLS)

    def add(self, request: Tally) -> None:
        self._arrived.append(request)
        if request.rows > 1 or len(self._arrived) >= SINGLE_ROWS_AT_ONCE:
            with self._lock:
                self._file_arrivals()

    def models(self) -> list[Model]:
        with self._lock:
            self._file_arrivals()
            return [tallies[0].model for tallies in self._tallies.values()]

    def take(self, model: Model) -> list[Tally]:
        with self._lock:
            self._file_arrivals()
            del self._cells[model.name, model.version]
            return self._tallies.pop((model.name, model.version), [])

    def _file_arrivals(self) -> None:
        while self._arrived:
            self._file(self._arrived.popleft())

    def _file(self, request: Tally) -> None:
        model = request.model
        key = model.name, model.version
        if key not in self._tallies:
            self._tallies[key] = [Tally(model, bins=False)]
        tallies = self._tallies[key]
        self._cells[key] += request.rows * len(model.schema.features)
        if not request.bins:
            tallies[0].absorb(request)
        elif tallies[-1].bins and tallies[-1].rows < BLOCK_ROWS:
            tallies[-1].absorb(request)
        else:
            tallies.append(request)
            if len(tallies) > 1 + MOST_BLOCKS:
                tallies[1].absorb(tallies.pop(2))
