"""What a model takes and gives: its features with their rules, and its classes.

Every form of input becomes one float matrix, a column to a feature. In it a category is its index in
`Feature.categories` (or `UNSEEN`), and a missing value is NaN. `Schema.check` is the one validator.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.errors import Fault, InvalidInput
from paceptron.model.cells import CURRENCIES, MISSING_TEXT
from paceptron.model.cells import folded as folded
from paceptron.model.feature import MAX_MAGNITUDE as MAX_MAGNITUDE
from paceptron.model.feature import UNSEEN as UNSEEN
from paceptron.model.feature import Feature as Feature

Label = int | str

# What a column of a headerless layout holds when it is not a feature.
ID_COLUMN, LABEL_COLUMN, OTHER_COLUMN = "<id>", "<label>", "<other>"

_SIGNS = "#%‰+<>=" + CURRENCIES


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
    def is_plain(self) -> bool:
        """Whether every number is its own entry in the matrix, so that a reader may skip `Feature.entry`."""
        return not any(feature.categories or feature.gap_numbers for feature in self.features)

    @cached_property
    def gaps(self) -> frozenset[str]:
        """The texts that stand for no label, id or group: those that training was given, or the usual ones."""
        first = self.features[0]
        return MISSING_TEXT if first.missing is None else first.gaps

    @cached_property
    def grid_sides(self) -> list[int]:
        """The features at the left and right of a square grid of ink, which are mostly blank. Else none."""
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
        letters, signs = folded(name), _signs(name)
        if letters + signs in self._folded_names:
            return self._folded_names[letters + signs]
        if not signs or (column := self._folded_names.get(letters)) is None:
            return None
        feature = self.features[column]
        return None if _signs("".join([feature.name, *feature.aliases])) else column

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        return np.array([f.minimum for f in self.features], float), np.array(
            [f.maximum for f in self.features], float
        )

    @cached_property
    def _nullable(self) -> Mask:
        return np.array([feature.nullable for feature in self.features])

    def faults(self, X: Floats, first_row: int = 1) -> Iterator[Fault]:
        """Each value of `X` (n_rows, n_features) that its feature's rule forbids, in reading order."""
        low, high = self._range
        allowed = ((low <= X) & (high >= X)) | (np.isnan(X) & self._nullable)
        for row in np.flatnonzero(~allowed.all(axis=1)).tolist():
            for column in np.flatnonzero(~allowed[row]).tolist():
                feature, value = self.features[column], float(X[row, column])
                came = "no value (training saw no gap there)" if math.isnan(value) else f"{value:.15g}"
                if self.takes_pictures and value > feature.maximum:
                    came += f"; multiply pixels that run from 0 to 255 by {feature.maximum:g}/255"
                yield Fault(first_row + row, feature.name, f"expected {feature.rule}, got {came}")

    def check(self, X: Floats, first_row: int = 1) -> None:
        """Raise `InvalidInput` unless `X` is one or more rows that break no rule."""
        if X.ndim != 2 or X.shape[1] != len(self.features):
            raise InvalidInput(f"Expected rows of {len(self.features)} features, got the shape {X.shape}.")
        if not len(X):
            raise InvalidInput("Expected at least one row, got none.")
        low, high = self._range
        allowed = (low <= X) & (high >= X)  # which a gap is not, even where it may be
        if np.count_nonzero(allowed) < X.size and not (allowed | (np.isnan(X) & self._nullable)).all():
            raise InvalidInput.of(self.faults(X, first_row))
