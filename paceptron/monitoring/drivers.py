"""What the database asks of a driver, and what can go wrong. No message holds an address, a password or a value."""

from typing import Any, Protocol

from paceptron.errors import PaceptronError


class Unavailable(PaceptronError):
    """There is no database, or it is locked, full, down or of a newer release."""


class Locked(Unavailable):
    """Another writer has the database for longer than this one would wait."""

    def __init__(self) -> None:
        super().__init__("The monitoring database is locked.")


class DiskFull(Unavailable):
    """The database's disk has no space for a write."""

    def __init__(self) -> None:
        super().__init__(
            "The monitoring database is full: its disk has no room. Free some, or delete old cases with "
            "`paceptron feedback NAME --keep N`."
        )


class Silent(Unavailable):
    """The server neither answers nor closes the connection."""

    def __init__(self) -> None:
        super().__init__(
            "The monitoring database does not answer. It is frozen or cut off, or its host or port is wrong."
        )


class Full(PaceptronError):
    """A model has as many cases as it may."""


class Link(Protocol):
    """A connection, and what has to be known of it. One thread uses it at a time."""

    connection: Any

    def check(self) -> None:
        """Raise an error unless the connection still leads to the database."""

    def begin(self, writing: bool, patience: float, freeing: bool) -> None:
        """A reader sees one snapshot. A writer waits `patience` seconds for a lock."""

    def commit(self, writing: bool, freeing: bool) -> None: ...

    def origin(self) -> object:
        """Which database this is, as `Transaction.origin` describes."""

    def failure(self, error: Any) -> PaceptronError:
        """The driver's error in our own words, since its own may quote a password or a value."""

    def close(self) -> None: ...


class Driver(Protocol):
    placeholder: str
    list_tables: str
    lock_schema: str  # keeps two workers from both making the tables
    row_number: str  # the type of a primary key of 64 bits

    @property
    def error(self) -> type[Exception]: ...

    def connect(self) -> Link: ...


def unavailable(words: str) -> Unavailable:
    return Unavailable(f"The monitoring database {words}.")
