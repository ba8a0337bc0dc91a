"""What a model takes and gives: its features with their rules, and its classes.

Every form of input becomes one float matrix, a column to a feature. In it a category is its index in
`Feature.categories` (or `UNSEEN`), and a missing value is NaN. `Feature.entry` is the one rule by which a value
becomes an entry, `Schema.positions` the one way from names to columns, and `Schema.check` the one validator.

A Python model gets text as it came. So for it each unseen text has an entry of its own, a hash below `UNSEEN`,
and the rows bring a table of `Texts` that leads back.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.errors import Fault, InvalidInput
from paceptron.model import cells
from paceptron.model.cells import CURRENCIES, MISSING_TEXT
from paceptron.model.cells import folded as folded

MAX_MAGNITUDE = 1e30
UNSEEN = -1.0
MAX_TEXT_LENGTH = 10_000
FREE_TEXT = ("",)  # the categories of a feature that has none, since its texts do not repeat

Label = int | str

# What a column of a headerless layout holds when it is not a feature.
ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN = "<id>", "<label>", "<other>"
# The roles that `Schema.with_roles` gives for one request. They are never stored.
NAMED_ID_COLUMN, GROUP_COLUMN = "<named id>", "<group>"

_SIGNS = "#%‰+<>=" + CURRENCIES


@dataclass(frozen=True)
class Feature:
    """A number within a range or, where it has `categories`, text."""

    name: str
    aliases: tuple[str, ...] = ()
    minimum: float = -MAX_MAGNITUDE  # For categories, 0 refuses one that is unseen.
    maximum: float = MAX_MAGNITUDE
    categories: tuple[str, ...] = ()
    nullable: bool = False
    # Whether a category is also found in another spelling, such as `2.0` for `2`. Format 1 had no such rule.
    any_spelling: bool = False
    binary: bool = False  # a number that was always 0 or 1, and so may come as false or true
    unit: str = ""  # such as $ or %, which a number may carry
    decimal: str = "."  # the mark in training's amounts, for an amount that comes with nothing else to go by
    missing: tuple[str, ...] | None = None  # replaces the usual spellings of a missing value
    expect_missing: bool = False  # whether a missing value is ordinary here, and draws no warning
    verbatim: bool = False  # whether the scorer gets its text as it came

    @property
    def is_free_text(self) -> bool:
        return self.verbatim and self.categories == FREE_TEXT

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
            if self.verbatim:
                return self._verbatim_entry(text)
            # Format 1 took `NA` for a missing value only in a file.
            code = self.cell_code(text) if self.any_spelling or not text.strip() else self.code(text)
            return None if isinstance(value, bool) and code == UNSEEN else code
        if isinstance(value, bool):
            return float(value) if self.binary else None
        if isinstance(value, str):
            return self._written_number(value.strip())
        if value in self.missing_numbers:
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
        """The matrix entry for a category's text, which may spell a missing value."""
        if self.verbatim:
            return self._verbatim_entry(cell)
        text = cell.strip()
        return math.nan if text in self.missing_texts and text not in self._codes else self.code(cell)

    def _verbatim_entry(self, text: str) -> float:
        """Blank free text is missing if it may be, and otherwise a text like any other."""
        if len(text) > MAX_TEXT_LENGTH:
            return math.inf
        if self.is_free_text and self.nullable and not text.strip():
            return math.nan
        if text in self._codes:
            return self._codes[text]
        if not self.is_free_text and text.strip() in cells.MISSING_TO_PANDAS:
            return math.nan
        digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest()
        return UNSEEN - 1 - (int.from_bytes(digest) >> 4)  # 52 bits, which a float holds exactly

    def bare(self, cell: str) -> str:
        """A number's text without what only this feature allows: its unit, or a truth value for 0 or 1."""
        if self.binary and (word := cell.strip().lower()) in cells.TRUTHS:
            return cells.as_text(cells.TRUTHS[word])
        if self.unit:
            digits, unit = cells.split_unit(cell.strip())
            return digits if unit == self.unit else cell
        return cell

    @cached_property
    def missing_texts(self) -> frozenset[str]:
        """The texts that stand for no value."""
        if self.missing is not None:
            return frozenset(["", *self.missing])
        return cells.MISSING_TEXT if self.categories else cells.MISSING_NUMBER

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """Those spellings of a missing value that are numbers, such as -999."""
        values = (cells.number(text, ".") for text in self.missing or ())
        return tuple(value for value in values if value is not None)

    def _written_number(self, text: str) -> float | None:
        """The entry for text where a number belongs, or None if it is not allowed.

        A format with types writes a plain number as a number, so text must spell a missing value or carry the unit.
        """
        if self.nullable and text in self.missing_texts:
            return math.nan
        bare = self.bare(text)
        return None if bare == text else cells.number(bare, self.decimal)

    @cached_property
    def _codes(self) -> dict[str, float]:
        exact = {category: float(index) for index, category in enumerate(self.categories)}
        if self.verbatim:
            return exact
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
        if self.verbatim:
            return f"text of at most {MAX_TEXT_LENGTH:,} characters"
        if self.categories and self.minimum > UNSEEN:
            return f"one of the categories that /model-info lists, such as {self.categories[0]!r}"
        if self.categories:
            return f"text, such as {self.categories[0]!r}"
        unit = f" (in {self.unit})" if self.unit else ""
        return f"a number from {self.minimum:g} to {self.maximum:g}{unit}"

    def describe(self) -> dict[str, Any]:
        """The feature's type and rule, enough to build a form field."""
        rule: dict[str, Any] = {"type": "number", "minimum": self.minimum, "maximum": self.maximum}
        if self.categories:
            rule = {"type": "category", "categories": list(self.categories)}
        if self.is_free_text:
            rule = {"type": "text"}
        if self.verbatim:
            rule["max_length"] = MAX_TEXT_LENGTH
        if self.unit:
            rule["unit"] = self.unit
        if self.expect_missing:
            rule["expect_missing"] = True
        return {"name": self.name, **rule, "nullable": self.nullable, "aliases": list(self.aliases)}


