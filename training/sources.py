"""Which rows, and which recipe, a model's name stands for."""

from collections.abc import Sequence
from pathlib import Path

from paceptron.errors import SettingError, quoted
from paceptron.learning.dataset import Dataset
from paceptron.learning.recipe import TUMOR, Recipe
from paceptron.learning.table import load_table
from training import builtin
from training.digit import recipe as digits

BUILTIN = {"digit": (builtin.digit, digits.RECIPE), "tumor": (builtin.tumor, TUMOR)}


def source(
    name: str,
    table: Path | None = None,
    target: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
) -> tuple[Dataset, Recipe | None]:
    """A user's table, whose recipe depends on its rows, or else a built-in data set with its own."""
    if table is not None and target is not None:
        return load_table(table, target, ignore, categorical), None
    if table is not None or target is not None:
        raise SettingError("--data FILE and --target COLUMN go together. Give both.")
    if ignore or categorical:
        raise SettingError("--ignore and --categorical are for a table. Add --data FILE --target COLUMN.")
    if name not in BUILTIN:
        raise SettingError(
            f"{quoted(name)} is not a built-in data set ({', '.join(BUILTIN)}). "
            "For a table of your own, add --data FILE --target COLUMN."
        )
    load, recipe = BUILTIN[name]
    return load(), recipe
