"""The two shipped models: the rows and the recipe that each name stands for."""

from paceptron.errors import SettingError, quoted
from paceptron.learning.recipe import Recipe
from paceptron.model.rows import Dataset
from training.digit.recipe import RECIPE as DIGIT_RECIPE
from training.digit.recipe import digit
from training.tumor.recipe import RECIPE as TUMOR_RECIPE
from training.tumor.recipe import tumor

__all__ = ["BUILTIN", "digit", "shipped", "tumor"]

BUILTIN = {"digit": (digit, DIGIT_RECIPE), "tumor": (tumor, TUMOR_RECIPE)}


def shipped(name: str) -> tuple[Dataset, Recipe]:
    if name not in BUILTIN:
        raise SettingError(
            f"{quoted(name)} is not a built-in data set ({', '.join(BUILTIN)}).",
            advice="For a table of your own, add {data} FILE {target} COLUMN.",
        )
    load, recipe = BUILTIN[name]
    return load(), recipe
