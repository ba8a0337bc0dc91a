"""Transactions on SQLite or PostgreSQL. Nothing is opened before the first one."""

import os
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from typing import Any

from paceptron.errors import PaceptronError
from paceptron.monitoring import location
from paceptron.monitoring.drivers import DiskFull, Driver, Link, Locked, Silent, Unavailable
from paceptron.monitoring.postgresql import PostgreSQL
from paceptron.monitoring.sqlite import SQLite
from paceptron.monitoring.tables import MIGRATIONS, TABLES, VERSION

PATIENCE = 5.0  # seconds to wait for a lock
REST_SECONDS = 3.0  # how long a server that was silent is left alone
TRIAL_BYTES = 2**16
IDS_A_QUERY = 500


class Transaction:
    """Runs statements, whose parameters are marked with `?` whichever the driver."""

    def __init__(self, link: Link, placeholder: str) -> None:
        self._link, self._cursor, self._placeholder = link, link.connection.cursor(), placeholder

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        self._cursor.execute(statement.replace("?", self._placeholder), parameters)
        return self._cursor.fetchall() if self._cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._cursor.executemany(statement.replace("?", self._placeholder), rows)

    def run_for(
        self, statement: str, keys: Sequence[object], *parameters: object
    ) -> Iterator[tuple[Any, ...]]:
        """Run a statement that ends its parameters with `IN (...)`, for any number of keys."""
        for start in range(0, len(keys), IDS_A_QUERY):
            some = keys[start : start + IDS_A_QUERY]
            yield from self.run(statement.replace("...", ", ".join("?" * len(some))), *parameters, *some)

    @cached_property
    def origin(self) -> object:
        """Which database this is. It changes when the database is made anew or restored from a backup."""
        return self._link.origin()


def _close_all(links: list[Link]) -> None:
    while links:
        links.pop().close()


class Database:
    """A pool of connections that threads may share. Whatever goes wrong with it is raised as `Unavailable`."""

    def __init__(self, url: str) -> None:
        file = location.sqlite_file(url)
        self._driver: Driver = SQLite(file) if file else PostgreSQL(url)
        self.files = [file] if file else []
        self.write_trouble: str | None = None  # why a write failed, until one succeeds
        self._idle: list[Link] = []
        self._resting_until = 0.0
        weakref.finalize(self, _close_all, self._idle)

    def exists(self) -> bool:
        """Whether the database is there. It is False only where connecting would create it."""
        return all(os.access(file, os.F_OK) for file in self.files)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=False, patience=PATIENCE)

    @contextmanager
    def writing(self, patience: float = PATIENCE, freeing: bool = False) -> Iterator[Transaction]:
        """What is written is durable once the block ends, and undone if it raises.

        A write that is `freeing` deletes more than it adds, so it may use the disk space that is kept for that.
        """
        try:
            with self._transaction(True, patience, freeing) as sql:
                yield sql
        except Unavailable as error:
            if patience >= PATIENCE or not isinstance(error, Locked):
                self.write_trouble = str(error)
            raise
        if not freeing:
            self.write_trouble = None

    def try_writing(self) -> None:
        """Write something and take it back, to learn whether `write_trouble` is over."""
        with self.writing() as sql:
            sql.run(
                "INSERT INTO paceptron_layouts VALUES ('trial', ?) "
                "ON CONFLICT (layout) DO UPDATE SET names = excluded.names",
                os.urandom(TRIAL_BYTES),
            )
        with self.writing(freeing=True) as sql:
            sql.run("DELETE FROM paceptron_layouts WHERE layout = 'trial'")

    @contextmanager
    def _transaction(self, writing: bool, patience: float, freeing: bool = False) -> Iterator[Transaction]:
        with self._unless_resting():
            link = self._working_link() or self._new_link()
            with self._guarding(link):
                link.begin(writing, patience, freeing)
                yield Transaction(link, self._driver.placeholder)
                link.commit(writing, freeing)
            self._idle.append(link)

    @contextmanager
    def _unless_resting(self) -> Iterator[None]:
        """Requests that have queued for a silent server fail at once, rather than wait for it in turn."""
        if self._resting_until:
            if time.monotonic() < self._resting_until:
                raise Silent
            self._resting_until = time.monotonic() + REST_SECONDS  # while this caller finds out
        silent = False
        try:
            yield
        except Silent:
            silent = True
            raise
        finally:
            self._resting_until = time.monotonic() + REST_SECONDS if silent else 0

    @contextmanager
    def _guarding(self, link: Link, is_usable: bool = True) -> Iterator[None]:
        """A failure undoes the transaction, and the driver's errors come out as ours."""
        try:
            yield
        except BaseException as error:
            failure = link.failure(error) if isinstance(error, self._driver.error) else error
            if is_usable and isinstance(failure, Locked | DiskFull) and self._rolled_back(link):
                self._idle.append(link)  # The link is kept, since opening another may need disk space too.
            else:
                link.close()
            if failure is error:
                raise
            raise failure from None

    def _rolled_back(self, link: Link) -> bool:
        with suppress(self._driver.error):
            link.connection.rollback()
            return True
        return False

    def _working_link(self) -> Link | None:
        """An idle link whose file or server is still there, or None. Broken links are closed on the way."""
        while True:
            try:
                link = self._idle.pop()
                with self._guarding(link, is_usable=False):
                    link.check()
                return link
            except IndexError:
                return None
            except Silent:
                raise
            except PaceptronError:
                continue

    def _new_link(self) -> Link:
        link = self._driver.connect()
        with self._guarding(link, is_usable=False):
            version = self._schema_version(link)
            if version != VERSION:
                raise Unavailable(
                    f"The monitoring database has schema {version}, and this release reads {VERSION}. "
                    "Upgrade Paceptron, or name another database in PACEPTRON_DATABASE."
                )
        return link

    def _schema_version(self, link: Link) -> int:
        """The version of the database's schema, after making the tables or bringing them up to date.

        That is one transaction under one lock, so a replica that is killed or comes second does no harm.
        """
        sql = Transaction(link, self._driver.placeholder)
        if (version := self._stored_version(sql)) >= VERSION:
            return version
        link.begin(True, PATIENCE, False)
        sql.run(self._driver.lock_schema)
        if not (version := self._stored_version(sql)):
            for statement in "CREATE TABLE paceptron_schema (version INTEGER NOT NULL)", *TABLES:
                sql.run(statement)
            sql.run("INSERT INTO paceptron_schema VALUES (?)", version := 1)
        for older in range(version, VERSION):
            for statement in MIGRATIONS[older]:
                sql.run(statement.format(row_number=self._driver.row_number))
            sql.run("UPDATE paceptron_schema SET version = ?", version := older + 1)
        link.commit(True, False)
        return version

    def _stored_version(self, sql: Transaction) -> int:
        """It is 0 where there are no tables yet."""
        if ("paceptron_schema",) not in sql.run(self._driver.list_tables):
            return 0
        version: int = sql.run("SELECT MAX(version) FROM paceptron_schema")[0][0]
        return version


def existing_database(or_new: bool = False) -> Database:
    """The service's database, for a command that runs beside it."""
    url = location.from_environment()
    if url == location.OFF:
        raise Unavailable("Monitoring is off. Set PACEPTRON_DATABASE to the service's database.")
    database = Database(url)
    if not (or_new or database.exists()):
        raise Unavailable(
            f"There is no monitoring database at {database.files[0]}. The service makes it at its first "
            "prediction or feedback. Run this in the service's folder, or set PACEPTRON_DATABASE as it has it."
        )
    return database
