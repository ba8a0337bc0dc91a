"""Whether the labelled cases are plainly not a random sample of traffic, as when only doubtful rows get labels."""

import numpy as np

from paceptron.guarantees.sequential import interval
from paceptron.model import Model
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.evidence import Evidence

# A smaller difference in a share is not worth a warning, however sure it is.
LEAST_GAP = 0.05


def selection_warnings(model: Model, evidence: Evidence, drift: Drift) -> list[str]:
    """One for the share whose limits in feedback and in traffic lie furthest apart, if any do."""
    rows = np.array([[evidence.errors.rows], [drift.rows]])
    if not rows.all():
        return []
    counts = np.array([evidence.answers, drift.answers])
    shares, limits = counts / rows, interval(counts, rows, model.report.guarantee.delta / (2 * counts.size))
    apart = limits[..., 0].max(axis=0) - limits[..., 1].min(axis=0)
    apart[abs(shares[0] - shares[1]) < LEAST_GAP] = 0
    if apart.max() <= 0:
        return []
    names = [f"share predicted as {label}" for label in model.schema.classes]
    names += ["share of sets with several labels", "mean doubt (1 minus the confidence)"]
    labelled, traffic = shares[:, apart.argmax()]
    return [
        f"The labelled cases are not a random sample of traffic: the {names[apart.argmax()]} is {labelled:.1%} "
        f"among them, and {traffic:.1%} in traffic. Their bounds, and any alarm, speak only of rows like them."
    ]
