"""A group's events as bins that a person can read, with the held-out rows' shares beside the traffic's."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring.drift import RECENT_ROWS, Drift
from paceptron.monitoring.events import Events
from paceptron.monitoring.traffic import events_of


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
    gap = ["no value"] if feature.nullable else []
    if feature.categories:
        codes = events.categories[schema.category_columns.index(group)]
        listed = [feature.categories[int(code)] for code in codes[np.isfinite(codes)]]
        return [*listed, "any other", *gap], shares

    edges = events.edges[np.searchsorted(events.number_columns, group)]
    edges = edges[np.isfinite(edges)]
    at_most, gaps = shares[: len(edges)], shares[len(edges) :]
    within = np.diff(np.vstack([at_most, 1 - gaps.sum(axis=0)]), axis=0, prepend=0)
    return _ranges(edges.astype(np.float32)) + gap, np.vstack([within, gaps])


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
