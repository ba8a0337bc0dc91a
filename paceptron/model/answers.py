"""A model's answers to some rows, held as columns, with the reasons to distrust them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from paceptron.arrays import MOST_GROUPED_ROWS, Floats, Mask, product
from paceptron.errors import SettingError
from paceptron.model.schema import Label, Schema
from paceptron.scorers.perceptron import Encoder

if TYPE_CHECKING:
    import pandas as pd


FAR = (
    "The row is far from the training data, so the guarantee says little about it. "
    "It is furthest out in {}. Check the units and the order of the columns."
)
UNLIKE = "The grid is unlike the digits that the model was trained on, so the answer may be a guess."
UNSEEN_CATEGORY = "Training never saw the category in {}, so the answer may be a guess."
MISSING_VALUE = "There is no value for {}, so the answer rests on the model's rule for missing values."

COLUMNS_NAMED = 3
# Added to the variance of a category's input, so that one which training hardly saw is not infinitely far.
LEAST_VARIANCE = 0.003

SHOWN_CLASSES = 5

Record = dict[str, Any]


class Caution(TypedDict):
    """One entry of an answer's `warnings`."""

    code: str
    message: str


SCALED = Caution(
    code="looks_scaled",
    message="No pixel is above 1, but the model expects ink from 0 to 16. Multiply the pixels by 16.",
)
EMPTY = Caution(code="empty_grid", message="Every pixel is 0, so there is no digit to read.")


@dataclass(frozen=True, eq=False)
class Envelope:
    """A Mahalanobis envelope: an ellipsoid around the mean that holds nearly all training rows."""

    middle: Floats  # (n_inputs,)
    whitening: Floats  # (n_inputs, n_axes), scaled so that the ellipsoid becomes the unit ball

    def excludes(self, Z: Floats) -> list[int]:
        """The rows of `Z` that lie outside."""
        white = product(Z - self.middle, self.whitening, is_exact=len(Z) <= MOST_GROUPED_ROWS)
        outside: list[int] = (np.vecdot(white, white) > 1).nonzero()[0].tolist()
        return outside

    def furthest_columns(self, Z: Floats, encoder: Encoder) -> list[list[int]]:
        """For each row, the few features that are most standard deviations from their mean, furthest first."""
        distances = np.abs(Z - self.middle)  # Numbers are standardised already.
        categories = ~np.isnan(encoder.category)
        if categories.any():
            shares = self.middle[categories]
            distances[:, categories] *= Z[:, categories] / np.sqrt(shares * (1 - shares) + LEAST_VARIANCE)
        inputs = np.argsort(-distances, axis=1)[:, :COLUMNS_NAMED]
        furthest = np.take_along_axis(distances, inputs, axis=1)
        counts = (2 * furthest >= furthest[:, :1]).sum(axis=1)
        return [
            row[:count] for row, count in zip(encoder.column[inputs].tolist(), counts.tolist(), strict=True)
        ]


def _by_feature(
    names: Sequence[str], affected: Mask, code: str, message: str
) -> Iterator[tuple[int, Caution]]:
    """One warning for each affected row, which names the first few of its affected features."""
    for row in np.flatnonzero(affected.any(axis=1)).tolist():
        columns = affected[row].nonzero()[0]
        listed = ", ".join(names[column] for column in columns[:COLUMNS_NAMED].tolist())
        more = f" and {len(columns) - COLUMNS_NAMED} more" if len(columns) > COLUMNS_NAMED else ""
        yield row, {"code": code, "message": message.format(listed + more)}


def _far_rows(schema: Schema, Z: Floats, encoder: Encoder, envelope: Envelope) -> dict[int, list[Caution]]:
    far = envelope.excludes(Z)
    if not far:
        return {}
    if schema.takes_pictures:
        messages = [UNLIKE] * len(far)
    else:
        furthest = envelope.furthest_columns(Z[far], encoder)
        messages = [
            FAR.format(", ".join([schema.names[column] for column in columns])) for columns in furthest
        ]
    return {
        row: [{"code": "far_from_training", "message": text}] for row, text in zip(far, messages, strict=True)
    }


def warnings_by_row(
    schema: Schema, X: Floats, Z: Floats, encoder: Encoder, envelope: Envelope
) -> dict[int, list[Caution]]:
    """The warnings of those rows of `X` that have any. `Z` is their encoding."""
    found, unseen = _far_rows(schema, Z, encoder, envelope), encoder.unseen(X, Z)
    others: list[tuple[int, Caution]] = []
    if schema.takes_pictures:
        others += [
            (row, SCALED if ink else EMPTY) for row, ink in enumerate(X.max(axis=1).tolist()) if ink <= 1
        ]
    if unseen is not None:
        others += _by_feature(
            schema.names, unseen & schema.warns_if_unseen, "unseen_category", UNSEEN_CATEGORY
        )
    if schema.nullable_columns:
        others += _by_feature(
            schema.names, np.isnan(X) & schema.warns_if_missing, "missing_value", MISSING_VALUE
        )
    for row, warning in others:
        found.setdefault(row, []).append(warning)
    return found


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
    # Further fields of each answer, by name: `review`, those asked for, such as `explanation`, and a picture's.
    extras: dict[str, list[Any]] = field(default_factory=dict)
    probabilities: Floats | None = field(default=None, compare=False)  # (n_rows, n_classes), if asked for
    classes: tuple[Label, ...] = ()  # the class of each column of `probabilities`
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

    @property
    def review(self) -> list[bool] | None:
        """Whether each answer is for review, if the version has a limit on its automatic errors."""
        return self.extras.get("review")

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


@dataclass(slots=True)
class Summary:
    """Counts of some answers."""

    predicted: dict[Label, int]
    several: int = 0  # prediction sets with several labels
    warned: int = 0
    doubt: float = 0  # the sum of 1 minus each confidence
    reviewed: dict[Label, int] = field(default_factory=dict)  # the answers for review, by prediction

    @classmethod
    def of(cls, answers: Answers) -> "Summary":
        rows = len(answers.predictions)
        return cls(
            {answers.predictions[0]: 1} if rows == 1 else Counter(answers.predictions),
            rows - list(map(len, answers.sets)).count(1),
            len(answers.warnings),
            rows - sum(answers.confidences),
            Counter(compress(answers.predictions, review)) if (review := answers.review) else {},
        )

    def add(self, other: "Summary") -> None:
        for label, count in other.predicted.items():
            self.predicted[label] = self.predicted.get(label, 0) + count
        for label, count in other.reviewed.items():
            self.reviewed[label] = self.reviewed.get(label, 0) + count
        self.several += other.several
        self.warned += other.warned
        self.doubt += other.doubt

    def events(self, classes: Iterable[Label]) -> list[int]:
        """The counts of the events in `ANSWER_GROUPS`."""
        return [*(self.predicted.get(label, 0) for label in classes), self.several, self.warned]

    def strata(self, classes: Iterable[Label]) -> list[int]:
        """Each class's automatic answers, and then its answers for review, class after class."""
        counts = ((self.predicted.get(label, 0), self.reviewed.get(label, 0)) for label in classes)
        return [count for rows, reviewed in counts for count in (rows - reviewed, reviewed)]

    def mix(self, classes: Iterable[Label]) -> Floats:
        """The totals by which feedback is compared with traffic, to see whether it is a random sample of it."""
        return np.array([*self.events(classes)[:-1], self.doubt])
