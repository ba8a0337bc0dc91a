"""What learning theory says of a data set: the convergence theorem, VC dimension and sample complexity.

Rosenblatt's algorithm, and the R and B of its convergence theorem (Novikoff, 1962), take signed rows: `y * x`,
where y is +1 or -1, and x ends in a 1 that stands for the bias.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees.bounds import agnostic_sample_size, realizable_sample_size
from paceptron.model.schema import Label

SCAN_ROWS = 512

MAX_UPDATES = 400_000
# On a large table the default cap is lower, so that a class costs at most this many multiplications.
MAX_WORK = 3 * 10**10

CAVEAT = (
    "These sample sizes are for empirical risk minimisation over all halfspaces, one class against the rest, "
    "on independent draws from one distribution. They are far looser than the held-out risk bound, and do not "
    "certify the served model."
)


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

    This is a least-distance program (Lawson and Hanson, 1974), whose dual is non-negative least squares. The rows with
    weight in the dual are those on the margin. The w that they fix is then checked on every row, so
    "separable" always comes with a witness.
    """
    target = np.append(np.zeros(rows.shape[1]), 1.0)
    dual, _ = nnls(np.vstack([rows.T, np.ones(len(rows))]), target, maxiter=30 * sum(rows.shape))
    on_margin = rows[dual > 0]
    w = np.linalg.lstsq(on_margin, np.ones(len(on_margin)))[0]
    least = (rows @ w).min()
    return np.asarray(w / least, dtype=float) if least > 0.5 else None


def convergence(rows: Floats, max_updates: int) -> dict[str, Any]:
    """The theorem's figures for signed rows. The algorithm is not run where it cannot stop."""
    R, separator = radius(rows), shortest_separator(rows)
    if separator is None:
        return {"separable": False, "R": R, "B": None, "bound": None, "updates": None, "converged": False}
    B, run = float(np.linalg.norm(separator)), rosenblatt(rows, max_updates)
    figures = {"R": R, "B": B, "bound": (R * B) ** 2, "updates": run.updates}
    return {"separable": True, **figures, "converged": run.converged}


def analyse(
    Z: Floats,
    y: Indices,
    classes: tuple[Label, ...],
    epsilon: float,
    delta: float,
    max_updates: int | None = None,
) -> dict[str, Any]:
    """The theory of scaled rows `Z`, for each class against the rest."""
    cap = max_updates or min(MAX_UPDATES, max(1000, MAX_WORK // Z.size))
    runs = [
        convergence(signed_rows(Z, y == index), cap)
        for index in range(len(classes) if len(classes) > 2 else 1)
    ]
    if len(classes) == 2:
        runs *= 2  # the second class's problem is the mirror image of the first's
    vc_dimension = Z.shape[1] + 1
    return {
        "rows": len(Z),
        "max_updates": cap,
        "convergence": dict(zip(map(str, classes), runs, strict=True)),
        "vc_dimension": vc_dimension,
        "sample_complexity": {
            "epsilon": epsilon,
            "delta": delta,
            "realizable": realizable_sample_size(vc_dimension, epsilon, delta),
            "realizable_bound": "Blumer, Ehrenfeucht, Haussler and Warmuth (1989)",
            "agnostic": agnostic_sample_size(vc_dimension, epsilon, delta),
            "agnostic_bound": "Anthony and Bartlett (1999)",
            "assumptions": CAVEAT,
        },
    }
