"""Transactions on SQLite or PostgreSQL. Nothing is imported or opened before the first one."""

import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from paceptron.monitoring import location, tables
from paceptron.monitoring.drivers import Driver, PostgreSQL, SQLite
from paceptron.monitoring.errors import Unavailable

PATIENCE = 5.0  # seconds to wait for a lock


class Transaction:
    """Statements mark their parameters with `?`."""

    def __init__(self, connection: Any, placeholder: str) -> None:
        self._cursor, self._placeholder = connection.cursor(), placeholder

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        self._cursor.execute(statement.replace("?", self._placeholder), parameters)
        return self._cursor.fetchall() if self._cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._cursor.executemany(statement.replace("?", self._placeholder), rows)


def _close_all(connections: list[Any]) -> None:
    while connections:
        connections.pop().close()


class Database:
    """Threads may share one. Whatever goes wrong with it is raised as `Unavailable`."""

    def __init__(self, url: str) -> None:
        file = location.sqlite_file(url)
        self._driver: Driver = SQLite(file) if file else PostgreSQL(url)
        self.files = [file] if file else []
        self._idle: list[Any] = []
        weakref.finalize(self, _close_all, self._idle)

    def exists(self) -> bool:
        """False only if connecting would create it."""
        return all(os.access(file, os.F_OK) for file in self.files)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=False, patience=PATIENCE)

    def writing(self, patience: float = PATIENCE) -> AbstractContextManager[Transaction]:
        """What is written is durable once the block ends, and undone if it raises."""
        return self._transaction(writing=True, patience=patience)

    @contextmanager
    def _transaction(self, writing: bool, patience: float) -> Iterator[Transaction]:
        failure = self._driver.error
        try:
            connection = self._begun(writing, patience)
            with _closed_on_error(connection):
                yield Transaction(connection, self._driver.placeholder)
                connection.execute("COMMIT")
            self._idle.append(connection)
        except failure as error:
            raise Unavailable(f"The monitoring database {self._driver.trouble(error)}.") from None

    def _begun(self, writing: bool, patience: float) -> Any:
        connection = self._working_connection() or self._new_connection()
        with _closed_on_error(connection):
            self._driver.begin(connection, writing, patience)
        return connection

    def _working_connection(self) -> Any:
        """An idle one, if the server has not restarted since it was used."""
        with suppress(IndexError, self._driver.error):
            connection = self._idle.pop()
            with _closed_on_error(connection):
                connection.execute("SELECT 1")
            return connection
        return None

    def _new_connection(self) -> Any:
        connection = self._driver.connect()
        with _closed_on_error(connection):
            version = self._schema_version(connection)
            if version != tables.VERSION:
                raise Unavailable(
                    f"The monitoring database has schema {version}, and this release reads {tables.VERSION}. "
                    "Upgrade Paceptron, or name another database in PACEPTRON_DATABASE."
                )
        return connection

    def _schema_version(self, connection: Any) -> int:
        """The tables are made here if there are none."""
        sql = Transaction(connection, self._driver.placeholder)
        if ("paceptron_schema",) not in sql.run(self._driver.list_tables):
            self._driver.begin(connection, True, PATIENCE)
            sql.run(self._driver.lock_schema)
            if ("paceptron_schema",) not in sql.run(self._driver.list_tables):
                for statement in "CREATE TABLE paceptron_schema (version INTEGER NOT NULL)", *tables.TABLES:
                    sql.run(statement)
                sql.run("INSERT INTO paceptron_schema VALUES (?)", tables.VERSION)
            sql.run("COMMIT")
        version: int = sql.run("SELECT MAX(version) FROM paceptron_schema")[0][0]
        return version


@contextmanager
def _closed_on_error(connection: Any) -> Iterator[None]:
    """Closing a connection also undoes its transaction."""
    try:
        yield
    except BaseException:
        connection.close()
        raise


def existing_database() -> Database:
    """The service's database, for a command that runs beside it."""
    url = location.from_environment()
    if url == location.OFF:
        raise Unavailable("Monitoring is off. Set PACEPTRON_DATABASE to the service's database.")
    database = Database(url)
    if not database.exists():
        raise Unavailable(
            f"There is no monitoring database at {database.files[0]}. The service makes it at its first "
            "prediction or feedback. Run this in the service's folder, or set PACEPTRON_DATABASE as it has it."
        )
    return database
