"""A trained model, and the one way from a matrix of features to answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.model.decision import Calibration
from paceptron.model.schema import Label, Schema
from paceptron.model.warnings import Caution, Envelope, warnings_by_row
from paceptron.scorers.halfspace import Encoder, Halfspace


@dataclass
class Answers:
    """A model's answers to some rows, held as columns."""

    predictions: list[Label]
    confidences: list[float]
    sets: list[tuple[Label, ...]]
    warnings: dict[int, list[Caution]]  # by row, for the rows that have any

    def records(self, ids: Sequence[str | None] | None = None) -> list[dict[str, Any]]:
        """One dictionary a row, with the fields of the API."""
        records: list[dict[str, Any]] = [
            {"prediction": prediction, "confidence": confidence, "prediction_set": labels, "warnings": ()}
            for prediction, confidence, labels in zip(
                self.predictions, self.confidences, self.sets, strict=True
            )
        ]
        for row, warnings in self.warnings.items():
            records[row]["warnings"] = warnings
        for record, row_id in zip(records, ids or (), strict=False):
            if row_id is not None:
                record["id"] = row_id
        return records


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    version: str
    schema: Schema
    encoder: Encoder
    halfspace: Halfspace
    calibration: Calibration
    envelope: Envelope
    report: dict[str, Any]  # what training measured: scores, guarantee, theory

    @cached_property
    def info(self) -> dict[str, Any]:
        """Everything that a user may want to know of the model, as JSON."""
        return {
            "name": self.name,
            "version": self.version,
            **self.report,
            "features": list(self.schema.names),
            "classes": list(self.schema.classes),
            "schema": [feature.describe() for feature in self.schema.features],
            "unused_columns": list(self.schema.spare_columns),
            "takes_pictures": self.schema.takes_pictures,
        }

    def predict(self, X: Floats) -> Answers:
        """Validate and answer the rows of `X` (n_rows, n_features)."""
        self.schema.check(X)
        Z = self.encoder(X, complete=not self.schema.nullable_columns)
        decisions = self.calibration.decide(self.halfspace.scores(Z), self.schema.classes)
        warnings = warnings_by_row(self.schema, X, self.envelope.excludes(Z), self.encoder.unseen(X, Z))
        return Answers(*decisions, warnings)

    def probabilities(self, X: Floats) -> Floats:
        """The calibrated probability of each class, (n_rows, n_classes)."""
        self.schema.check(X)
        return np.exp(self.calibration.log_probabilities(self.halfspace.scores(self.encoder(X))))

    def explain(self, X: Floats) -> list[dict[str, Any]]:
        """For each row, the scores, the probabilities, and what each feature gave the predicted class."""
        self.schema.check(X)
        Z = self.encoder(X)
        scores = self.halfspace.scores(Z)
        probabilities = np.exp(self.calibration.log_probabilities(scores))
        base, by_input = self.halfspace.contributions(Z, scores.argmax(axis=1))
        by_feature = np.zeros_like(X)
        np.add.at(by_feature.T, self.encoder.column, by_input.T)
        labels = list(map(str, self.schema.classes))
        return [
            {
                "method": "integrated_gradients" if self.halfspace.lifted else "exact",
                "scores": dict(zip(labels, scores[row].tolist(), strict=True)),
                "probabilities": dict(zip(labels, probabilities[row].tolist(), strict=True)),
                "base": float(base[row]),
                "contributions": dict(zip(self.schema.names, by_feature[row].tolist(), strict=True)),
            }
            for row in range(len(X))
        ]
