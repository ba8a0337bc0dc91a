"""Each version's last full verdict, in a form that every worker can afford to read every few seconds."""

import time
from dataclasses import dataclass, field

import orjson

from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import LabelledCases

Key = tuple[str, str]  # a model's name and a version
FRESH_SECONDS, BROKEN_SECONDS = 300, 10


@dataclass(frozen=True)
class CachedVerdict:
    broken: bool = False
    rows: int = 0
    risk: list[float] = field(default_factory=lambda: [0.0, 1.0])
    not_random: bool = False
    is_selective: bool = False  # whether the version's own traffic shows that its answers chose the labels
    found_at: float = field(default=0, compare=False)

    @property
    def is_stale(self) -> bool:
        """A verdict also changes with traffic, which can show an alarm's labels to be biased, and as days complete."""
        return time.time() - self.found_at > (BROKEN_SECONDS if self.broken else FRESH_SECONDS)


@dataclass(frozen=True)
class Overview:
    """What the database holds of every model: its counts of labelled cases, cached verdicts and drift."""

    labelled: dict[str, LabelledCases] = field(default_factory=dict)
    verdicts: dict[Key, CachedVerdict] = field(default_factory=dict)
    # The revision of the labelled cases from which each verdict was found.
    revisions: dict[Key, int] = field(default_factory=dict)
    drifted: dict[Key, int] = field(default_factory=dict)  # how many groups each version's traffic has named
    announced: dict[Key, str] = field(
        default_factory=dict
    )  # the last status that an alarm gave of each version
    has_alarms: bool = False  # whether any waits for the webhook

    @classmethod
    def read(cls, database: Database) -> "Overview":
        with database.reading() as sql:
            return cls.of(sql)

    @classmethod
    def of(cls, sql: Transaction) -> "Overview":
        labelled = sql.run("SELECT * FROM paceptron_feeds")
        judged = sql.run("SELECT model, version, revision, standing FROM paceptron_standings")
        traffic = sql.run("SELECT model, version, drifted FROM paceptron_traffic")
        announced = sql.run("SELECT model, version, status FROM paceptron_statuses")
        return cls(
            {row[0]: LabelledCases(*row) for row in labelled},
            {(model, version): _verdict(stored) for model, version, _, stored in judged},
            {(model, version): revision for model, version, revision, _ in judged},
            {(model, version): drifted for model, version, drifted in traffic},
            {(model, version): status for model, version, status in announced},
            bool(sql.run("SELECT 1 FROM paceptron_alarms LIMIT 1")),
        )

    def is_behind(self, key: Key) -> bool:
        labelled = self.labelled.get(key[0])
        return labelled is not None and (
            self.revisions.get(key, 0) < labelled.revision or self.verdicts[key].is_stale
        )

    def status(self, key: Key) -> str:
        is_broken = self.verdicts.get(key, CachedVerdict()).broken
        return "broken" if is_broken else "drifted" if self.drifted.get(key) else "no_alarm"


def _verdict(stored: bytes | None) -> CachedVerdict:
    return CachedVerdict(**orjson.loads(stored)) if stored else CachedVerdict()


def read(sql: Transaction, key: Key) -> tuple[int, int, CachedVerdict]:
    """The last block that a reset put aside, the revision that the cached verdict is of, and that verdict."""
    rows = sql.run(
        "SELECT reset_at, revision, standing FROM paceptron_standings WHERE model = ? AND version = ?", *key
    )
    reset_at, revision, stored = rows[0] if rows else (0, 0, None)
    return reset_at, revision, _verdict(stored)


def others_are_selective(sql: Transaction, key: Key) -> bool:
    rows = sql.run("SELECT standing FROM paceptron_standings WHERE model = ? AND version != ?", *key)
    return any(_verdict(stored).is_selective for (stored,) in rows)


def save(sql: Transaction, key: Key, revision: int, verdict: CachedVerdict) -> None:
    """Save the verdict, unless another worker has saved a later one."""
    sql.run(
        "INSERT INTO paceptron_standings (model, version, revision, standing) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (model, version) DO UPDATE SET revision = excluded.revision, standing = excluded.standing "
        "WHERE paceptron_standings.revision <= excluded.revision",
        *key,
        revision,
        orjson.dumps(verdict),
    )


def reset(database: Database, key: Key) -> None:
    """Start a version's tests afresh. Its traffic is forgotten, and the cases so far stay but no longer count."""
    with database.writing() as sql:
        labelled = LabelledCases.locked(sql, key[0])
        labelled.edits += 1
        labelled.save(sql)
        save(sql, key, labelled.revision, CachedVerdict())
        sql.run(
            "UPDATE paceptron_standings SET reset_at = ? WHERE model = ? AND version = ?",
            labelled.blocks,
            *key,
        )
        sql.run("DELETE FROM paceptron_traffic WHERE model = ? AND version = ?", *key)
