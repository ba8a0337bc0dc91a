"""A Python program's lists, dicts, arrays and DataFrames, read as the same values in a file are.

Nothing here imports pandas.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from paceptron.errors import InvalidInput, quoted
from paceptron.limits import OFFLINE
from paceptron.model.rows import Input, Matrix
from paceptron.model.schema import Schema
from paceptron.readers.files import AS_FOUND, ReadOptions
from paceptron.readers.json import refuse_other_orients
from paceptron.readers.records import GRID_SIDE, NamedColumns, Records, is_grid
from paceptron.readers.tables.names import names_an_id
from paceptron.readers.tables.numbers import Numbers
from paceptron.readers.tables.table import TypedTable, typed_column

if TYPE_CHECKING:
    import pandas as pd


_AS_THEY_ARE = frozenset({float, str, bool, type(None)})
_ROW_DEPTH = 2  # a grid is lists within a list


def _is_series(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def _holds_values(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, list | tuple | range | Mapping) or _is_series(value)


def _as_json(value: Any, depth: int = _ROW_DEPTH) -> Any:
    """A value as JSON would have carried it. One that JSON has no form for is left to be refused."""
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":  # a time would be a count
        value = value.tolist()
    if depth and (isinstance(value, Mapping) or _is_series(value)):
        members = {str(key): _as_json(item, depth - 1) for key, item in value.items()}
        if len(members) < len(value):
            raise InvalidInput("Expected each name once in a row, got one of them again. Remove one.")
        return members
    if depth and isinstance(value, list | tuple | range):
        return [_as_json(item, depth - 1) for item in value]
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return math.inf
    if isinstance(value, Decimal):
        return math.nan if value.is_nan() else float(value)
    return None if _is_missing(value) else value


class _Rows(Records):
    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        for start in range(0, self.row_count, most_rows):
            yield [_as_json(row) for row in self.rows[start : start + most_rows]]


def _columns(columns: Mapping[Any, Any], schema: Schema) -> Input:
    named = _as_json(dict.fromkeys(columns))
    for name, column in zip(named, columns.values(), strict=True):
        if isinstance(column, Mapping):
            refuse_other_orients({name: {}})
        named[name] = [_as_json(value, 0) for value in column]
    shortest, longest = (pick(named, key=lambda name: len(named[name])) for pick in (min, max))
    if len(named[shortest]) < len(named[longest]):
        raise InvalidInput(
            f"Expected columns of one length, got {len(named[shortest]):,} values in {quoted(shortest)} "
            f"and {len(named[longest]):,} in {quoted(longest)}."
        )
    if not named[longest]:
        raise InvalidInput("Expected at least one row, got none.")
    return NamedColumns(named, schema)


def _is_matrix(rows: Any, schema: Schema) -> bool:
    """Whether the rows are the coded matrix already: floats, or whole numbers where those need no coding."""
    if not isinstance(rows, np.ndarray) or rows.ndim != 2 or hasattr(rows, "mask"):
        return False
    if schema.takes_pictures and rows.shape == (GRID_SIDE, GRID_SIDE):
        return False
    return rows.dtype.kind == "f" or (rows.dtype.kind in "iu" and schema.is_plain)


def _is_one_row(rows: Any, schema: Schema) -> bool:
    if isinstance(rows, Mapping) or _is_series(rows) or not _holds_values(rows[0]):
        return True
    if not schema.takes_pictures or len(rows) != GRID_SIDE:
        return False
    lines = _as_json(rows)
    return is_grid(lines) and not _holds_values(lines[0][0])  # or else they are eight grids


def object_input(rows: Any, schema: Schema) -> Input:
    if _is_matrix(rows, schema):
        return Matrix(np.asarray(rows))
    if isinstance(rows, Iterator):
        rows = list(rows)
    if not _holds_values(rows):
        raise InvalidInput(
            f"Expected an array, lists, dicts, a DataFrame or a path, got {type(rows).__name__}."
        )
    if not len(rows):
        raise InvalidInput("Expected at least one row, got none.")
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return _columns({name: np.ravel(rows[name]) for name in rows.dtype.names}, schema)
    if isinstance(rows, Mapping) and all(map(_holds_values, rows.values())):
        return _columns(rows, schema)
    return _Rows([rows] if _is_one_row(rows, schema) else rows, schema)


def is_frame(rows: object) -> TypeGuard["pd.DataFrame"]:
    return "pandas" in sys.modules and isinstance(rows, sys.modules["pandas"].DataFrame)


def frame_table(frame: "pd.DataFrame", reading: ReadOptions = AS_FOUND) -> TypedTable:
    """The frame's columns, and after them its index if that is named as an id."""
    header = list(map(str, frame.columns))
    columns = [_cells(column) for _, column in frame.items()]
    index_name = frame.index.name
    if isinstance(index_name, str) and names_an_id(index_name) and index_name not in header:
        header.append(index_name)
        columns.append(_cells(frame.index))
    # `placeholders` spots pandas' default names 0, 1, 2 and so on, as in a file, but not a lone 0.
    return TypedTable.of_columns(None if header == ["0"] else header, columns, OFFLINE, reading.decimal)


def _cells(column: "pd.Series[Any] | pd.Index[Any]") -> Sequence[str]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return Numbers(column.to_numpy())
    values = np.where(column.isna(), None, column.astype(object).to_numpy()).tolist()  # type: ignore[call-overload]
    cells = typed_column([value.item() if isinstance(value, np.number) else value for value in values])
    # A categorical's numbers are codes.
    return list(cells) if column.dtype.name == "category" else cells
