"""One input column of a model, and the one rule by which a value in any format becomes its matrix entry."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from paceptron.model import cells

MAX_MAGNITUDE = 1e30
UNSEEN = -1.0


@dataclass(frozen=True)
class Feature:
    """A number within a range or, where it has `categories`, text."""

    name: str
    aliases: tuple[str, ...] = ()
    minimum: float = -MAX_MAGNITUDE
    maximum: float = MAX_MAGNITUDE
    categories: tuple[str, ...] = ()
    nullable: bool = False
    # Whether a category is also found in another spelling, such as `2.0` for `2`. Format 1 had no such rule.
    any_spelling: bool = False
    binary: bool = False  # a number that was always 0 or 1, and so may come as false or true
    unit: str = ""  # such as $ or %, which a number may carry
    decimal: str = "."  # the mark in training's amounts, for an amount that comes with nothing else to go by
    missing: tuple[str, ...] | None = None  # the spellings of a gap, in place of the usual ones
    expect_missing: bool = False  # whether a missing value is ordinary here, and draws no warning

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Feature":
        lists: dict[str, Any] = {key: tuple(value) for key, value in stored.items() if type(value) is list}
        return cls(**stored | lists)

    def entry(self, value: object) -> float | None:
        """The matrix entry for None, a truth value, a number or text. None if the feature cannot hold it."""
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return math.nan
        if not isinstance(value, str | int | float):
            return None
        if self.categories:
            text = cells.as_text(value)
            # Format 1 knew `NA` for a gap only in a file.
            code = self.cell_code(text) if self.any_spelling or not text.strip() else self.code(text)
            return None if isinstance(value, bool) and code == UNSEEN else code
        if isinstance(value, bool):
            return float(value) if self.binary else None
        if isinstance(value, str):
            return self._written_number(value.strip())
        if value in self.gap_numbers:
            return math.nan
        return float(value) if abs(value) < 1e308 else math.inf

    def code(self, category: str) -> float:
        """The index of the category with this spelling, or else of the only one that it is a spelling of."""
        code = self._codes.get(category)
        if code is None:
            code = self._codes.get(cells.canonical(category))
        if code is None and self.any_spelling:
            code = self._codes_by_key.get(cells.spelling_key(category))
        return UNSEEN if code is None else code

    def cell_code(self, cell: str) -> float:
        """The matrix entry for a category's text, which may spell a gap."""
        text = cell.strip()
        return math.nan if text in self.gaps and text not in self._codes else self.code(cell)

    def bare(self, cell: str) -> str:
        """A number's text without what only this feature allows: its unit, or a truth value for 0 or 1."""
        if self.binary and (word := cell.strip().lower()) in cells.TRUTHS:
            return cells.as_text(cells.TRUTHS[word])
        if self.unit:
            digits, unit = cells.split_unit(cell.strip())
            return digits if unit == self.unit else cell
        return cell

    @cached_property
    def gaps(self) -> frozenset[str]:
        """The texts that stand for no value."""
        if self.missing is not None:
            return frozenset(["", *self.missing])
        return cells.MISSING_TEXT if self.categories else cells.MISSING_NUMBER

    @cached_property
    def gap_numbers(self) -> tuple[float, ...]:
        """Those of the gaps that are numbers, such as -999."""
        values = (cells.number(text, ".") for text in self.missing or ())
        return tuple(value for value in values if value is not None)

    def _written_number(self, text: str) -> float | None:
        """A format with types writes a plain number as a number, so text must be a gap or carry the unit."""
        if self.nullable and text in self.gaps:
            return math.nan
        bare = self.bare(text)
        return None if bare == text else cells.number(bare, self.decimal)

    @cached_property
    def _codes(self) -> dict[str, float]:
        exact = {category: float(index) for index, category in enumerate(self.categories)}
        # JSON, pandas and Excel each have their own way to write a truth value.
        truths = {
            form: code
            for word, code in exact.items()
            if word.lower() in cells.TRUTHS
            for form in (word.lower(), word.title(), word.upper())
        }
        return truths | {cells.canonical(word): code for word, code in exact.items()} | exact

    @cached_property
    def _codes_by_key(self) -> dict[str, float]:
        keys = list(map(cells.spelling_key, self.categories))
        counts = Counter(keys)
        return {key: float(index) for index, key in enumerate(keys) if counts[key] == 1}

    @property
    def rule(self) -> str:
        """What the feature holds, in words that follow "expected"."""
        if self.categories:
            return f"text, such as {self.categories[0]!r}"
        unit = f" (in {self.unit})" if self.unit else ""
        return f"a number from {self.minimum:g} to {self.maximum:g}{unit}"

    def describe(self) -> dict[str, Any]:
        """The feature's type and rule, enough to build a form field."""
        rule: dict[str, Any] = {"type": "number", "minimum": self.minimum, "maximum": self.maximum}
        if self.categories:
            rule = {"type": "category", "categories": list(self.categories)}
        if self.unit:
            rule["unit"] = self.unit
        if self.expect_missing:
            rule["expect_missing"] = True
        return {"name": self.name, **rule, "nullable": self.nullable, "aliases": list(self.aliases)}
