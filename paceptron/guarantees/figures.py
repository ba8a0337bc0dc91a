"""Estimates from labelled rows: what was seen on them, with no promise attached."""

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import quoted
from paceptron.model.schema import Label

# A class is neglected if fewer than this share of its rows are found, out of at least so many.
NEGLECTED_RECALL, NEGLECTED_ROWS = 0.25, 4
NEGLECTED_LISTED = 5


def confusion_matrix(y: Indices, predicted: Indices, n_classes: int) -> Indices:
    """Counts, with a row for each true class."""
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def shares_by_class(classes: tuple[Label, ...], hits: Indices, totals: Indices) -> dict[str, float | None]:
    """Each class's hits as a share of its total, or None where the total is 0."""
    counts = zip(classes, hits.tolist(), totals.tolist(), strict=True)
    return {str(label): hit / total if total else None for label, hit, total in counts}


def balanced_accuracy(matrix: Indices) -> float:
    """The mean recall of the classes that have rows."""
    totals = matrix.sum(axis=1)
    return float(np.mean(matrix.diagonal()[totals > 0] / totals[totals > 0]))


def auc(log_p: Floats, y: Indices) -> float | None:
    """The area under the ROC curve, one class against the rest, averaged over the classes that have rows.

    It is the Mann-Whitney statistic: how often a class's own row outscores another row, with a tie as a half.
    """
    areas = []
    for index in np.unique(y[y >= 0]):
        own, others = log_p[y == index, index], np.sort(log_p[y != index, index])
        if not len(others):
            return None
        beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        areas.append(beaten.mean() / 2 / len(others))
    return float(np.mean(areas)) if areas else None


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The expected calibration error (Naeini, Cooper and Hauskrecht, 2015), over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(right))


def neglected_classes(matrix: Indices, classes: tuple[Label, ...]) -> list[str]:
    """A warning, if accuracy hides that some classes are hardly ever found."""
    found, totals = matrix.diagonal(), matrix.sum(axis=1)
    neglected = np.flatnonzero((totals >= NEGLECTED_ROWS) & (found < NEGLECTED_RECALL * totals))
    if not len(neglected):
        return []
    largest = sorted(neglected.tolist(), key=lambda index: -totals[index])[:NEGLECTED_LISTED]
    listed = [
        f"{quoted(classes[index])} ({found[index]:,} of {totals[index]:,} rows found)" for index in largest
    ]
    if len(neglected) > len(listed):
        listed.append(f"and {len(neglected) - len(listed)} more")
    return [
        f"Hardly ever found: {', '.join(listed)}. If such a class matters, `recall` promises to find "
        "a share of it, and `threshold` sets when it is flagged, at the cost of false alarms."
    ]
