"""How a model does on a user's labelled rows: the way to check its guarantee on their own population."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paceptron.arrays import Mask
from paceptron.errors import InvalidInput, quoted
from paceptron.guarantees.bounds import ASSUMPTIONS, risk_bound
from paceptron.inputs.label_meanings import NO_LABEL, resolve
from paceptron.learning.dataset import Dataset
from paceptron.learning.labels import row_numbers
from paceptron.learning.splitting import independent_rows
from paceptron.model import Model
from paceptron.model.schema import Schema
from paceptron.tables.names import find_column, listed
from paceptron.tables.reader import Reader, canonical

FRESH_ROWS = (
    "This file's rows are the held-out rows here. If the model was trained or chosen on any of them, the "
    "bounds are void and the accuracy is too high. That cannot be told from the file."
)

_MAX_SPELLINGS = 1000
_BLOCK_ROWS = 10_000


def read_labelled(
    reader: Reader, schema: Schema, target: str, meanings: dict[str, int], advance: Callable[[], object]
) -> Dataset:
    """The rows that have a label in `target`: a column's name, or its position from 1."""
    column = find_column(target, reader.table.header, reader.table.width)
    name = reader.table.name(column)
    if column in reader.columns.features:
        feature = schema.names[reader.columns.features.index(column)]
        raise InvalidInput(
            f"{quoted(name)} is read as the feature {feature}, so it is no target. Check --target."
        )
    blocks, texts = [], []
    first_rows: dict[str, int] = {}
    for batch in reader.sound_batches():
        blocks.append(batch.X)
        for row, cell in enumerate(batch.chunk.columns[column], batch.chunk.first_row):
            texts.append(canonical(cell))
            first_rows.setdefault(texts[-1], row)
        if len(first_rows) > _MAX_SPELLINGS:
            raise InvalidInput(
                f"{quoted(name)} has over {_MAX_SPELLINGS:,} different values. Check --target."
            )
        advance()

    classes, notes = resolve(first_rows, name, schema, meanings)
    y = np.array([classes[text] for text in texts])
    labelled = y != NO_LABEL
    if not labelled.any():
        raise InvalidInput(f"{quoted(name)} holds no label at all. Check --target.")
    X = np.concatenate(blocks)
    if unlabelled := (np.flatnonzero(~labelled) + 1).tolist():
        notes.append(
            f"{len(unlabelled):,} of {len(y):,} rows have no label and are left out: {row_numbers(unlabelled)}."
        )
        X, y = X[labelled], y[labelled]
    if reader.table.skipped:
        notes.append(f"These lines above or below the table are not data: {listed(reader.table.skipped)}.")
    return Dataset(schema, X, y, f"Rows labelled by {quoted(name)}.", tuple(notes))


def evaluate(model: Model, data: Dataset, delta: float) -> dict[str, Any]:
    """Shares are of all rows. The bounds count repeated rows as training does."""
    y, classes = data.y, model.schema.classes
    answers = [model.predict(data.X[start : start + _BLOCK_ROWS]) for start in range(0, len(y), _BLOCK_ROWS)]
    predicted = np.array([classes.index(label) for block in answers for label in block.predictions])
    sets = [labels for block in answers for labels in block.sets]
    right = predicted == y
    covered = np.array([classes[index] in labels for index, labels in zip(y.tolist(), sets, strict=True)])
    independent, duplicates = independent_rows(data.X, y)
    counted = np.isin(np.arange(len(y)), independent)
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(confusion, (y, predicted), 1)

    def failure_bound(good: Mask, rows: Mask) -> float:
        return risk_bound(int((~good & rows & counted).sum()), int((rows & counted).sum()), delta)

    epsilon = model.report["guarantee"]["epsilon"]
    by_class, notes = {}, [*data.notes, *duplicates]
    for index, label in enumerate(map(str, classes)):
        rows = y == index
        by_class[label] = {
            "rows": int(rows.sum()),
            "recall": float(right[rows].mean()) if rows.any() else None,
            "coverage": float(covered[rows].mean()) if rows.any() else None,
            "coverage_bound": 1 - failure_bound(covered, rows) if rows.any() else None,
            "promised_coverage": 1 - epsilon[label],
        }
        # The same bound from the other side: the most that coverage can be.
        if failure_bound(~covered, rows) < 1 - epsilon[label]:
            notes.append(
                f"Sets miss {quoted(label)} more often than promised, by more than chance explains at this "
                "delta. The guarantee does not carry over to these rows: check the labels, or train on such rows."
            )
    return {
        "model": model.name,
        "version": model.version,
        "rows": len(y),
        "errors": int((~right).sum()),
        "accuracy": float(right.mean()),
        "delta": delta,
        "risk_bound": failure_bound(right, counted),
        "bound_rows": len(independent),
        "bound_errors": int((~right & counted).sum()),
        "coverage": float(covered.mean()),
        "single_label_share": sum(len(labels) == 1 for labels in sets) / len(y),
        "warned_rows": sum(len(block.warnings) for block in answers),
        "classes": list(classes),
        "confusion_matrix": confusion.tolist(),
        "by_class": by_class,
        "notes": notes,
        "assumptions": [FRESH_ROWS, *ASSUMPTIONS],
    }
