"""Whether a version's traffic is like its held-out rows.

Half of delta went to the reference's limits. The rest is divided among the groups of events: a group is named
when the mean wealth of the bets against its limits reaches 2 * n_groups / delta.
"""

import io
import time
from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.guarantees import sequential
from paceptron.model import Model
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.reference import Reference
from paceptron.monitoring.traffic import Tally, Traffic, events_of

RECENT_ROWS = 200
VERSIONS_KEPT = 20  # of a model, the last that had traffic


@dataclass(eq=False)
class Drift:
    """All that is kept of a version's traffic. Without a reference there are no events and no groups."""

    rows: int
    binned_rows: int
    blocks: int
    answers: Floats  # `Summary.mix`
    log_wealth: Floats  # (2, n_events, n_bets): against the upper limits, and against the lower
    recent: Floats  # (n_events,): shares, in which a row's weight fades over `RECENT_ROWS`
    at_alarm: Floats  # (n_events,): what `recent` was when the event's group was named
    alarm_rows: Indices  # (n_groups,): the rows counted by then, or 0

    @classmethod
    def none(cls, model: Model) -> "Drift":
        events = groups = 0
        if model.reference is not None:
            events, groups = len(model.reference.shares), len(events_of(model).group_names)
        answers = np.zeros(len(model.schema.classes) + 2)
        wealth, shares = sequential.no_wealth(2, events), np.zeros(events)
        return cls(0, 0, 0, answers, wealth, shares, shares.copy(), np.zeros(groups, np.intp))

    @classmethod
    def read(cls, sql: Transaction, model: Model) -> "Drift":
        rows = sql.run(
            "SELECT state FROM paceptron_traffic WHERE model = ? AND version = ?", model.name, model.version
        )
        if not rows or rows[0][0] is None:
            return cls.none(model)
        with np.load(io.BytesIO(rows[0][0]), allow_pickle=False) as stored:
            return cls(**{name: array if array.ndim else array.item() for name, array in stored.items()})

    def packed(self) -> bytes:
        state = io.BytesIO()
        np.savez(state, allow_pickle=False, **vars(self) | {"log_wealth": self.log_wealth.astype(np.float32)})
        return state.getvalue()

    @property
    def named(self) -> list[int]:
        """The groups that have drifted, the earliest first."""
        groups = np.flatnonzero(self.alarm_rows)
        named: list[int] = groups[np.argsort(self.alarm_rows[groups], kind="stable")].tolist()
        return named

    def add(self, block: Tally) -> None:
        model = block.model
        self.rows += block.rows
        self.answers += block.summary.mix(model.schema.classes)
        if block.bins and model.reference:
            self._test(model.reference, events_of(model).groups, block.counts(), block.rows)

    def _test(self, reference: Reference, groups: Indices, counts: Indices, rows: int) -> None:
        self.blocks += 1
        self.binned_rows += rows
        self.log_wealth = sequential.after_block(
            self.log_wealth, self.blocks, [counts, rows - counts], rows, [reference.high, 1 - reference.low]
        )
        weight = np.expm1(-rows / RECENT_ROWS) / np.expm1(-self.binned_rows / RECENT_ROWS)
        self.recent += weight * (counts / rows - self.recent)

        n_groups = len(self.alarm_rows)
        by_event = sequential.mean_wealth(self.log_wealth).mean(axis=0)
        wealth = np.bincount(groups, by_event, n_groups) / np.bincount(groups, minlength=n_groups).clip(1)
        newly = (wealth >= 2 * n_groups / reference.delta) & (self.alarm_rows == 0)
        self.alarm_rows[newly] = self.rows
        self.at_alarm[newly[groups]] = self.recent[newly[groups]]


def record(database: Database, traffic: Traffic, model: Model) -> None:
    """Move a worker's counts of one version into the database.

    They stay with the worker if the database cannot be locked. After that they are lost sooner than counted twice.
    """
    key = model.name, model.version
    with database.writing() as sql:
        sql.run(  # which also makes other workers wait
            "INSERT INTO paceptron_traffic (model, version, counted_at) VALUES (?, ?, ?) "
            "ON CONFLICT (model, version) DO UPDATE SET counted_at = excluded.counted_at",
            *key,
            time.time(),
        )
        drift = Drift.read(sql, model)
        if not drift.rows:
            sql.run(
                "DELETE FROM paceptron_traffic WHERE model = ? AND version NOT IN "
                "(SELECT version FROM paceptron_traffic WHERE model = ? ORDER BY counted_at DESC LIMIT ?)",
                model.name,
                model.name,
                VERSIONS_KEPT,
            )
        for block in traffic.take(model):
            drift.add(block)
        sql.run(
            "UPDATE paceptron_traffic SET drifted = ?, state = ? WHERE model = ? AND version = ?",
            len(drift.named),
            drift.packed(),
            *key,
        )
