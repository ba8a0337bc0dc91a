"""Making a version's reference. This needs SciPy, so serving does not import it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import beta

from paceptron.arrays import Floats, Indices
from paceptron.guarantees.trade_offs import sketch_of
from paceptron.model import Model
from paceptron.model.answers import Summary
from paceptron.model.reference import Events, Reference
from paceptron.model.rows import Matrix
from paceptron.model.schema import UNSEEN, Schema

DECILES = np.arange(1, 10) / 10
MOST_CATEGORIES = 20  # how many of a feature's categories get a bin each; the rarer ones share one


def reference_for(model: Model, X_train: Floats | None, samples: Sequence[Floats], delta: float) -> Reference:
    """The reference for a model's traffic, with limits that hold for every one of the held-out `samples`.

    The samples are ways to count the same rows, and traffic may be like any of them.
    """
    reference = fit_reference(model, X_train, samples[0], delta)
    for X in filter(len, samples[1:]):
        other = fit_reference(replace(model, reference=reference), None, X, delta)
        reference = replace(
            reference, low=np.minimum(reference.low, other.low), high=np.maximum(reference.high, other.high)
        )
    return replace(reference, sketch=sketch_of(np.vstack(samples)))


def fit_reference(model: Model, X_train: Floats | None, X_held_out: Floats, delta: float) -> Reference:
    """Bins from the training rows, and limits on their shares from the held-out rows.

    The held-out rows must be independent draws on which neither scorer, encoder nor envelope was fitted.
    With no training rows the model keeps its bins, or if it has none, a quarter of the rows go to making them.
    """
    if X_train is not None:
        events = _events(model.schema, X_train)
    elif model.reference is not None:
        events = Events(model.schema, model.reference.edges, model.reference.categories)
    else:
        for_bins, X_held_out = np.split(
            np.random.default_rng(0).permutation(X_held_out), [len(X_held_out) // 4]
        )
        events = _events(model.schema, for_bins)

    counts, rows = np.zeros(len(events.groups), np.intp), len(X_held_out)
    for block, answers in model.answer(Matrix(X_held_out)):
        counts += np.append(events.feature_counts(block.X), Summary.of(answers).events(model.schema.classes))
    low, high = share_limits(counts, rows, delta / (4 * len(counts)), _deciding_rows(model, events))
    return Reference(
        events.edges, events.categories, counts / rows, low, high, np.array(rows), np.array(delta)
    )


def share_limits(counts: Indices, rows: int, level: float, deciding: Indices) -> tuple[Floats, Floats]:
    """Clopper-Pearson limits, of which each fails with probability at most `level`.

    An event may be defined by a few of the rows themselves, `deciding` in number. Its limits then count those
    rows either way, and hold for every choice of them: a sample compression bound (Littlestone and Warmuth, 1986).

    >>> np.round(share_limits(np.array([114]), 228, 0.05 / (4 * 274), np.array([0])), 6).ravel().tolist()
    [0.370623, 0.629377]
    """
    levels = np.exp(np.log(level) - deciding * np.log(rows))

    def least(hits: Indices) -> Floats:
        sure = hits - deciding
        known = (sure > 0) & (levels > 1e-100)  # SciPy's quantiles are unreliable further out
        limits = np.zeros(len(hits))
        limits[known] = beta.ppf(levels[known], sure[known], rows - hits[known] + 1)
        return limits

    return least(counts), 1 - least(rows - counts)


def _deciding_rows(model: Model, events: Events) -> Indices:
    """For each event, how many of the rule's thresholds it depends on. Each is a held-out row's score."""
    prediction = len(model.schema.features)
    deciding = np.zeros(len(events.groups), np.intp)
    deciding[events.groups == prediction + 1] = len(model.schema.classes)
    if model.report.guarantee.recall or model.report.guarantee.picked:
        deciding[np.isin(events.groups, [prediction, prediction + 1])] += 1
    return deciding


def _events(schema: Schema, X: Floats) -> Events:
    edges, categories = [], []
    for feature, column in zip(schema.features, X.T, strict=True):
        values = column[~np.isnan(column)]
        if feature.categories:
            categories.append(_commonest(values))
        else:
            edges.append(_edges(values, feature.minimum))
    return Events(schema, _padded(edges, len(DECILES)), _padded(categories, MOST_CATEGORIES))


def _edges(values: Floats, minimum: float) -> Floats:
    """The edges of a number's bins, which are its deciles.

    A value that is several deciles at once, as a flag's is, gets a bin to itself by one more edge just below it.
    """
    if not len(values):
        return values
    ordered = np.sort(values.astype(np.float32))
    edges, repeats = np.unique(ordered[(DECILES * len(ordered)).astype(int)], return_counts=True)
    tied = edges[(repeats > 1) & (edges > minimum)]
    edges = np.union1d(edges, np.nextafter(tied, -np.inf))
    if len(edges) < len(DECILES):  # as in a column that is mostly 0, whose other values need an edge too
        edges = np.union1d(edges, ordered[int(0.99 * len(ordered))])
    return edges.astype(float)


def _commonest(codes: Floats) -> Floats:
    seen, counts = np.unique(codes[codes > UNSEEN], return_counts=True)
    return seen[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]


def _padded(lists: list[Floats], width: int) -> Floats:
    matrix = np.full((len(lists), width), np.nan)
    for row, values in zip(matrix, lists, strict=True):
        row[: len(values)] = values
    return matrix
