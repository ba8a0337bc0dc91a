"""PostgreSQL, with a deadline on every exchange. psycopg is imported when it first connects."""

import os
import re
import socket
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from paceptron.errors import InvalidInput, PaceptronError
from paceptron.monitoring.drivers import DiskFull, Link, Locked, Silent, Unavailable, unavailable

QUIET_SECONDS = 1.5  # After so long, a second connection asks a silent server whether it is at work.
# After so long, a silent server that is not at work is given up.
IDLE_QUIET_SECONDS = 4.0
# Even one that is at work is given up by now, since its own timeout should have ended the statement.
LONGEST_QUIET_SECONDS = 65.0
# PostgreSQL's SQLSTATE codes, in words that follow "The database".
STATES = {
    "25006": "is read-only",
    "42501": "does not let this user make or change its tables",
    "57014": "is too slow",
}
# A failure to connect has no code, so its cause is told from its text.
REFUSALS = {
    r"password authentication failed|no password supplied": "the user or the password is wrong",
    r'role ".*" (does not exist|is not permitted)|authentication failed': "the user is wrong, or may not log in",
    r'database ".*" does not exist': "the server has no database of that name",
    r"permission denied for database|pg_hba\.conf": "the server does not let this user in from here",
    r"too many|slots are reserved": "the server has too many connections",
    r"the database system is": "the server is starting or stopping",
    r"resolve host|translate host|\[Errno": "the host's name is not known",
    r"No route to host|is unreachable": "there is no way to the host",
    r"Connection refused|No such file|invalid port|\"port\"": "the port is wrong, or no server runs on that host",
    r"SSL|certificate": "the server and the URL do not agree on TLS",
}


class PostgreSQLLink:
    """A connection that gives every exchange a deadline, since a frozen server keeps its connections open.

    The deadline is on silence, and a server that is at work has it put off. So a long exchange is not cut short.
    """

    def __init__(self, options: dict[str, Any], asks_why: bool = True) -> None:
        import psycopg

        # A prepared statement would keep the plan that suited the table when it was empty.
        connection: Any = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        self.connection, self._options, self._asks_why, self._was_cut = connection, options, asks_why, False
        wait = connection.wait  # psycopg makes every exchange through this method
        connection.wait = lambda steps, *more, **named: wait(self._watched(steps), *more, **named)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Pass on the steps of one exchange, and cut the connection if the server stays silent for too long.

        psycopg sends in what the socket is ready for, or ten times a second that it is ready for nothing.
        """
        try:
            wanted = next(steps)
            while True:
                heard = asked = time.monotonic()
                at_work = True
                while not (ready := (yield wanted)):
                    if time.monotonic() > heard + (LONGEST_QUIET_SECONDS if at_work else IDLE_QUIET_SECONDS):
                        self._cut()
                    elif at_work and time.monotonic() > asked + QUIET_SECONDS:
                        at_work, asked = self._asks_why and self._is_at_work(), time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _is_at_work(self) -> bool:
        """Whether the server is still working on our statement, as a second connection finds.

        Behind a pooler our process is not listed, so there any answer counts as yes.
        """
        import psycopg

        other = None
        try:
            other = PostgreSQLLink(self._options, asks_why=False)
            idle = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND state LIKE 'idle%%'"
            return not other.connection.execute(idle, [self.connection.info.backend_pid]).fetchall()
        except psycopg.Error as error:  # A refusal is an answer too.
            return not (isinstance(error, psycopg.errors.ConnectionTimeout) or (other and other._was_cut))
        finally:
            if other:
                other.close()

    def _cut(self) -> None:
        """Shut the socket down, so that psycopg fails as it does on any lost connection."""
        self._was_cut = True
        with suppress(OSError), socket.socket(fileno=os.dup(self.connection.fileno())) as same:
            same.shutdown(socket.SHUT_RDWR)

    def check(self) -> None:
        self.connection.execute("SELECT 1")

    def begin(self, writing: bool, patience: float, freeing: bool) -> None:
        level = "READ COMMITTED" if writing else "REPEATABLE READ"
        self.connection.execute(
            f"BEGIN ISOLATION LEVEL {level}; SET LOCAL lock_timeout = {round(patience * 1000)};"
            "SET LOCAL enable_seqscan = off;"  # its statistics lag behind a table that grows fast
            # The second frees the locks of a replica whose machine was lost in the middle of a write.
            "SET LOCAL statement_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '60s'"
        )

    def commit(self, writing: bool, freeing: bool) -> None:
        self.connection.execute("COMMIT")

    def origin(self) -> object:
        """The table's file and the server's start time. A restore, from a dump or from files, changes one."""
        asked = "SELECT pg_relation_filenode('paceptron_feeds'), pg_postmaster_start_time()::text"
        return self.connection.execute(asked).fetchone()

    def failure(self, error: Any) -> PaceptronError:
        if self._was_cut:
            return Silent()
        match error.sqlstate:
            case None:
                return unavailable("cannot be reached: the connection was lost")
            case "55P03":
                return Locked()
            case "53100":
                return DiskFull()
            case "22P05":
                return InvalidInput(
                    "An id has a character that the monitoring database's encoding cannot hold. "
                    "Send ids in that encoding's characters, or use a database whose encoding is UTF8."
                )
        return unavailable(STATES.get(error.sqlstate, f"failed (SQLSTATE {error.sqlstate})"))

    def close(self) -> None:
        self.connection.close()
        vars(self.connection).pop("wait", None)  # our wrapper refers back to this link, which makes a cycle


class PostgreSQL:
    placeholder = "%s"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    lock_schema = "SELECT pg_advisory_xact_lock(hashtext('paceptron'))"
    row_number = "BIGINT"

    def __init__(self, url: str) -> None:
        self._url = url

    @property
    def error(self) -> type[Exception]:
        try:
            import psycopg
        except ImportError:
            raise Unavailable("PostgreSQL needs the package psycopg, which is not installed.") from None
        return psycopg.Error

    def connect(self) -> Link:
        failure = self.error
        import psycopg

        # A server that has gone silent must not hold a thread for long. The URL may say otherwise.
        options: dict[str, Any] = {"connect_timeout": 3, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
        try:
            options |= psycopg.conninfo.conninfo_to_dict(self._url)
            return PostgreSQLLink(options | {"client_encoding": "UTF8"})
        except psycopg.errors.ConnectionTimeout:
            raise Silent from None
        except (psycopg.ProgrammingError, UnicodeError):
            cause = "its URL is not well formed. Check the host, and percent-encode any sign in the password"
        except failure as error:
            causes = (words for text, words in REFUSALS.items() if re.search(text, str(error)))
            cause = next(causes, "the server refused or dropped the connection. Its own log may say why")
        raise unavailable(f"cannot be reached: {cause}")
