"""One whole column, of one table or of several end to end."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paceptron.arrays import Floats
from paceptron.model.cells import MISSING_TEXT, canonical, unquoted
from paceptron.model.feature import UNSEEN, Feature
from paceptron.tables.notation import Notation
from paceptron.tables.numbers import Numbers


@dataclass(frozen=True, eq=False)
class Part:
    """What one table has of a column."""

    cells: Sequence[str]
    notation: Notation
    is_typed: bool


@dataclass(frozen=True, eq=False)
class WholeColumn:
    name: str
    title: str | None  # in the header, if there is one
    parts: list[Part]
    missing: tuple[str, ...] | None  # the spellings of a gap, in place of the usual ones

    def __len__(self) -> int:
        return sum(len(part.cells) for part in self.parts)

    @cached_property
    def cells(self) -> list[str]:
        return [cell for part in self.parts for cell in part.cells]

    @property
    def is_typed_text(self) -> bool:
        return all(part.is_typed and not isinstance(part.cells, Numbers) for part in self.parts)

    def numbers(self, feature: Feature) -> tuple[Floats, dict[str, str]]:
        """The values, NaN where there is none, and for each cell that is no number, what came."""
        read = [part.notation.read(part.cells, feature) for part in self.parts]
        wrong = {cell: came for _, found in read for cell, came in found.items()}
        return np.concatenate([values for values, _ in read]), wrong

    @cached_property
    def texts(self) -> list[str]:
        """The cells as categories or labels, with "" for a gap.

        A later table's `2.0` becomes an earlier one's `2`. Within one table, every spelling stays apart.
        """
        texts: list[str] = []
        for part in self.parts:
            cells = list(part.cells)
            spellings = self._spellings(set(cells), part.is_typed)
            if earlier := tuple(set(texts) - {""} - set(spellings.values())):
                spellings = _respelled(spellings, earlier)
            texts += [spellings[cell] for cell in cells]
        return texts

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    def gap_spellings(self, is_gap: Iterable[object]) -> set[str]:
        """What the cells that were taken for gaps hold, unless it is nothing."""
        return {cell.strip() for cell, gap in zip(self.cells, is_gap, strict=True) if gap} - {""}

    def _spellings(self, cells: set[str], is_typed: bool) -> dict[str, str]:
        usual = () if is_typed else MISSING_TEXT
        gaps = {"", *(usual if self.missing is None else self.missing)}
        texts = {cell: canonical(cell) for cell in cells if cell.strip() not in gaps}
        if all(unquoted(text) != text for text in texts.values()):
            texts = {cell: canonical(unquoted(text)) for cell, text in texts.items()}
        return dict.fromkeys(cells, "") | texts


def _respelled(spellings: dict[str, str], earlier: tuple[str, ...]) -> dict[str, str]:
    known = Feature("", categories=earlier, any_spelling=True)
    codes = {text: known.code(text) for text in spellings.values()}
    claims = Counter(codes.values())
    same = {text: earlier[int(code)] for text, code in codes.items() if code != UNSEEN and claims[code] == 1}
    return {cell: same.get(text, text) for cell, text in spellings.items()}
