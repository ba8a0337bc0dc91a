"""SQLite, made to notice deleted files and to leave space for a delete on a full disk."""

import fcntl
import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from paceptron.errors import PaceptronError
from paceptron.monitoring.drivers import DiskFull, Link, Locked, Unavailable, unavailable

RESERVE_BYTES = 8 * 2**20  # held in a file beside the database, since a delete needs space too
# With less space, no write begins but a delete. Otherwise small writes would go on while feedback failed.
MARGIN_BYTES = 4 * 2**20
OPENING_BYTES = 2**17  # for the -shm file, without which nothing can even be read
PIECE_BYTES = 2**16  # The reserve is written in pieces, or a worker would keep its size in memory.
FOLDER_SECONDS = 5.0
UNWRITABLE = "cannot be opened for writing: check its file and its folder"
GONE = "had a file deleted or replaced while it was in use. Try again shortly"

Identity = tuple[int, int] | None  # a file's device and inode, which no other can have while it is open


def _identity(file: Path) -> Identity:
    with suppress(OSError):
        status = file.stat()
        return status.st_dev, status.st_ino
    return None


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0


class SQLiteFiles:
    """A database's file, SQLite's two beside it, and our reserve."""

    def __init__(self, named: Path) -> None:
        self.named, self.main = named, Path(os.path.realpath(named))
        self.wal, self.shm, self.reserve = (Path(f"{self.main}-{end}") for end in ("wal", "shm", "reserve"))

    def identities(self) -> tuple[Identity, ...]:
        return _identity(self.named), _identity(self.wal), _identity(self.shm)

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        """Hold a lock, so that processes open and close the database one at a time.

        The lock is on the folder, which outlasts the files.
        """
        folder, deadline = os.open(self.main.parent, os.O_RDONLY), time.monotonic() + FOLDER_SECONDS
        try:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise Locked
                time.sleep(0.005)
            yield
        finally:
            os.close(folder)

    def free_bytes(self) -> float:
        """The free space on the database's disk, or infinity where the file system does not say."""
        with suppress(OSError):
            usage = shutil.disk_usage(self.main.parent)
            return usage.free if usage.total else math.inf
        return math.inf

    def fill_reserve(self, leaving: int) -> None:
        missing = int(min(RESERVE_BYTES - _size(self.reserve), self.free_bytes() - leaving))
        if missing > 0:
            with suppress(OSError), self.reserve.open("ab") as file:
                # Zeros take no space on a file system that compresses.
                file.writelines(
                    os.urandom(min(left, PIECE_BYTES)) for left in range(missing, 0, -PIECE_BYTES)
                )

    def spend_reserve(self, size: int) -> None:
        with suppress(OSError):
            os.truncate(self.reserve, max(0, _size(self.reserve) - size))

    def failure(self, error: Any) -> Unavailable:
        kind = getattr(error, "sqlite_errorname", "unknown error")
        is_of_disk = kind.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
        if kind.startswith("SQLITE_BUSY"):
            return Locked()
        if kind == "SQLITE_FULL" or (is_of_disk and self.free_bytes() < OPENING_BYTES):
            return DiskFull()
        if kind == "SQLITE_IOERR_WRITE":
            return unavailable(
                "cannot be written: it is over a quota or a limit on size, or its disk is failing"
            )
        is_unwritable = kind.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY"))
        return unavailable(UNWRITABLE if is_unwritable else f"failed ({kind})")


