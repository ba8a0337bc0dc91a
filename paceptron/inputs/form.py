"""What every form of input has in common: it gives blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats
from paceptron.errors import MAX_FAULTS, Fault, InvalidInput
from paceptron.model.answers import Answers


@dataclass(eq=False)
class Block:
    X: Floats  # (n_rows, n_features), coded as `paceptron.model.schema` describes
    ids: Sequence[str | None] | None = None
    first_row: int = 1  # in the whole input, counting from 1
    faults: Sequence[Fault] = ()  # in reading order; a row that has any holds nothing of use in `X`

    def cut(self, most_rows: int) -> Iterator["Block"]:
        """A sound block in parts of at most so many rows."""
        for start in range(0, len(self.X), most_rows):
            rows = slice(start, start + most_rows)
            yield Block(self.X[rows], self.ids and self.ids[rows], self.first_row + start)


AnyBlock = TypeVar("AnyBlock", bound=Block)


def sound(blocks: Iterable[AnyBlock]) -> Iterator[AnyBlock]:
    """All the blocks, or else `InvalidInput` with the first faults."""
    faults: list[Fault] = []
    for block in blocks:
        faults += block.faults
        if len(faults) >= MAX_FAULTS:
            break
        if not faults:
            yield block
    if faults:
        raise InvalidInput.of(faults)


class Input(ABC):
    """Rows in some form, matched to a model's features. They are read as they are asked for."""

    is_batch = True
    is_picture = False
    index: Any = None  # a DataFrame's
    row_count: int | None = None  # where it is known before the rows are read

    @abstractmethod
    def blocks(self, most_rows: int) -> Iterator[Block]:
        """All rows, sound or not. A form that bounds its own blocks may pass over `most_rows`."""

    def sound_blocks(self, most_rows: int) -> Iterator[Block]:
        for block in sound(self.blocks(most_rows)):
            if len(block.X) <= most_rows:
                yield block
            else:
                yield from block.cut(most_rows)

    def has_ids(self) -> bool:
        return False

    def finish(self, answers: Answers) -> Answers:
        """A block's answers, with whatever this form adds to them."""
        return answers

    def remarks(self) -> dict[str, Any]:
        """What a reply says of the input as a whole. It is complete once every block has been read."""
        return {}


class Matrix(Input):
    """Rows that are coded already, as numbers of any type."""

    def __init__(self, X: NDArray[Any]) -> None:
        self.X, self.row_count = X, len(X)

    def blocks(self, most_rows: int) -> Iterator[Block]:
        for start in range(0, max(len(self.X), 1), most_rows):
            with np.errstate(invalid="ignore", over="ignore"):  # the model's rules judge NaN and infinity
                X = np.require(self.X[start : start + most_rows], float, "A")  # aligned, or numpy is slow
            yield Block(X, None, start + 1)
