"""Options that several subcommands share."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paceptron.defaults import DEFAULT_DELTA, DEFAULT_EPSILON

if TYPE_CHECKING:
    from paceptron.readers.files import ReadOptions

READING = ("encoding", "sheet", "decimal")
PROMISES = ("threshold", "recall", "max_error", "epsilon", "delta")
# Matches an option in backticks. It matches a user's quoted text too, so that whatever that holds stays as it is.
OPTION_OR_QUOTE = re.compile(r"""`(?P<option>[a-z_]+)`|(?<!\w)(['"])(?:\\.|(?!\2).)*\2""")


class Once(argparse.Action):
    """A flag that may be given only once. argparse would silently drop the first of two values."""

    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, flag: Any = None
    ) -> None:
        if getattr(args, self.dest) is not None:
            parser.error(f"{flag} can be given only once here")
        setattr(args, self.dest, value)


def as_flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def with_flags(note: str) -> str:
    """A note of the library's, which names an option as `group`, with each option as a flag."""
    return OPTION_OR_QUOTE.sub(lambda found: as_flag(found["option"]) if found["option"] else found[0], note)


def probability(text: str) -> float:
    if not 1e-9 <= float(text) < 1:
        raise argparse.ArgumentTypeError(
            f"expected a probability above 0 and below 1, such as 0.05, got {text}"
        )
    return float(text)


def whole_number(least: int, most: int = 2**31) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {most}, got {text}")
        return int(text)

    return number


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        type=Path,
        metavar="DIR",
        default=argparse.SUPPRESS,  # so that a nested parser does not undo its parent's value
        help="the model store, which lies over the shipped models (default: PACEPTRON_MODELS, or ./models)",
    )


def add_table(parser: argparse.ArgumentParser) -> None:
    """A table to learn from, and the ways to overrule what is guessed of it."""
    parser.add_argument(
        "--data", type=Path, action="append", metavar="FILE", help="a table of your own; may be repeated"
    )
    parser.add_argument("--target", metavar="COLUMN", help="its label column: a name, or a position from 1")
    group = parser.add_argument_group("overruling a guess (each may be repeated)")
    for option, about in (
        ("--ignore", "leave this column out"),
        ("--categorical", "read this column as categories"),
        ("--numeric", "read this column as numbers"),
    ):
        group.add_argument(option, action="append", default=[], metavar="COLUMN", help=about)
    group.add_argument(
        "--missing",
        action="append",
        metavar="TEXT",
        help="a text for a missing value, in place of NA and the like",
    )
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a table")
    group.add_argument(
        "--encoding", metavar="NAME", help="such as cp1250 (default: Unicode, or else Windows-1252)"
    )
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (default: the one that fits)")
    group.add_argument("--decimal", metavar="MARK", help=". or , (default: as the file's numbers show)")


def reading_of(args: argparse.Namespace) -> "ReadOptions":
    from paceptron.readers.files import ReadOptions

    return ReadOptions(**keywords(args, *READING))


def keywords(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """These flags, as the library's keywords of the same names."""
    return {name: getattr(args, name) for name in names}


def add_promises(parser: argparse.ArgumentParser) -> None:
    """The flags that train, import and certify share."""
    add_group(parser)
    parser.add_argument(
        "--threshold",
        action="append",
        metavar="CLASS=P",
        help="predict a class exactly when its probability is at least P, such as fraud=0.1",
    )
    parser.add_argument(
        "--max-error",
        type=probability,
        action=Once,
        metavar="E",
        help="mark answers for review, so that at most this share of the others are wrong",
    )
    parser.add_argument(
        "--recall",
        action="append",
        metavar="CLASS=R",
        help="promise to find this share of a class, such as fraud=0.9, at the cost of false alarms",
    )
    add_epsilon(parser, "the share of a class's rows whose prediction set may miss it")
    add_delta(parser)
    parser.add_argument(
        "--stage", action="store_true", help="store it as the candidate, and leave the live version"
    )


def add_expect_missing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--expect-missing",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a missing value is ordinary in this column, and draws no warning; may be repeated",
    )


def add_group(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group",
        action=Once,
        metavar="COLUMN",
        help="whose row it is, where a customer or patient has several",
    )


def add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label",
        metavar="TEXT=CLASS",
        action="append",
        default=[],
        help="what a label in the file means, such as 1=malignant; may be repeated",
    )


def add_epsilon(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--epsilon",
        type=probability,
        default=DEFAULT_EPSILON,
        metavar="E",
        help=f"{meaning} (default: %(default)s)",
    )


def add_delta(parser: argparse.ArgumentParser) -> None:
    meaning = "the chance that a bound fails (default: %(default)s)"
    parser.add_argument("--delta", type=probability, default=DEFAULT_DELTA, metavar="D", help=meaning)
