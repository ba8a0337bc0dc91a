"""A user's own code, which only the Python runtime can serve."""

import time
from typing import Any

import numpy as np
import pandas as pd

SLOW_SECONDS = 0.1


def with_interactions(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(product=table.x0 * table.x1, size=np.log1p(table.x2.abs()))


def slowly(table: pd.DataFrame) -> Any:
    """Compute rather than sleep, so that the call holds both a core and its interpreter's lock."""
    end = time.thread_time() + SLOW_SECONDS
    while time.thread_time() < end:
        sum(range(1000))
    return (table.x0 > 0).astype(int)
