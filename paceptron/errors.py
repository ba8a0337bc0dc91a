"""What can go wrong. Messages may quote a user's values, so they go to that user and never to a log."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

MAX_FAULTS = 20


class PaceptronError(Exception):
    """A failure whose message says what was expected, what came, and what to do.

    `advice` follows the message. It holds no user's text, and names options in braces, as in
    "Check {target}.", since the command, the service and Python each spell an option in their own way.
    """

    def __init__(self, problem: str, *, advice: str = "") -> None:
        super().__init__(problem)
        self.advice = advice

    def worded(self, spell: Callable[[str], str]) -> str:
        """The whole message, with each option as `spell` writes it."""
        advice = re.sub(r"\{(\w+)\}", lambda option: spell(option[1]), self.advice)
        return f"{self.args[0]} {advice}".strip()

    def __str__(self) -> str:
        return self.worded(lambda option: f"`{option}`")


class Unreadable(PaceptronError):
    """The bytes cannot be parsed at all: broken JSON, an empty file, a damaged picture."""


class TooLarge(PaceptronError):
    """The input is over a limit."""


class Unsupported(PaceptronError):
    """The input is of a kind that this model does not take."""


class UnknownModel(PaceptronError):
    """The store has no such model or version."""


class StoreError(PaceptronError):
    """A stored model is missing, damaged or too new, or cannot be written."""


class NotLoadable(StoreError):
    """A stored Python model is whole, but may not or cannot run here."""


class SettingError(PaceptronError):
    """A setting or an option has a value that cannot be used."""


class Refuted(PaceptronError):
    """Labelled rows show that a promise of the model does not hold for them."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong with the input. `row` counts data rows from 1."""

    row: int | None
    field: str | None
    message: str

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.row and f"row {self.row}", self.field) if part)
        return f"{place}: {self.message}" if place else self.message


class InvalidInput(PaceptronError):
    """The input was parsed, but is not what the model takes."""

    def __init__(self, detail: str, faults: Iterable[Fault] = (), *, advice: str = "") -> None:
        super().__init__(detail, advice=advice)
        self.faults = list(islice(faults, MAX_FAULTS)) or [Fault(None, None, detail)]

    @classmethod
    def of(cls, faults: Iterable[Fault], *, advice: str = "") -> "InvalidInput":
        """An error that leads with the first of one or more faults."""
        first, *others = listed = list(islice(faults, MAX_FAULTS))
        at_least = "at least " if len(listed) == MAX_FAULTS else ""
        more = f" ({at_least}{len(others)} more like this)" if others else ""
        return cls(f"{first}{more}. Correct the input and try again.", listed, advice=advice)


class OnlyAHeader(InvalidInput):
    """A table has one line, as one does that lost its line ends on the way."""


def quoted(text: object) -> str:
    """A user's text, made short and printable for a message."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def first_line(error: BaseException) -> str:
    """An error of a library's or of the user's code, made short for a message."""
    line = str(error).strip().partition("\n")[0][:300]
    return f"{type(error).__name__}: {line}"


def listed(names: Sequence[object], most: int = 8, total: int = 0) -> str:
    """The first few of a user's names or values, for a message. `total` counts all, if `names` is only some."""
    total = max(total, len(names))
    more = f" and {total - most:,} more" if total > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def row_numbers(rows: Sequence[int], most: int = 20) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(map(str, rows[:most]))}{more}"
