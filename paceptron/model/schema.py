"""What a model takes and gives: its features with their rules, and its classes.

Every form of input becomes one float matrix, a column to a feature. In it a category is its index in
`Feature.categories` (or `UNSEEN`), and a missing value is NaN. `Schema.check` is the one validator.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Fault, InvalidInput

Label = int | str

MAX_MAGNITUDE = 1e30
UNSEEN = -1.0

# What a column of a headerless layout holds when it is not a feature.
ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN = "<id>", "<label>", "<other>"


def folded(name: str) -> str:
    """A name without case, spaces or punctuation: `Mean Radius` and `mean_radius` fold alike."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN")


@dataclass(frozen=True)
class Feature:
    """One input column: a number within a range or, where it has `categories`, text."""

    name: str
    aliases: tuple[str, ...] = ()
    minimum: float = -MAX_MAGNITUDE
    maximum: float = MAX_MAGNITUDE
    categories: tuple[str, ...] = ()
    nullable: bool = False

    @cached_property
    def _codes(self) -> dict[str, float]:
        codes = {category: float(index) for index, category in enumerate(self.categories)}
        # JSON, pandas and Excel each have their own way to write a truth value.
        truths = {word.lower(): code for word, code in codes.items() if word.lower() in ("true", "false")}
        return {
            form: code for word, code in truths.items() for form in (word, word.title(), word.upper())
        } | codes

    def code(self, category: str) -> float:
        """The matrix entry for a category. Spaces around it do not count; letter case does."""
        return self._codes.get(unicodedata.normalize("NFC", category.strip()), UNSEEN)

    @property
    def rule(self) -> str:
        """What the feature holds, in words that follow "expected"."""
        if self.categories:
            return f"text, such as {self.categories[0]!r}"
        return f"a number from {self.minimum:g} to {self.maximum:g}"

    def describe(self) -> dict[str, Any]:
        """The feature's type and rule, enough to build a form field."""
        rule: dict[str, Any] = {"type": "number", "minimum": self.minimum, "maximum": self.maximum}
        if self.categories:
            rule = {"type": "category", "categories": list(self.categories)}
        return {"name": self.name, **rule, "nullable": self.nullable, "aliases": list(self.aliases)}


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    # Other spellings of the labels in users' files, such as M for malignant.
    class_aliases: dict[str, Label] = field(default_factory=dict)
    # Headerless files that the model knows: for each, a feature name or a *_COLUMN for every column.
    layouts: tuple[tuple[str, ...], ...] = ()
    # Whether the features are an 8x8 grid of ink, so that a picture can stand for a row.
    takes_pictures: bool = False
    # The least and greatest value of each number in a user's training file, which tell layouts apart.
    seen_ranges: dict[str, list[float]] = field(default_factory=dict)
    # That file's other columns by name, each with its *_COLUMN. A row in JSON may hold them.
    spare_columns: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        features = tuple(
            Feature(**rule | {"aliases": tuple(rule["aliases"]), "categories": tuple(rule["categories"])})
            for rule in stored["features"]
        )
        layouts = tuple(map(tuple, stored["layouts"]))
        stored = stored | {"features": features, "classes": tuple(stored["classes"]), "layouts": layouts}
        return cls(**stored)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def category_columns(self) -> list[int]:
        return [column for column, feature in enumerate(self.features) if feature.categories]

    @cached_property
    def nullable_columns(self) -> list[int]:
        return [column for column, feature in enumerate(self.features) if feature.nullable]

    @cached_property
    def _spellings(self) -> dict[str, int]:
        exact = {name: column for column, feature in enumerate(self.features) for name in feature.aliases}
        exact |= {name: column for column, name in enumerate(self.names)}
        loose = defaultdict(set)
        for name, column in exact.items():
            loose[folded(name)].add(column)
        return {name: min(columns) for name, columns in loose.items() if name and len(columns) == 1} | exact

    def find(self, name: str) -> int | None:
        """The column that a name or alias spells: exactly, or else folded where only one feature fits."""
        column = self._spellings.get(name)
        return self._spellings.get(folded(name)) if column is None else column

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        return np.array([f.minimum for f in self.features], float), np.array(
            [f.maximum for f in self.features], float
        )

    def faults(self, X: Floats, first_row: int = 1) -> Iterator[Fault]:
        """Each value of `X` (n_rows, n_features) that its feature's rule forbids, in reading order."""
        low, high = self._range
        allowed = (low <= X) & (high >= X)
        allowed[:, self.nullable_columns] |= np.isnan(X[:, self.nullable_columns])
        for row in np.flatnonzero(~allowed.all(axis=1)).tolist():
            for column in np.flatnonzero(~allowed[row]).tolist():
                feature, value = self.features[column], float(X[row, column])
                came = "no value (training saw no gap there)" if math.isnan(value) else f"{value:.15g}"
                yield Fault(first_row + row, feature.name, f"expected {feature.rule}, got {came}")

    def check(self, X: Floats, first_row: int = 1) -> None:
        """Raise `InvalidInput` unless `X` is one or more rows that break no rule."""
        if X.ndim != 2 or X.shape[1] != len(self.features):
            raise InvalidInput(f"Expected rows of {len(self.features)} features, got the shape {X.shape}.")
        if not len(X):
            raise InvalidInput("Expected at least one row, got none.")
        low, high = self._range
        all_within = ((low <= X) & (high >= X)).all()  # which a gap is not, even where it is allowed
        if not all_within and any(self.faults(X)):
            raise InvalidInput.of(self.faults(X, first_row))
