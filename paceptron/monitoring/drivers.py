"""All that differs between SQLite and PostgreSQL. A driver is imported when it first connects."""

from pathlib import Path
from typing import Any, Protocol

from paceptron.monitoring.errors import Unavailable

# PostgreSQL's SQLSTATE codes, in words that follow "The database".
STATES = {
    "53100": "is full",
    "55P03": "is locked",
    "25006": "is read-only",
    "42501": "does not let this user make or change its tables",
    "57014": "is too slow",
}


class Driver(Protocol):
    placeholder: str
    list_tables: str
    lock_schema: str  # keeps two workers from both making the tables

    @property
    def error(self) -> type[Exception]: ...

    def connect(self) -> Any: ...

    def begin(self, connection: Any, writing: bool, patience: float) -> None:
        """A reader sees one snapshot. A writer waits `patience` seconds for a lock."""

    def trouble(self, error: Any) -> str:
        """The cause in our own words, since the driver's may quote a password or a value."""


class SQLite:
    placeholder = "?"
    list_tables = "SELECT name FROM sqlite_master"
    lock_schema = "SELECT 1"  # a writer has the whole file to itself

    def __init__(self, file: Path) -> None:
        self._file = file

    @property
    def error(self) -> type[Exception]:
        import sqlite3

        return sqlite3.Error

    def connect(self) -> Any:
        import sqlite3

        return sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)

    def begin(self, connection: Any, writing: bool, patience: float) -> None:
        connection.execute(f"PRAGMA busy_timeout = {round(patience * 1000)}")
        if writing:
            connection.execute("PRAGMA journal_mode = WAL")  # in which readers and the writer do not meet
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA secure_delete = ON")
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")

    def trouble(self, error: Any) -> str:
        kind = getattr(error, "sqlite_errorname", "unknown error")
        if kind.startswith("SQLITE_BUSY"):
            return "is locked"
        if kind.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            return "cannot be opened for writing: check its file and its folder"
        return "is full" if kind == "SQLITE_FULL" else f"failed ({kind})"


class PostgreSQL:
    placeholder = "%s"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    lock_schema = "SELECT pg_advisory_xact_lock(hashtext('paceptron'))"

    def __init__(self, url: str) -> None:
        self._url = url

    @property
    def error(self) -> type[Exception]:
        try:
            import psycopg
        except ImportError:
            raise Unavailable("PostgreSQL needs the package psycopg, which is not installed.") from None
        return psycopg.Error

    def connect(self) -> Any:
        import psycopg

        # A server that has gone silent must not hold a thread for long. The URL may say otherwise.
        options: dict[str, Any] = {"connect_timeout": 3, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
        options |= psycopg.conninfo.conninfo_to_dict(self._url)
        # A prepared statement would keep the plan that suited the table when it was empty.
        return psycopg.connect(autocommit=True, prepare_threshold=None, **options)

    def begin(self, connection: Any, writing: bool, patience: float) -> None:
        level = "READ COMMITTED" if writing else "REPEATABLE READ"
        connection.execute(
            f"BEGIN ISOLATION LEVEL {level}; SET LOCAL lock_timeout = {round(patience * 1000)};"
            "SET LOCAL enable_seqscan = off;"  # its statistics lag behind a table that grows fast
            # The second frees the locks of a replica whose machine was lost in the middle of a write.
            "SET LOCAL statement_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '60s'"
        )

    def trouble(self, error: Any) -> str:
        if error.sqlstate is None:
            return "cannot be reached, or refused the login"
        return STATES.get(error.sqlstate, f"failed (SQLSTATE {error.sqlstate})")
