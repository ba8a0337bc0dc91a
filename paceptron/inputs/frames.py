"""A pandas DataFrame, as an input. Nothing here imports pandas."""

import io
import sys
from functools import partial
from typing import TYPE_CHECKING, TypeGuard

from paceptron.inputs.table import TableInput
from paceptron.limits import OFFLINE
from paceptron.model.schema import Schema
from paceptron.tables.grid import Source

if TYPE_CHECKING:
    import pandas as pd


def is_frame(rows: object) -> TypeGuard["pd.DataFrame"]:
    return "pandas" in sys.modules and isinstance(rows, sys.modules["pandas"].DataFrame)


def frame_source(frame: "pd.DataFrame") -> Source:
    return partial(io.BytesIO, frame.to_csv(index=False).encode())


class FrameInput(TableInput):
    def __init__(self, frame: "pd.DataFrame", schema: Schema) -> None:
        super().__init__(frame_source(frame), schema, OFFLINE)
        self.index = frame.index