def _signs(name: str) -> str:
    """Those signs in a name that can change what it means."""
    return "".join(sign for sign in _SIGNS if sign in name)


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
        features = tuple(map(Feature.from_json, stored["features"]))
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
    def verbatim_columns(self) -> list[int]:
        return [column for column, feature in enumerate(self.features) if feature.verbatim]

    @cached_property
    def is_plain(self) -> bool:
        """Whether every number is its own entry in the matrix, so that a reader may skip `Feature.entry`."""
        return not any(feature.categories or feature.missing_numbers for feature in self.features)

    @cached_property
    def missing_texts(self) -> frozenset[str]:
        """The texts that stand for no label, id or group: those that training was given, or the usual ones."""
        first = self.features[0]
        return MISSING_TEXT if first.missing is None else first.missing_texts

    @cached_property
    def grid_sides(self) -> list[int]:
        """The features at the left and right of a grid of ink, which are mostly blank. Empty for other models."""
        side = math.isqrt(len(self.features))
        places = range(side * side) if self.takes_pictures else ()
        return [place for place in places if place % side in (0, side - 1)]

    @cached_property
    def nullable_columns(self) -> list[int]:
        return [column for column, feature in enumerate(self.features) if feature.nullable]

    @cached_property
    def warns_if_missing(self) -> Mask:
        return np.array([not feature.expect_missing for feature in self.features])

    @cached_property
    def warns_if_unseen(self) -> Mask:
        return np.array([not feature.is_free_text for feature in self.features])

    @cached_property
    def _exact_names(self) -> dict[str, int | None]:
        aliases = {name: column for column, feature in enumerate(self.features) for name in feature.aliases}
        names = {name: column for column, name in enumerate(self.names)}
        return {**dict.fromkeys(self.spare_columns), **aliases, **names}

    @cached_property
    def _folded_names(self) -> dict[str, int | None]:
        columns = defaultdict(set)
        for name, column in self._exact_names.items():
            if letters := folded(name):
                columns[letters].add(column)
                columns[letters + _signs(name)].add(column)
        return {name: found.pop() for name, found in columns.items() if len(found) == 1}

    def find(self, name: str) -> int | None:
        """The column that a name or alias spells: exactly, or else folded where it fits nothing else.

        Folding drops signs, so it is not enough where they differ: `cells %` never stands for `cells #`.
        """
        if name in self._exact_names:
            return self._exact_names[name]
        if cells.is_number(name):  # Without their punctuation, 1.5 and -15 would both spell 15.
            return None
        letters, signs = folded(name), _signs(name)
        if letters + signs in self._folded_names:
            return self._folded_names[letters + signs]
        if not signs or (column := self._folded_names.get(letters)) is None:
            return None
        feature = self.features[column]
        return None if _signs("".join([feature.name, *feature.aliases])) else column

    def positions(self, names: Iterable[str]) -> dict[int, list[int]]:
        """For each feature's column, the places of the names that spell it. A feature that none spells is left out.

        A table's header, a row's keys, and another version's features are all matched here.
        """
        found: dict[int, list[int]] = {}
        for place, name in enumerate(names):
            if (column := self.find(name)) is not None:
                found.setdefault(column, []).append(place)
        return found

    def with_roles(self, id_column: str | None, group_column: str | None) -> "Schema":
        """The schema, for rows whose id is in a column that the caller names, and whose groups are wanted."""
        roles = {group_column: GROUP_COLUMN, id_column: NAMED_ID_COLUMN}
        return replace(self, spare_columns=self.spare_columns | {name: roles[name] for name in roles if name})

    def column_with(self, role: str) -> str | None:
        return next((name for name, its in self.spare_columns.items() if its == role), None)

    def sole_positions(self, names: Iterable[str]) -> dict[int, int]:
        """As `positions`, for the features that exactly one of the names spells."""
        return {column: places[0] for column, places in self.positions(names).items() if len(places) == 1}

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        return np.array([f.minimum for f in self.features], float), np.array(
            [f.maximum for f in self.features], float
        )

    @cached_property
    def _common_range(self) -> tuple[float, float]:
        """The values that every feature takes."""
        return float(self._range[0].max()), float(self._range[1].min())

    @cached_property
    def _nullable(self) -> Mask:
        return np.array([feature.nullable for feature in self.features])

    def allows(self, X: Floats) -> Mask:
        """Which values of `X` (n_rows, n_features) keep to their feature's rule."""
        low, high = self._range
        allowed: Mask = ((low <= X) & (high >= X)) | (np.isnan(X) & self._nullable)
        return allowed

    def faults(self, X: Floats, first_row: int = 1) -> Iterator[Fault]:
        """Each value of `X` (n_rows, n_features) that its feature's rule forbids, in reading order."""
        allowed = self.allows(X)
        for row in np.flatnonzero(~allowed.all(axis=1)).tolist():
            for column in np.flatnonzero(~allowed[row]).tolist():
                feature, value = self.features[column], float(X[row, column])
                came = (
                    "no value (training saw no missing value there)" if math.isnan(value) else f"{value:.15g}"
                )
                if feature.categories and value in (UNSEEN, math.inf):
                    came = "another" if value == UNSEEN else "a longer text"
                if self.takes_pictures and value > feature.maximum:
                    came += f"; multiply pixels that run from 0 to 255 by {feature.maximum:g}/255"
                yield Fault(first_row + row, feature.name, f"expected {feature.rule}, got {came}")

    def check(self, X: Floats, first_row: int = 1) -> None:
        """Raise `InvalidInput` unless `X` is one or more rows that break no rule."""
        if X.ndim != 2 or X.shape[1] != len(self.features):
            raise InvalidInput(f"Expected rows of {len(self.features)} features, got the shape {X.shape}.")
        if not len(X):
            raise InvalidInput("Expected at least one row, got none.")
        lowest, highest = self._common_range
        if lowest <= X.min() and X.max() <= highest:  # the quick test, which a missing value fails
            return
        if not self.allows(X).all():
            raise InvalidInput.of(self.faults(X, first_row))
