"""Traffic and labels by UTC day: the timeline, and the mixes of answers that labels are compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import orjson

from paceptron.arrays import Floats, Indices
from paceptron.guarantees.outcomes import Counted, wrong
from paceptron.model import Model
from paceptron.model.reference import Events
from paceptron.model.report import about
from paceptron.monitoring.database import Transaction
from paceptron.monitoring.labelled_cases import DAY_SECONDS
from paceptron.monitoring.traffic import Tally, events_of
from paceptron.readers.tables.dates import iso

DAYS_KEPT = 400
FEATURES_SHOWN = 5
LEAST_ROWS = 30  # With fewer, every feature is far from its reference by chance.


@dataclass(frozen=True)
class Day:
    """One version's traffic on one day."""

    day: int
    version: str
    mix: list[int]  # as `guarantees.sampling` has it
    moved: dict[str, float]


def days_of(sql: Transaction, model: str) -> list[Day]:
    rows = sql.run("SELECT day, version, mix, moved FROM paceptron_days WHERE model = ? ORDER BY day", model)
    return [Day(day, version, orjson.loads(mix), orjson.loads(moved)) for day, version, mix, moved in rows]


def add(sql: Transaction, model: Model, day: int, tallies: Sequence[Tally]) -> None:
    """Add to the version's day. The caller holds the lock on the version's traffic."""
    key, classes = (model.name, day, model.version), model.schema.classes
    mix = np.sum([tally.summary.strata(classes) for tally in tallies], axis=0)
    # The rows that were binned, and then how many of them each event is true of.
    bins = np.zeros(1 + len(model.reference.shares) if model.reference else 1, np.intp)
    bins += sum(np.append(tally.rows, tally.counts()) for tally in tallies if tally.bins)
    stored = sql.run("SELECT mix, bins FROM paceptron_days WHERE model = ? AND day = ? AND version = ?", *key)
    if stored:
        mix, bins = mix + orjson.loads(stored[0][0]), bins + orjson.loads(stored[0][1])
    else:
        sql.run("DELETE FROM paceptron_days WHERE model = ? AND day <= ?", model.name, day - DAYS_KEPT)
    sql.run(
        "INSERT INTO paceptron_days VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (model, day, version) "
        "DO UPDATE SET mix = excluded.mix, moved = excluded.moved, bins = excluded.bins",
        *key,
        *map(orjson.dumps, (mix.tolist(), _moved(model, bins), bins.tolist())),
    )


def _moved(model: Model, bins: Indices) -> dict[str, float]:
    if model.reference is None or bins[0] < LEAST_ROWS:
        return {}
    moved = distances(events_of(model), bins[1:] / bins[0] - model.reference.shares)
    furthest = np.argsort(-moved, kind="stable")[:FEATURES_SHOWN].tolist()
    return {model.schema.names[column]: round(float(moved[column]), 4) for column in furthest}


def distances(events: Events, changes: Floats) -> Floats:
    """For each feature, the total variation distance that these changes in its events' shares come to.

    That is the share of rows that would have to move to another bin.
    """
    n_edges, width, by_bin = int(np.isfinite(events.edges).sum()), len(events.schema.features), changes.copy()
    # An edge's event holds all the bins below it. The bin above the last edge takes what the others leave.
    follows = np.flatnonzero(np.diff(events.groups[:n_edges]) == 0) + 1
    by_bin[follows] -= changes[follows - 1]
    moved = np.bincount(events.groups, np.abs(by_bin)) + np.abs(np.bincount(events.groups, by_bin))
    return np.asarray(moved[:width] / 2)


@dataclass(frozen=True)
class Period:
    start: str = about("Of a UTC day, by ISO 8601.")
    rows: int = about("The model's traffic.")
    labelled: int = about("The cases that were predicted on it or, if they have no time, that came on it.")
    errors: int = about("Those of them that this version gets wrong.")
    drift: dict[str, float] = about(
        "The features that moved most, each with the share of rows that lie in other bins than the held-out rows do."
    )
    versions: list[str] = about("Those that answered its traffic, the busiest first.")


def periods(days: Sequence[Day], cases: Counted) -> list[Period]:
    """The latest days with any traffic or label, oldest first."""
    traffic: dict[int, list[Day]] = {}
    for day in sorted(days, key=lambda day: -sum(day.mix)):
        traffic.setdefault(day.day, []).append(day)
    labelled, places = np.unique(cases.records["day"], return_inverse=True)
    totals = [
        np.bincount(places, cases.counts * part, len(labelled)).astype(int).tolist()
        for part in (1, wrong(cases.records))
    ]
    labels = dict(zip(labelled.tolist(), zip(*totals, strict=True), strict=True))
    found = []
    for number in sorted(traffic.keys() | labels.keys())[-DAYS_KEPT:]:
        own, (rows, errors) = traffic.get(number, []), labels.get(number, (0, 0))
        moved, versions = own[0].moved if own else {}, [day.version for day in own]
        found.append(
            Period(iso(number * DAY_SECONDS), sum(sum(day.mix) for day in own), rows, errors, moved, versions)
        )
    return found
