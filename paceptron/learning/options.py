"""How a model is to be trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.defaults import DEFAULT_DELTA, DEFAULT_EPSILON
from paceptron.errors import SettingError, quoted
from paceptron.guarantees.promises import Cutoff, Promises, Recall, check_probability
from paceptron.model import Model


@dataclass(frozen=True)
class Options:
    seed: int = 0
    classic: bool = False  # scikit-learn's plain Perceptron, whatever the recipe
    epsilon: float = DEFAULT_EPSILON
    delta: float = DEFAULT_DELTA
    trees: bool = False  # whether a candidate may have trees in it
    recall: Recall | None = None
    held_out: float | None = None  # None is the share that the promises need
    last_file_held_out: bool = False
    stratified: bool = False  # the shipped models' split: 40% of each class
    threshold: Cutoff | None = None
    max_error: float | None = None
    earlier: Sequence[Model] = ()  # versions whose trade-offs the user may have read

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed < 2**32:
            raise SettingError(
                f"Expected a whole number from 0, got {quoted(self.seed)}.", advice="Correct {seed}."
            )
        if self.held_out is not None:
            check_probability("held_out", self.held_out)
            if self.last_file_held_out:
                raise SettingError("The held-out rows are given twice.", advice="Give {test} or {held_out}.")

    @property
    def promises(self) -> Promises:
        return Promises(self.epsilon, self.delta, self.recall, self.threshold, self.max_error)
