"""A model, and the one way from any input to answers."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.defaults import SHIPPED
from paceptron.model.answers import Answers, Envelope, by_class, warnings_by_row
from paceptron.model.decision import Rule
from paceptron.model.fitted import FittedRows, Ids, Overlap
from paceptron.model.reference import Reference
from paceptron.model.report import Info, Report
from paceptron.model.rows import Block, Input
from paceptron.model.schema import Schema
from paceptron.scorers import BLOCK_CELLS, Scorer, Texts, rows_taken, scores_in_blocks
from paceptron.scorers.graph import Graph
from paceptron.scorers.perceptron import Encoder, Halfspace, Perceptron
from paceptron.scorers.python import Python, with_texts

# An explanation holds each number as a Python object under its name, which takes far more memory.
EXPLAINED_BLOCK_CELLS = 2**15


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A version of a classifier. Its rows `X` may be an array, lists, dicts by name, a DataFrame or a path."""

    name: str
    version: str
    schema: Schema
    encoder: Encoder  # scales rows for the envelope, and knows which categories training saw
    scorer: Scorer
    rule: Rule
    envelope: Envelope
    report: Report
    fitted: FittedRows | None = None  # of an imported model, only the rows that calibrated it
    reference: Reference | None = None  # what its traffic is compared with; release 1.0 stored none

    def __repr__(self) -> str:
        shape = f"{len(self.schema.features)} features, {len(self.schema.classes)} classes"
        notice = f". {self.report.notice}" if self.report.notice else ""
        return f"<Model {self.name} {self.version}: {shape}, test score {self.report.test_score:.4f}{notice}>"

    @cached_property
    def info(self) -> dict[str, Any]:
        """Everything that a user may want to know of the model, as `/model-info` gives it."""
        info = Info(
            **vars(self.report),
            name=self.name,
            version=self.version,
            features=list(self.schema.names),
            classes=list(self.schema.classes),
            schema=[feature.describe() for feature in self.schema.features],
            unused_columns=list(self.schema.spare_columns),
            takes_pictures=self.schema.takes_pictures,
            shipped=self.is_shipped,
            runtime=self.runtime,
        )
        return {"name": self.name, "version": self.version} | asdict(info)

    @property
    def runtime(self) -> str:
        return {Graph: "graph", Python: "python"}.get(type(self.scorer), "numpy")

    @property
    def is_shipped(self) -> bool:
        """Whether it is one of the two examples. A model of a user's table knows that table's label column."""
        return self.name in SHIPPED and not self.schema.spare_columns

    @property
    def halfspace(self) -> Halfspace:
        """The weights of a model whose scorer is a perceptron."""
        if not isinstance(self.scorer, Perceptron):
            raise AttributeError(f"{self.name} is not a perceptron, so it has no halfspace.")
        return self.scorer.halfspace

    @property
    def calibration(self) -> Rule:
        """The rule, under its name in release 1.0."""
        return self.rule

    def predict(self, X: object, *, probabilities: bool = False, explain: bool = False) -> Answers:
        """Validate and answer the rows. The keywords add those fields to each answer, as they do over HTTP."""
        given = self._input(X)
        answers = Answers.joined(
            part for _, part in self.answer(given, probabilities=probabilities, explain=explain)
        )
        answers.index = given.index
        return answers

    def probabilities(self, X: object) -> Floats:
        """The calibrated probability of each class, (n_rows, n_classes)."""
        parts = self.answer(X, probabilities=True)
        return np.vstack([part.probabilities for _, part in parts if part.probabilities is not None])

    def explain(self, X: object) -> list[dict[str, Any]]:
        """For each row, the scores, the probabilities, and what each feature gave the predicted class."""
        return [row for _, part in self.answer(X, explain=True) for row in part.extras["explanation"]]

    def answer(
        self, rows: object, *, probabilities: bool = False, explain: bool = False
    ) -> Iterator[tuple[Block, Answers]]:
        """Each block of the rows with its answers. Every front end comes through here.

        A bad row raises `InvalidInput` when its block is reached, so a caller that must answer all rows
        or none holds the answers back until the end.
        """
        given = self._input(rows)
        cells = EXPLAINED_BLOCK_CELLS if explain else BLOCK_CELLS
        for block in given.valid_blocks(max(1, cells // self._width)):
            yield block, given.finish(self._answer_block(block, probabilities, explain))

    def with_texts(self, texts: Texts) -> "Model":
        """The model, ready for coded rows that hold these texts."""
        scorer = with_texts(self.scorer, texts)
        return self if scorer is self.scorer else replace(self, scorer=scorer)

    def scores(self, X: Floats) -> Floats:
        """The scorer's scores, for coded rows that are known to be valid."""
        return scores_in_blocks(self.scorer, X, self._width)

    def can_score(self, X: Floats) -> Mask:
        """Which of these valid, coded rows have a score. An imported model has none for the logarithm of -1."""
        return np.array(rows_taken(self.scores, X), bool)

    @property
    def knows_its_rows(self) -> bool:
        """Whether `fitted_on` knows every fitted row. It does not for an imported model, or one from release 1.0."""
        return self.fitted is not None and self.report.n_train is not None

    def overlap(self, X: Floats, y: Indices | None = None, ids: Ids | None = None) -> Overlap:
        """Which of these coded rows this version was fitted on, or may have been. `y` indexes its own classes."""
        return self.fitted.among(self.schema, X, y, ids) if self.fitted else Overlap.none(len(X))

    def fitted_on(self, X: Floats) -> Mask:
        """Which of these coded rows this version is known, by their features alone, to have been fitted on."""
        return self.overlap(X).fitted

    def perhaps_fitted_on(self, X: Floats) -> Mask:
        """The rows that `fitted_on` finds, and also those that equal a fitted row but may be new cases."""
        return self.overlap(X).perhaps

    def cost(self, *, probabilities: bool = False, explain: bool = False) -> float:
        """About how many microseconds it takes to answer one row of a batch that has been read."""
        classes, features = len(self.schema.classes), len(self.schema.features)
        cost = 0.5 + 0.1 * classes + 0.0001 * self.envelope.whitening.size + self.scorer.cost(explain)
        if probabilities:
            cost += 0.2 * classes
        if explain:
            cost += 0.2 * (2 * classes + features)
        return cost

    def _input(self, rows: object) -> Input:
        """The rows as an `Input`. This one import against the layers lets `predict` take a path or a DataFrame."""
        if isinstance(rows, Input):
            return rows
        from paceptron.readers.formats import as_input

        return as_input(rows, self.schema)

    @cached_property
    def _width(self) -> int:
        """The most numbers that one row becomes on its way to an answer."""
        return max(len(self.schema.features), len(self.encoder.column), len(self.schema.classes))

    def _answer_block(self, block: Block, probabilities: bool, explain: bool) -> Answers:
        X = block.X
        self.schema.check(X, block.first_row)
        Z = self.encoder(X)
        scorer = with_texts(self.scorer, block.texts)
        scores = scorer.scores(X, Z)
        warnings = warnings_by_row(self.schema, X, Z, self.encoder, self.envelope)
        answers = Answers(*self.rule.decide(scores, self.schema.classes), warnings, block.ids)
        if self.rule.has_review:
            answers.extras["review"] = self.rule.for_review(answers.confidences).tolist()
        if probabilities:
            answers.probabilities = self.rule.probabilities(self.rule.log_probabilities(scores))
            answers.classes = self.schema.classes
        if explain:
            answers.extras["explanation"] = self._explanations(scorer, X, scores)
        return answers

    def _explanations(self, scorer: Scorer, X: Floats, scores: Floats) -> list[dict[str, Any]]:
        base, shares = scorer.contributions(X, self.rule.predicted(scores))
        named_scores = by_class(self.rule.logits(scores), self.schema.classes)
        probabilities = by_class(
            self.rule.probabilities(self.rule.log_probabilities(scores)), self.schema.classes
        )
        return [
            {
                "method": self.scorer.explained_by,
                "scores": named_scores[row],
                "probabilities": probabilities[row],
                "base": float(base[row]),
                "contributions": dict(zip(self.schema.names, shares[row].tolist(), strict=True)),
            }
            for row in range(len(X))
        ]
