"""Names for the kinds of array that the packages pass to each other."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Up to so many rows, each gets the very bits that it would get alone. Larger batches take the fastest way.
MOST_GROUPED_ROWS = 64


def product(rows: Floats, matrix: Floats, is_exact: bool) -> Floats:
    """`rows @ matrix`, whose last digits depend on the number of rows unless it `is_exact`: a row at a time."""
    result: Floats = np.vecmat(np.ascontiguousarray(rows), matrix) if is_exact else rows.dot(matrix)
    return result
