"""A pandas DataFrame, as a table and as an input. Nothing here imports pandas."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from paceptron.inputs.table import TableInput
from paceptron.limits import OFFLINE
from paceptron.model.schema import Schema
from paceptron.tables.names import names_an_id
from paceptron.tables.numbers import Numbers
from paceptron.tables.options import AS_FOUND, ReadOptions
from paceptron.tables.typed import TypedTable, typed_column

if TYPE_CHECKING:
    import pandas as pd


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
    # A longer run of pandas' numbers is known for what it is, as in a file.
    return TypedTable.of_columns(None if header == ["0"] else header, columns, OFFLINE, reading.decimal)


def _cells(column: "pd.Series[Any] | pd.Index[Any]") -> Sequence[str]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return Numbers(column.to_numpy())
    values = np.where(column.isna(), None, column.astype(object).to_numpy()).tolist()  # type: ignore[call-overload]
    cells = typed_column([value.item() if isinstance(value, np.number) else value for value in values])
    # A categorical's numbers are codes.
    return list(cells) if column.dtype.name == "category" else cells


class FrameInput(TableInput):
    def __init__(self, frame: "pd.DataFrame", schema: Schema) -> None:
        super().__init__(frame_table(frame), schema, OFFLINE)
        self.index = frame.index
