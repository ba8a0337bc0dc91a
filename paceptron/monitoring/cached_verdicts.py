"""Each version's last full verdict, in a form that every worker can afford to read every few seconds."""

from dataclasses import dataclass, field

import orjson

from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import LabelledCases

Key = tuple[str, str]  # a model's name and a version


@dataclass(frozen=True)
class CachedVerdict:
    broken: bool = False
    rows: int = 0
    risk: list[float] = field(default_factory=lambda: [0.0, 1.0])
    not_random: bool = False


@dataclass(frozen=True)
class Overview:
    """What the database holds of every model: its counts of labelled cases, cached verdicts and drift."""

    labelled: dict[str, LabelledCases] = field(default_factory=dict)
    verdicts: dict[Key, CachedVerdict] = field(default_factory=dict)
    # The revision of the labelled cases from which each verdict was found.
    revisions: dict[Key, int] = field(default_factory=dict)
    drifted: dict[Key, int] = field(default_factory=dict)  # how many groups each version's traffic has named

    @classmethod
    def read(cls, database: Database) -> "Overview":
        with database.reading() as sql:
            labelled = sql.run("SELECT * FROM paceptron_feeds")
            judged = sql.run("SELECT model, version, revision, standing FROM paceptron_standings")
            traffic = sql.run("SELECT model, version, drifted FROM paceptron_traffic")
        return cls(
            {row[0]: LabelledCases(*row) for row in labelled},
            {(model, version): _verdict(stored) for model, version, _, stored in judged},
            {(model, version): revision for model, version, revision, _ in judged},
            {(model, version): drifted for model, version, drifted in traffic},
        )

    def is_behind(self, key: Key) -> bool:
        labelled = self.labelled.get(key[0])
        return labelled is not None and self.revisions.get(key, 0) < labelled.revision


def _verdict(stored: bytes | None) -> CachedVerdict:
    return CachedVerdict(**orjson.loads(stored)) if stored else CachedVerdict()


def read(sql: Transaction, key: Key) -> tuple[int, int, CachedVerdict]:
    """The last block that a reset put aside, the revision that the cached verdict is of, and that verdict."""
    rows = sql.run(
        "SELECT reset_at, revision, standing FROM paceptron_standings WHERE model = ? AND version = ?", *key
    )
    reset_at, revision, stored = rows[0] if rows else (0, 0, None)
    return reset_at, revision, _verdict(stored)


def save(sql: Transaction, key: Key, revision: int, verdict: CachedVerdict) -> None:
    """Save the verdict, unless another worker has saved a later one."""
    sql.run(
        "INSERT INTO paceptron_standings (model, version, revision, standing) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (model, version) DO UPDATE SET revision = excluded.revision, standing = excluded.standing "
        "WHERE paceptron_standings.revision < excluded.revision",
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
