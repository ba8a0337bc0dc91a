"""Rosenblatt's algorithm, and the R and B of its convergence theorem.

All take signed rows: `y * x`, where y is +1 or -1, and x ends in a 1 that stands for the bias.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from paceptron.arrays import Floats, Mask

SCAN_ROWS = 512


@dataclass(frozen=True, eq=False)
class Run:
    weights: Floats
    updates: int
    converged: bool


def signed_rows(Z: Floats, positive: Mask) -> Floats:
    rows = np.column_stack([Z, np.ones(len(Z))])
    rows[~positive] *= -1
    return rows


def _first_wrong(rows: Floats, w: Floats) -> Floats | None:
    for start in range(0, len(rows), SCAN_ROWS):
        wrong = (rows[start : start + SCAN_ROWS] @ w <= 0).nonzero()[0]
        if len(wrong):
            row: Floats = rows[start + wrong[0]]
            return row
    return None


def rosenblatt(rows: Floats, max_updates: int) -> Run:
    """Start at w = 0 and, while some row has y<w, x> <= 0, add the first such y x to w."""
    w, updates = np.zeros(rows.shape[1]), 0
    while (row := _first_wrong(rows, w)) is not None and updates < max_updates:
        w += row
        updates += 1
    return Run(w, updates, converged=row is None)


def radius(rows: Floats) -> float:
    """R: the length of the longest row."""
    return float(np.linalg.norm(rows, axis=1).max())


def shortest_separator(rows: Floats) -> Floats | None:
    """The shortest w with y<w, x> >= 1 for every row, whose length is B. None if the rows are not separable.

    This is a least-distance program, whose dual is a non-negative least-squares problem. The rows with
    weight in the dual are those on the margin. The w that they fix is then checked on every row, so
    "separable" always comes with a witness.
    """
    target = np.append(np.zeros(rows.shape[1]), 1.0)
    dual, _ = nnls(np.vstack([rows.T, np.ones(len(rows))]), target, maxiter=30 * sum(rows.shape))
    on_margin = rows[dual > 0]
    w = np.linalg.lstsq(on_margin, np.ones(len(on_margin)))[0]
    least = (rows @ w).min()
    return np.asarray(w / least, dtype=float) if least > 0.5 else None
