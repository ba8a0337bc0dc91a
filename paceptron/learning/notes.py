"""What is said of a user's table as it is read."""

from typing import NamedTuple


class Note(NamedTuple):
    text: str
    is_warning: bool


def routine(text: str) -> Note:
    return Note(text, is_warning=False)


def warning(text: str) -> Note:
    """A note that the user must see: of a guess that may be wrong, or of something left out unasked."""
    return Note(text, is_warning=True)