class SQLiteLink:
    """A connection that remembers which files it opened, since SQLite goes on using files that were deleted."""

    def __init__(self, files: SQLiteFiles, siblings: list["SQLiteLink"]) -> None:
        import sqlite3

        found = _identity(files.named)
        self.connection: Any = sqlite3.connect(files.main, isolation_level=None, check_same_thread=False)
        self._files, self._siblings = files, siblings
        try:
            if not _size(files.main):
                self._value("auto_vacuum = FULL")  # so that a delete gives space back to the disk
            if os.access(files.main, os.W_OK):
                self._value("journal_mode = WAL")  # so that readers and the writer do not block each other
            self._value("synchronous = FULL")
            self._value("secure_delete = ON")
            self._value("schema_version")  # The first read opens the -wal and the -shm.
        except BaseException:
            self.connection.close()
            raise
        main, *others = files.identities()
        self._opened = (found or main, *others)
        # Once a file is closed, a new one may get its inode. So only an open link vouches for an identity.
        eras = (link._era for link in siblings if link._opened == self._opened)
        self._era: object = next(eras, object())
        siblings.append(self)

    def _value(self, pragma: str) -> Any:
        rows = self.connection.execute(f"PRAGMA {pragma}").fetchall()
        return rows[0][0] if rows else None

    def check(self) -> None:
        if self._opened[0] is None or self._files.identities() != self._opened:
            raise unavailable(GONE)

    def begin(self, writing: bool, patience: float, freeing: bool) -> None:
        is_tight = writing and self._files.free_bytes() < RESERVE_BYTES
        if is_tight:
            if freeing:
                self._files.spend_reserve(RESERVE_BYTES)
            self._empty_wal()
        self._value(f"busy_timeout = {round(patience * 1000)}")
        self.connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        if is_tight and freeing:
            # Again, since another writer may have refilled it meanwhile.
            self._files.spend_reserve(RESERVE_BYTES)
        elif writing and not freeing:
            self._fill_reserve()
            self._require_room(MARGIN_BYTES)

    def commit(self, writing: bool, freeing: bool) -> None:
        if writing and not freeing:
            self._require_room(0)
        self.connection.execute("COMMIT")
        if writing:
            self.check()
        if freeing and (
            _size(self._files.reserve) < RESERVE_BYTES or self._files.free_bytes() < RESERVE_BYTES
        ):
            self._empty_wal()
            self._fill_reserve()

    def _empty_wal(self) -> None:
        """Move the -wal into the main file and truncate it, as far as readers and the disk allow."""
        with suppress(self.connection.Error):
            self._value("busy_timeout = 200")
            self._value("wal_checkpoint(TRUNCATE)")

    def _unused_bytes(self) -> int:
        """The space that deletes have left inside a file that was made without `auto_vacuum`."""
        return int(self._value("freelist_count") * self._value("page_size"))

    def _fill_reserve(self) -> None:
        """Refill the reserve, but leave the -wal some space, since free pages can be reused only through it."""
        self._files.fill_reserve(leaving=min(self._unused_bytes(), RESERVE_BYTES // 2))

    def _require_room(self, margin: int) -> None:
        """Raise `DiskFull` unless `margin` bytes would be left once the -wal has gone into the main file."""
        growth = self._value("page_count") * self._value("page_size") - _size(self._files.main)
        if self._files.free_bytes() + self._unused_bytes() - growth < margin:
            self.check()
            raise DiskFull

    def origin(self) -> object:
        return self._era, self._value("schema_version")  # a restore raises the schema's version

    def failure(self, error: Any) -> PaceptronError:
        return self._files.failure(error)

    def remove_leftovers(self) -> None:
        """If the main file was replaced, delete our -wal and -shm, which SQLite would apply to the new one."""
        if _identity(self._files.main) != self._opened[0]:
            for file, opened in zip((self._files.wal, self._files.shm), self._opened[1:], strict=True):
                if _identity(file) == opened:
                    file.unlink(missing_ok=True)

    def close(self) -> None:
        if self._files.identities() != self._opened:
            self._empty_wal()  # This saves what a deleted -wal held, and leaves a moved file whole.
        with ExitStack() as stack:
            with suppress(OSError, Locked):
                stack.enter_context(self._files.in_turn())
                self.remove_leftovers()
            self._siblings.remove(self)
            self.connection.close()


class SQLite:
    placeholder = "?"
    list_tables = "SELECT name FROM sqlite_master"
    lock_schema = "SELECT 1"  # a writer has the whole file to itself
    row_number = "INTEGER"  # which then needs no index of its own

    def __init__(self, file: Path) -> None:
        self._file = file
        self._links: list[SQLiteLink] = []  # the links that are open

    @property
    def error(self) -> type[Exception]:
        import sqlite3

        return sqlite3.Error

    def connect(self) -> Link:
        files = SQLiteFiles(self._file)
        try:
            with files.in_turn():
                for link in tuple(self._links):
                    link.remove_leftovers()
                if files.free_bytes() < OPENING_BYTES and not files.shm.exists():
                    files.spend_reserve(OPENING_BYTES)
                if not files.main.exists():
                    files.wal.unlink(missing_ok=True)
                    files.shm.unlink(missing_ok=True)
                elif not (files.wal.exists() and files.shm.exists()):
                    self._require_closed(files)
                return SQLiteLink(files, self._links)
        except OSError:
            raise unavailable(UNWRITABLE) from None
        except self.error as error:
            raise files.failure(error) from None

    def _require_closed(self, files: SQLiteFiles) -> None:
        """Raise an error if a process still has the database open, though its -wal or -shm is gone.

        Opening it now would make a second pair, and two pairs in use would corrupt it.
        """
        import sqlite3

        # Waiting here would keep that process from its turn to close the database.
        with closing(sqlite3.connect(files.main, timeout=0)) as alone:
            try:
                alone.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version")
            except sqlite3.Error as error:  # Any other trouble shows again on opening.
                if isinstance(files.failure(error), Locked):
                    raise unavailable(GONE) from None
