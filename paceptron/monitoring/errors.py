"""What can go wrong with the database. No message holds its address, its password or a stored value."""

from paceptron.errors import PaceptronError


class Unavailable(PaceptronError):
    """There is no database, or it is locked, full, down or of a newer release."""


class Full(PaceptronError):
    """A model has as many cases as it may."""
