"""What is read from a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paceptron.arrays import Floats
from paceptron.model.answers import Caution


@dataclass(frozen=True, eq=False)
class Picture:
    grid: Floats  # (8, 8), whole numbers from 0 (paper) to 16 (ink). Of a line, it is the clearest digit's.
    warnings: list[Caution]
    digits: Sequence["Picture"] = ()  # from left to right, if the picture holds a line of several


def one_of_each(warnings: Iterable[Caution]) -> list[Caution]:
    """The first warning with each code."""
    first: dict[str, Caution] = {}
    for warning in warnings:
        first.setdefault(warning["code"], warning)
    return list(first.values())
