"""A model's answers to some rows, held as columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import SettingError
from paceptron.model.schema import Label
from paceptron.model.warnings import Caution

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]

SHOWN_CLASSES = 5


def by_class(values: Floats, classes: tuple[Label, ...]) -> list[dict[str, float]]:
    labels = list(map(str, classes))
    return [dict(zip(labels, row, strict=True)) for row in values.tolist()]


@dataclass(repr=False)
class Answers:
    predictions: list[Label]
    confidences: list[float]
    sets: list[tuple[Label, ...]]
    warnings: dict[int, list[Caution]]  # by row, for the rows that have any
    ids: Sequence[str | None] | None = None
    # Further fields of each answer, by name: those asked for, such as `explanation`, and a picture's.
    extras: dict[str, list[Any]] = field(default_factory=dict)
    probabilities: Floats | None = field(default=None, compare=False)  # (n_rows, n_classes), if asked for
    classes: tuple[Label, ...] = ()  # their columns
    index: Any = field(default=None, compare=False)  # of the DataFrame that the rows came in

    @classmethod
    def joined(cls, parts: Iterable["Answers"]) -> "Answers":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        whole = cls([], [], [], {}, classes=parts[0].classes)
        ids: list[str | None] = []
        for part in parts:
            whole.warnings |= {len(whole) + row: warnings for row, warnings in part.warnings.items()}
            whole.predictions += part.predictions
            whole.confidences += part.confidences
            whole.sets += part.sets
            ids += part.ids or [None] * len(part)
            for name, values in part.extras.items():
                whole.extras.setdefault(name, []).extend(values)
        if probabilities := [part.probabilities for part in parts if part.probabilities is not None]:
            whole.probabilities = np.vstack(probabilities)
        if ids.count(None) < len(ids):
            whole.ids = ids
        return whole

    def __len__(self) -> int:
        return len(self.predictions)

    def __repr__(self) -> str:
        counts = Counter(self.predictions).most_common()
        shown = [f"{count:,} {label!r}" for label, count in counts[:SHOWN_CLASSES]]
        if len(counts) > SHOWN_CLASSES:
            shown.append("...")
        return f"<Answers: {', '.join(shown)}; {len(self.warnings):,} with warnings>"

    def records(self, ids: Sequence[str | None] | None = None) -> list[Record]:
        """One dictionary a row, with the fields of the API. `ids` stand in for the rows' own."""
        records: list[Record] = [
            {"prediction": prediction, "confidence": confidence, "prediction_set": labels, "warnings": ()}
            for prediction, confidence, labels in zip(
                self.predictions, self.confidences, self.sets, strict=True
            )
        ]
        for row, warnings in self.warnings.items():
            records[row]["warnings"] = warnings
        for record, row_id in zip(records, ids or self.ids or (), strict=False):
            if row_id is not None:
                record["id"] = row_id
        extras = self.extras
        if self.probabilities is not None:
            extras = {"probabilities": by_class(self.probabilities, self.classes)} | extras
        for name, values in extras.items():
            for record, value in zip(records, values, strict=True):
                record[name] = value
        return records

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each answer, under the index of the DataFrame that was asked about."""
        try:
            import pandas as pd
        except ModuleNotFoundError:
            raise SettingError("to_pandas needs pandas. Install it, or call records().") from None
        frame = pd.DataFrame(self.records(), index=self.index)
        frame["warnings"] = frame["warnings"].map(list)
        return frame
