"""Which rows, and which recipe, a command's arguments stand for."""

import argparse
from typing import TYPE_CHECKING

from paceptron.errors import SettingError
from paceptron_cli.arguments import READING, as_flag, reading_of

if TYPE_CHECKING:
    from paceptron.learning.recipe import Recipe
    from paceptron.model.rows import Dataset

TABLE_OPTIONS = (
    "ignore",
    "categorical",
    "numeric",
    "missing",
    "group",
    "time",
    "test",
    "expect_missing",
    *READING,
)


def table_flags(args: argparse.Namespace) -> list[str]:
    """Those of the flags given that only a user's table can use."""
    return [as_flag(option) for option in TABLE_OPTIONS if getattr(args, option, None)]


def source(name: str, args: argparse.Namespace) -> "tuple[Dataset, Recipe | None]":
    """A user's table, whose recipe depends on its rows, or else a built-in data set with its own."""
    if args.data and args.target is not None:
        return _table(args), None
    if args.data or args.target is not None:
        raise SettingError("--data FILE and --target COLUMN go together. Give both.")
    if flags := table_flags(args):
        raise SettingError(f"{flags[0]} is for a table. Add --data FILE --target COLUMN.")
    from training.builtin import shipped

    return shipped(name)


def _table(args: argparse.Namespace) -> "Dataset":
    from paceptron.learning.table import load_table

    group, time, test = (getattr(args, option, None) for option in ("group", "time", "test"))
    return load_table(
        [*args.data, test] if test else args.data,
        args.target,
        args.ignore,
        args.categorical,
        numeric=args.numeric,
        missing=args.missing,
        group=group,
        time=time,
        reading=reading_of(args),
    )
