"""What the name of a column says about it."""

import re
import unicodedata
from collections.abc import Sequence

from paceptron.errors import InvalidInput, listed, quoted
from paceptron.model.cells import MAX_FOLDED, folded

_ID = re.compile(r"(.+_)?(id|uuid|guid)|id_.+|identifier|sample_code_number")
_INDEX = re.compile(r"|unnamed_0|index|idx|row|row_?(names?|number|no)")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median|std?\.? ?dev|std|standard deviation"
    r"|summe|gesamt|mittelwert|durchschnitt|totale|moyenne|promedio|média)[.:]?",
    re.IGNORECASE,
)


def snake_case(name: str) -> str:
    """`Bill Length (mm)` and `billLength_mm` give `bill_length_mm`. Letters of any script stay."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:MAX_FOLDED])).lower()
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in words).split())


def names_an_id(name: str) -> bool:
    return bool(_ID.fullmatch(snake_case(name)))


def names_an_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(snake_case(name)))


def names_a_summary(cell: str) -> bool:
    """Whether a cell is the title of a row of totals or means."""
    return bool(_SUMMARY.fullmatch(cell))


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """The columns with exactly this name or, if there is none, with this name in another spelling."""
    exact = [index for index, cell in enumerate(header) if cell == name.strip()]
    key = folded(name)
    return exact or [index for index, cell in enumerate(header) if key and folded(cell) == key]


def position(target: str) -> int | None:
    """The number from 1 in `3` or `column_3`."""
    match = re.fullmatch(r"(?:column[_ ])?(\d{1,9})", target.strip(), re.ASCII)
    return int(match[1]) if match else None


def find_column(name: str, header: Sequence[str] | None, width: int, option: str = "target") -> int:
    """The index of the column that a user gave in an option, by its name or by its position from 1."""
    named, number = columns_named(name, header or ()), position(name)
    if len(named) > 1:
        places = " and ".join(str(index + 1) for index in named)
        raise InvalidInput(f"Columns {places} are each named {quoted(name)}. Give its position.")
    if number is not None and 1 <= number <= width:
        if named and named != [number - 1] and name.strip().isdigit():
            raise InvalidInput(
                f"{number} is the name of column {named[0] + 1} and the position of another. "
                f"Give column_{named[0] + 1} or column_{number}."
            )
        return named[0] if named else number - 1
    if named:
        return named[0]
    have = f"Its columns are {listed(header, 40)}" if header else "It has no header"
    raise InvalidInput(
        f"The table has no column {quoted(name)}. {have}. Give a name, or a position from 1 to {width}.",
        advice=f"Check {{{option}}}.",
    )
