"""Imputers and encoders, which take categories as our codes, so that no text has to pass through the graph.

An encoder is not rewritten but tabulated: it is asked once about each category, and the graph looks the
answers up. So its options, such as `drop` and `min_frequency`, need no code here.
"""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from paceptron.learning.graphs.builder import DOUBLE, Builder
from paceptron.learning.importing.draft import Column, columns_of, is_missing, joined, with_sparsity

UNKNOWN_TEXT = "\0a category that no model knows"
NO_PLACE = -1  # what an encoder that would raise an error gives an unknown category here


def imputed(graph: Builder, imputer: Any, columns: Sequence[Column]) -> list[Column]:
    """What a `SimpleImputer` makes of the columns. It drops those that were empty when it was fitted."""
    marker, fills = imputer.missing_values, imputer.statistics_
    rows = joined(graph, columns)
    missing = graph.op("IsNaN", rows)
    if isinstance(marker, int | float) and not is_missing(marker):
        missing = graph.op("Equal", rows, float(marker))
    filled = graph.op(
        "Where", missing, [0.0 if isinstance(fill, str) else float(fill) for fill in fills], rows
    )
    result = [
        replace(column, fill=(marker, fill)) if isinstance(fill, str) else Column(filled, index)
        for index, (column, fill) in enumerate(zip(columns, fills, strict=True))
        if not is_missing(fill)
    ]
    if imputer.add_indicator:
        flags = graph.cast(missing, DOUBLE)
        result += [Column(flags, index) for index in imputer.indicator_.features_.tolist()]
    return with_sparsity(result, columns[0].is_sparse)


def encoded(graph: Builder, encoder: Any, columns: Sequence[Column]) -> list[Column]:
    """What a `OneHotEncoder`, `OrdinalEncoder` or `TargetEncoder` makes of the columns."""
    result = []
    for column, categories, table in zip(columns, encoder.categories_, _tables(encoder), strict=True):
        keys, rows = _keys(column, categories)
        values = joined(graph, [column])
        if getattr(encoder, "handle_unknown", None) == "error" and not any(
            isinstance(category, str) for category in categories
        ):
            # Unknown text is answered with a warning, but nothing would warn of an unknown number.
            places = graph.look_up(values, keys, rows, default=len(categories))
            graph.spoil(graph.op("Equal", places, len(categories)))
        width = table.shape[1]
        if not width:
            continue
        # A one-hot table may be far too large to hold, so only the place of each 1 is looked up.
        if isinstance(encoder, OneHotEncoder):
            hot = table @ np.arange(1, width + 1) - 1
            places = graph.look_up(values, keys, hot[rows].tolist(), default=int(hot[-1]))
            answers = graph.cast(graph.op("Equal", places, np.arange(width)), DOUBLE)
        else:
            places = graph.look_up(values, keys, rows, default=len(categories))
            answers = graph.op("Flatten", graph.op("Gather", table.toarray(), places))
        result += columns_of(answers, width)
    return with_sparsity(result, getattr(encoder, "sparse_output", False))


def _keys(column: Column, categories: Any) -> tuple[list[float], list[int]]:
    """The matrix entries that the encoder knows in a column, and the place of each among its categories."""
    known = {value: place for place, value in enumerate(categories.tolist()) if not is_missing(value)}
    if_missing = next((place for place, value in enumerate(categories) if is_missing(value)), len(categories))
    marker = next((value for value in categories if is_missing(value)), np.nan)
    if column.fill and marker is not None:  # an imputer lets None through, which then is a category
        marker, fill = column.fill
        if_missing = known.get(fill, len(categories))
        if isinstance(marker, str) and marker:
            known[marker] = if_missing
    source, places = column.source, [*known.values(), if_missing]
    if source and any(isinstance(value, str) for value in known):
        source.missing_marker = marker if is_missing(marker) else np.nan
        return [*map(source.code, known), np.nan], places
    if source:
        source.known_numbers, source.as_objects = list(known), categories.dtype == object
    return [*map(float, known), np.nan], places


def _tables(encoder: Any) -> list[Any]:
    """For each column, a sparse row of outputs for each of its categories, then one for an unknown category."""
    encoder = copy.deepcopy(encoder).set_output(transform="default")
    vars(encoder).pop("feature_names_in_", None)
    if isinstance(encoder, OneHotEncoder):
        encoder.sparse_output = True
    rows = np.empty((max(map(len, encoder.categories_)), len(encoder.categories_)), object)
    for index, categories in enumerate(encoder.categories_):
        rows[:, index] = np.resize(categories, len(rows))
    known = sparse.csr_array(encoder.transform(rows), dtype=float)
    if getattr(encoder, "handle_unknown", None) == "error":
        unknown = np.full((1, known.shape[1]), 0 if isinstance(encoder, OneHotEncoder) else NO_PLACE)
    else:
        unknown = encoder.transform(np.full((1, rows.shape[1]), UNKNOWN_TEXT, object))
    both = sparse.vstack([known, sparse.csr_array(unknown)], format="csr")

    names = encoder.get_feature_names_out([f"{index}_" for index in range(rows.shape[1])])
    widths = Counter(int(name.partition("_")[0]) for name in names)
    edges = np.cumsum([0, *(widths[index] for index in range(rows.shape[1]))])
    return [
        both[:, start:end][[*range(len(categories)), len(rows)]]
        for categories, start, end in zip(encoder.categories_, edges, edges[1:], strict=False)
    ]
