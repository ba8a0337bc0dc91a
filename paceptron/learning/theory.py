"""What learning theory says of a data set: the convergence theorem, VC dimension and sample complexity."""

from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.guarantees.bounds import agnostic_sample_size, realizable_sample_size
from paceptron.learning.rosenblatt import radius, rosenblatt, shortest_separator, signed_rows
from paceptron.model.schema import Label

MAX_UPDATES = 400_000
# On a large table the default cap is lower, so that a class costs at most this many multiplications.
MAX_WORK = 3 * 10**10

CAVEAT = (
    "These sample sizes are for empirical risk minimisation over all halfspaces, one class against the rest, "
    "on independent draws from one distribution. They are far looser than the held-out risk bound, and do not "
    "certify the served model."
)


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
