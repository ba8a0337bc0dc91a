"""What can go wrong with the database. No message holds its address, its password or a stored value."""

from paceptron.errors import PaceptronError


class Unavailable(PaceptronError):
    """There is no database, or it is locked, full, down or of a newer release."""


class Locked(Unavailable):
    """Another writer has the database for longer than this one would wait."""

    def __init__(self) -> None:
        super().__init__("The monitoring database is locked.")


class DiskFull(Unavailable):
    """The database has no room for a write."""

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
