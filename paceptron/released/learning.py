"""Release 1.0's signatures for the steps of training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import SettingError
from paceptron.guarantees.independence import independence_of
from paceptron.learning import columns, fitting, labels, splitting
from paceptron.learning.options import Options
from paceptron.learning.recipe import Candidate, Classic, Recipe
from paceptron.learning.table import load_table
from paceptron.model.rows import Dataset
from paceptron.model.schema import Feature, Schema
from paceptron.readers.tables.numbers import Notation
from paceptron.readers.tables.table import Table
from paceptron.readers.tables.whole import Part, WholeColumn
from paceptron.released.finder import resolve


def source(
    name: str,
    table: Path | None = None,
    target: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
) -> tuple[Dataset, Recipe | None]:
    if table is not None and target is not None:
        return load_table(table, target, ignore, categorical), None
    if table is not None or target is not None or ignore or categorical:
        raise SettingError("Expected both a table and its target, or else only a built-in data set's name.")
    data, recipe = resolve("training.builtin:shipped")(name)  # `training` lies above this package.
    return data, recipe


def _dataset(X: Floats, y: Indices) -> Dataset:
    return Dataset(Schema((), ()), X, y, "")


def independent_rows(X: Floats, y: Indices) -> tuple[Indices, tuple[str, ...]]:
    cases = independence_of(_dataset(X, y))
    return np.flatnonzero(cases.distinct), cases.notes


def split(X: Floats, y: Indices, seed: int) -> splitting.Split:
    """The split that `train` makes of rows with no ids, given `Options(seed)`."""
    return splitting.split(_dataset(X, y), Options(seed))


class Examples(fitting.Examples):
    def __init__(self, Z: Floats, y: Indices, origin: Indices, n_real: int) -> None:
        super().__init__(Z, y, origin, n_real, int(y.max()) + 1)


def fit_each(
    candidates: Sequence[Candidate | Classic], Z: Floats, y: Indices, seed: int
) -> Iterator[fitting.Fitted]:
    return fitting.fit_each(candidates, Z, y, int(y.max()) + 1, seed)


@dataclass(frozen=True, eq=False)
class Labels:
    classes: tuple[str, ...]
    rows: Indices
    y: Indices
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Kept:
    feature: Feature
    values: Floats
    missing: int
    note: str | None = None


@dataclass(frozen=True)
class LeftOut:
    note: str
    is_id: bool = False


def _column(
    name: str, cells: Sequence[str], title: str | None = None, notation: Notation | None = None
) -> WholeColumn:
    return WholeColumn(name, title, [Part(cells, notation or Notation(None, False, None), False)], None)


def _with_one_note(read: columns.Kept | columns.LeftOut) -> Kept | LeftOut:
    note = " ".join(note.text for note in read.notes)
    if isinstance(read, columns.LeftOut):
        return LeftOut(note, read.is_id)
    return Kept(read.feature, read.values, read.n_missing, note or None)


def read_labels(name: str, cells: Sequence[str]) -> Labels:
    read = labels.read_labels(_column(name, cells))
    return Labels(read.classes, read.rows, read.y, read.warnings)


def read_column(
    table: Table, index: int, cells: Sequence[str], notation: Notation, most_categories: int
) -> Kept | LeftOut:
    column = _column(table.name(index), cells, table.title(index), notation)
    return _with_one_note(columns.read_column(column, index, most_categories))


def as_categories(name: str, cells: Sequence[str], most: int) -> Kept | LeftOut:
    return _with_one_note(columns.as_categories(_column(name, cells), most))
