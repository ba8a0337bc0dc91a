"""Replaying a candidate on the record of predictions, to see how many decisions would change before any label exists.

It works outwards from the moment at which it starts, through older rows and through new ones, a step at a time.
"""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import orjson

from paceptron.arrays import Floats
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.monitoring.cached_outcomes import scorable
from paceptron.monitoring.cases import parsed
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import names_of
from paceptron.monitoring.record import ROWS_A_STEP, Prediction, Record

MOST_ROWS = 100_000


@dataclass(frozen=True)
class Replay:
    rows: int = about("The recorded rows that both versions have answered.", 0)
    changed: int = about("Those on which their predictions differ.", 0)
    changes: dict[str, dict[str, int]] = about(
        "The same, by the live version's class and then the candidate's.", default_factory=dict
    )
    unreadable: int = about("Recorded rows that one of them cannot read.", 0)
    is_pending: bool = about(f"Whether more are to come. It ends at about {MOST_ROWS:,}.", False)

    def plus(self, pairs: Counter[tuple[str, str]], unreadable: int) -> "Replay":
        changes = {was: dict(now) for was, now in self.changes.items()}
        for (was, now), count in pairs.items():
            if was != now:
                changes.setdefault(was, {})[now] = changes.get(was, {}).get(now, 0) + count
        changed = sum(sum(now.values()) for now in changes.values())
        return Replay(self.rows + pairs.total(), changed, changes, self.unreadable + unreadable)


@dataclass(frozen=True)
class _State:
    versions: list[str]
    start: int  # The rows with numbers from here up to `end` are done.
    end: int
    found: Replay = field(default_factory=Replay)


def _stored(sql: Transaction, model: str) -> bytes | None:
    rows = sql.run("SELECT state FROM paceptron_replays WHERE model = ?", model)
    return rows[0][0] if rows else None


def advance(database: Database, live: Model, candidate: Model, seconds: float) -> Replay:
    """Go on with the replay for about so long, and return what it has found. Any worker may take the next step."""
    deadline, versions = time.monotonic() + seconds, [live.version, candidate.version]
    while True:
        with database.reading() as sql:
            kept, stored = Record.read(sql), _stored(sql, live.name)
            state = _State(versions, kept.last + 1, kept.last + 1)
            if stored and (fields := orjson.loads(stored))["versions"] == versions:
                state = _State(**fields | {"found": Replay(**fields["found"])})
            is_done = state.start <= kept.first and state.end > kept.last
            if is_done or state.found.rows + state.found.unreadable >= MOST_ROWS:
                return state.found
            if time.monotonic() > deadline:
                return replace(state.found, is_pending=True)
            start, end = (
                max(kept.first, state.start - ROWS_A_STEP),
                min(kept.last + 1, max(kept.first, state.end) + ROWS_A_STEP),
            )
            rows = kept.between(sql, live.name, start, state.start) + kept.between(
                sql, live.name, state.end, end
            )
            names = {layout: names_of(sql, layout) for layout in {row.layout for row in rows}}
        pairs = _pairs(live, candidate, rows, names)
        state = _State(
            versions, min(start, state.start), end, state.found.plus(pairs, len(rows) - pairs.total())
        )
        with database.writing() as sql:
            # This write also locks the row. Another worker may have taken the same step meanwhile.
            sql.run(
                "INSERT INTO paceptron_replays (model) VALUES (?) "
                "ON CONFLICT (model) DO UPDATE SET model = excluded.model",
                live.name,
            )
            if _stored(sql, live.name) == stored:
                sql.run(
                    "UPDATE paceptron_replays SET state = ? WHERE model = ?", orjson.dumps(state), live.name
                )


def _pairs(
    live: Model, candidate: Model, rows: list[Prediction], names: dict[str, list[str]]
) -> Counter[tuple[str, str]]:
    """How often each pair of predictions comes, on the rows that both versions can read."""
    pairs: Counter[tuple[str, str]] = Counter()
    for layout in names:
        values = parsed([row.features for row in rows if row.layout == layout])
        read = [scorable(model, names[layout], values) for model in (live, candidate)]
        if (both := read[0][2] & read[1][2]).any():
            pairs.update(zip(*(_predictions(model, X[both]) for model, X, _ in read), strict=True))
    return pairs


def _predictions(model: Model, X: Floats) -> list[str]:
    labels: list[str] = np.array(list(map(str, model.schema.classes)))[
        model.rule.predicted(model.scores(X))
    ].tolist()
    return labels
