"""Which rows, and which recipe, a command's arguments stand for."""

import argparse
from typing import TYPE_CHECKING

from paceptron.errors import SettingError

if TYPE_CHECKING:
    from paceptron.inputs.dataset import Dataset
    from paceptron.learning.recipe import Recipe

SHIPPED = ("digit", "tumor")


def source(name: str, args: argparse.Namespace) -> "tuple[Dataset, Recipe | None]":
    """A user's table, whose recipe depends on its rows, or else a built-in data set with its own."""
    if args.data is not None and args.target is not None:
        from paceptron.learning.table import load_table

        return load_table(args.data, args.target, args.ignore, args.categorical), None
    if args.data is not None or args.target is not None:
        raise SettingError("--data FILE and --target COLUMN go together. Give both.")
    if args.ignore or args.categorical:
        raise SettingError("--ignore and --categorical are for a table. Add --data FILE --target COLUMN.")
    from training.builtin import shipped

    return shipped(name)
