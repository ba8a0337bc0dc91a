"""Whether a version's traffic is like its held-out rows: the test, its stored state, and its bins for a reader.

Each event's share has a sequential test against the reference's limits, which spent half of delta. The other half is
divided among the groups of events: a group has drifted once its mean e-value reaches 2 * n_groups / delta.
"""

import io
import time
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices
from paceptron.guarantees import sequential
from paceptron.model import Model
from paceptron.model.reference import Events, Reference
from paceptron.model.report import about
from paceptron.monitoring import days
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import day_of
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
    # (2, n_events, n_bets): the log e-processes against the upper limits and the lower. The name is a stored key.
    log_wealth: Floats
    recent: Floats  # (n_events,): shares, in which a row's weight fades over `RECENT_ROWS`
    at_alarm: Floats  # (n_events,): what `recent` was when the event's group was named
    alarm_rows: Indices  # (n_groups,): the rows counted by then, or 0

    @classmethod
    def none(cls, model: Model) -> "Drift":
        events = groups = 0
        if model.reference is not None:
            events, groups = len(model.reference.shares), len(events_of(model).group_names)
        answers = np.zeros(len(model.schema.classes) + 2)
        log_e, shares = sequential.no_evidence(2, events), np.zeros(events)
        return cls(0, 0, 0, answers, log_e, shares, shares.copy(), np.zeros(groups, np.intp))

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
        by_event = sequential.e_value(self.log_wealth).mean(axis=0)
        e_values = np.bincount(groups, by_event, n_groups) / np.bincount(groups, minlength=n_groups).clip(1)
        newly = (e_values >= 2 * n_groups / reference.delta) & (self.alarm_rows == 0)
        self.alarm_rows[newly] = self.rows
        self.at_alarm[newly[groups]] = self.recent[newly[groups]]


def record(database: Database, traffic: Traffic, model: Model) -> None:
    """Move a worker's counts of one version into the database.

    They stay with the worker if the database cannot be locked. After that, a failure loses them, which is better than
    counting them twice.
    """
    key = model.name, model.version
    with database.writing() as sql:
        sql.run(  # this write also locks the row, so that other workers wait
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
        for block in (blocks := traffic.take(model)):
            drift.add(block)
        if blocks:
            days.add(sql, model, day_of(time.time()), blocks)
        sql.run(
            "UPDATE paceptron_traffic SET drifted = ?, state = ? WHERE model = ? AND version = ?",
            len(drift.named),
            drift.packed(),
            *key,
        )


@dataclass(frozen=True)
class Bin:
    label: str
    reference: float = about("Its share of the held-out rows.")
    at_alarm: float = about(f"Its share of about the last {RECENT_ROWS} rows before the alarm.")
    recent: float = about("The same, now.")


@dataclass(frozen=True)
class DriftedGroup:
    name: str
    alarm_at_row: int
    bins: list[Bin]


def drifted_group(model: Model, drift: Drift, group: int) -> DriftedGroup:
    assert model.reference is not None
    events = events_of(model)
    shares = np.column_stack([model.reference.shares, drift.at_alarm, drift.recent])[events.groups == group]
    labels, shares = _bins(events, group, shares)
    bins = [Bin(label, *row) for label, row in zip(labels, shares.clip(0, 1).round(6).tolist(), strict=True)]
    return DriftedGroup(events.group_names[group], int(drift.alarm_rows[group]), bins)


def _bins(events: Events, group: int, shares: Floats) -> tuple[list[str], Floats]:
    """The labels and shares of bins that do not overlap, from the shares of the group's events."""
    schema = events.schema
    if group == len(schema.features):
        return list(map(str, schema.classes)), shares
    if group > len(schema.features):
        several = group == len(schema.features) + 1
        labels = ["one label", "several labels"] if several else ["no warning", "a warning"]
        return labels, np.vstack([1 - shares, shares])

    feature = schema.features[group]
    missing_label = ["no value"] if feature.nullable else []
    if feature.categories:
        codes = events.categories[schema.category_columns.index(group)]
        listed = [feature.categories[int(code)] for code in codes[np.isfinite(codes)]]
        return [*listed, "any other", *missing_label], shares

    edges = events.edges[np.searchsorted(events.number_columns, group)]
    edges = edges[np.isfinite(edges)]
    at_most, missing = shares[: len(edges)], shares[len(edges) :]
    within = np.diff(np.vstack([at_most, 1 - missing.sum(axis=0)]), axis=0, prepend=0)
    return _ranges(edges.astype(np.float32)) + missing_label, np.vstack([within, missing])


def _ranges(edges: NDArray[np.float32]) -> list[str]:
    """The bins that edges make. Two edges with no number between them make a bin for one value.

    >>> _ranges(np.array([0, np.nextafter(np.float32(1), 0), 1, 5], np.float32))
    ['up to 0', '0 to below 1', '1', '1 to 5', 'over 5']
    """
    if not len(edges):
        return ["any number"]
    texts = [f"{edge:.6g}" for edge in edges]
    just_below = np.flatnonzero(np.nextafter(edges[:-1], np.inf) == edges[1:]).tolist()
    for place in just_below:
        texts[place] = f"below {texts[place + 1]}"
    between = [b if place in just_below else f"{a} to {b}" for place, (a, b) in enumerate(pairwise(texts))]
    return [texts[0] if 0 in just_below else f"up to {texts[0]}", *between, f"over {texts[-1]}"]
