"""When each of a model's versions went live, and how: `<store>/<name>/history`, a line of JSON for each."""

import json
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import accumulate

from paceptron.errors import PaceptronError
from paceptron.model.report import now
from paceptron.store.catalogue import Store

HISTORY = "history"


@dataclass(frozen=True)
class Change:
    time: str | None  # by ISO 8601; None for a version that went live before there was a history
    version: str
    how: str


def history_of(store: Store, name: str) -> list[Change]:
    """The changes, oldest first. Lost or damaged lines are passed over, since no answer depends on them."""
    changes = []
    with suppress(OSError):
        for line in (store.folder / name / HISTORY).read_bytes().splitlines():
            with suppress(TypeError, ValueError):
                change = Change(**json.loads(line))
                _moment(change)
                changes.append(change)
    with suppress(PaceptronError):
        if [live := store.live_version(name)] != [change.version for change in changes[-1:]]:
            changes.append(Change(None, live, "went live with no record of how"))
    return changes


def with_change(store: Store, name: str, version: str, how: str) -> bytes:
    """The file as it is to be once this version has gone live."""
    changes = history_of(store, name)
    if not changes or changes[-1].version != version:
        changes.append(Change(now(), version, how))
    return "".join(json.dumps(asdict(change)) + "\n" for change in changes).encode()


def _moment(change: Change) -> float:
    return datetime.fromisoformat(change.time).timestamp() if change.time else float("-inf")


def live_at(changes: Sequence[Change], moments: Sequence[float]) -> list[str]:
    """The version that was live at each moment, or the first for a moment before them all."""
    starts = list(accumulate(map(_moment, changes), max))
    return [changes[max(0, bisect(starts, moment) - 1)].version for moment in moments]
