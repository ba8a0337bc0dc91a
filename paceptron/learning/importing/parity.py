"""Parity: whether what will be served answers as the user's model does, looked for where models tend to differ.

That is in each predicted class, with a missing, an unseen or an outlying value, and alone against in a batch.
A kind of input on which the two differ is taken out of the schema, or else the model is refused.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import InvalidInput, Unsupported, listed, quoted
from paceptron.model.decision import Rule
from paceptron.model.fitted import earlier_equals
from paceptron.model.report import Conversion
from paceptron.model.rows import Dataset
from paceptron.model.schema import MAX_MAGNITUDE, UNSEEN, Label
from paceptron.scorers import Scorer, rows_taken, takes

MOST_DIFFERENT = 0.01  # the share of a class's rows, or of a probe's, on which they may differ
MOST_COMPARED_ROWS = 20_000
SAME_PROBABILITY, TIE = 1e-3, 1e-6
ROWS_ALONE = 24
PROBED_ROWS = 6000  # for each kind of probe
MOST_GROUPS = 100  # The features of a wider model are probed several at a time.
SPANS = (
    0.5,
    3,
    30,
    1e3,
    1e6,
    MAX_MAGNITUDE,
)  # how far outside a feature's range it is probed, in such ranges
TRY_PYTHON = "Import it with {runtime} python, which runs the model as it is."

# For each row, its probabilities (NaN if there are none) and then the index of its predicted class.
Judge = Callable[[Floats], Floats]


def judged(scores: Floats, n_classes: int) -> Floats:
    rule = Rule(np.array(1.0), np.zeros(n_classes))
    return np.column_stack([np.exp(rule.log_probabilities(scores)), rule.predicted(scores)])


def judge_of(scorer: Scorer, n_classes: int) -> Judge:
    return lambda X: judged(scorer.scores(X), n_classes)


def one_at_a_time(judge: Judge) -> Judge:
    return lambda X: np.vstack([judge(row[None]) for row in X])


def _differ(ours: Floats, theirs: Floats) -> Mask:
    """The rows that are answered differently. Rounding may break a tie either way, which does not count."""
    rows, chosen = np.arange(len(ours)), (ours[:, -1].astype(int), theirs[:, -1].astype(int))
    is_tie = np.abs(ours[rows, chosen[0]] - ours[rows, chosen[1]]) < TIE
    moved = (np.abs(ours - theirs)[:, :-1] > SAME_PROBABILITY).any(axis=1)
    return np.asarray(moved | ((chosen[0] != chosen[1]) & ~is_tie))


def check_steady(judge: Judge, X: Floats) -> None:
    """Raise `Unsupported` unless a row gets the same answer each time, whatever rows come with it."""
    X = X[np.argsort(~np.isnan(X).any(axis=1), kind="stable")][:: max(1, len(X) // 500)]
    together, some = judge(X), slice(None, None, max(1, len(X) // ROWS_ALONE))
    if _differ(judge(X), together).any():
        raise Unsupported(
            "The model's answers are random: it gave the same rows other answers when asked again."
        )
    try:
        alone, backwards = one_at_a_time(judge)(X[some]), judge(X[::-1].copy())[::-1]
        problem = (
            "differently"
            if _differ(alone, together[some]).any() or _differ(backwards, together).any()
            else ""
        )
    except InvalidInput as error:
        problem = f"with an error ({error.args[0].rstrip('.')})"
    if problem:
        raise Unsupported(
            f"The model's answers depend on the batch: it answers a row {problem} when that comes alone or among "
            "others. Take what a step needs, such as a mean or the columns of dummies, from the training data."
        )


def compared(ours: Floats, theirs: Floats, classes: Sequence[Label]) -> tuple[Conversion, list[str]]:
    """How far two judges' answers are apart, and a warning if they differ at all. Too far raises `Unsupported`."""
    differ = _differ(ours, theirs)
    parts = {"": np.ones(len(ours), bool)}
    parts |= {
        f" of {quoted(label)}": (ours[:, -1] == at) | (theirs[:, -1] == at)
        for at, label in enumerate(classes)
    }
    for which, own in parts.items():
        if differ[own].sum() > MOST_DIFFERENT * own.sum():
            raise Unsupported(
                f"The converted model differs from the estimator in {differ[own].sum():,} of {own.sum():,} "
                f"predictions{which}, and at most {MOST_DIFFERENT:.0%} may. One of its steps does not "
                "convert faithfully.",
                advice=TRY_PYTHON,
            )
    moved = float(np.abs(ours - theirs)[:, :-1].max())
    other_class = ours[:, -1] != theirs[:, -1]
    conversion = Conversion(len(ours), int(other_class.sum()), None if np.isnan(moved) else moved)
    warning = (
        f"The graph answers {(differ | other_class).sum():,} of {len(ours):,} rows otherwise than the estimator, "
        "as rounding can at a threshold or a tie. The promises are the graph's. `runtime` python would be exact."
    )
    return conversion, [warning] if (differ | other_class).any() else []


@dataclass(frozen=True, eq=False)
class Probes:
    """Rows on which the two agree, with some of their values replaced."""

    ours: Judge
    theirs: Judge
    rows: Floats
    budget: int = PROBED_ROWS

    @classmethod
    def among(cls, ours: Judge, theirs: Judge, X: Floats, answers: tuple[Floats, Floats]) -> "Probes":
        """Probes from rows that have these answers. The predicted classes take turns, so a rare one is not missed."""
        agreed = np.random.default_rng(0).permutation(np.flatnonzero(~_differ(*answers)))
        turns = earlier_equals(answers[0][agreed, -1])
        return cls(ours, theirs, X[agreed[np.argsort(turns, kind="stable")]])

    def failing(
        self, changes: Sequence[tuple[Indices, Floats | float]], may_raise: bool = False
    ) -> list[bool]:
        """For each change, some columns and their new values, whether we would answer where theirs does otherwise.

        With `may_raise`, it is no failure that theirs has no answer at all.
        """
        each = int(np.clip(self.budget // max(len(changes), 1), 3, 200))
        batches = []
        for columns, values in changes:
            batches.append(rows := self.rows[:each].copy())
            rows[:, columns] = values
        return list(self._failing(batches, may_raise)) if batches else []

    def _failing(self, batches: list[Floats], may_raise: bool) -> Iterator[bool]:
        """All batches are asked about at once, and halved only where a judge refuses them."""
        try:
            X = np.vstack(batches)
            differ = _differ(self.ours(X), self.theirs(X))
            yield from (bool(part.mean() > MOST_DIFFERENT) for part in np.split(differ, len(batches)))
        except InvalidInput:
            if len(batches) > 1:
                yield from self._failing(batches[: len(batches) // 2], may_raise)
                yield from self._failing(batches[len(batches) // 2 :], may_raise)
            elif (taken := np.array(rows_taken(self.ours, X[:ROWS_ALONE]))).all() and takes(self.ours, X):
                yield not may_raise
            else:  # To refuse a row is to answer nothing wrong.
                yield bool(taken.any()) and next(self._failing([X[:ROWS_ALONE][taken]], may_raise))


def _groups(columns: Sequence[int]) -> list[Indices]:
    return np.array_split(np.array(columns, np.intp), min(len(columns), MOST_GROUPS)) if columns else []


def without_differing_missing(data: Dataset, probes: Probes) -> Dataset:
    """The rows under a schema that refuses a missing value wherever the two treat it differently."""
    columns = _failing_columns(probes, data.schema.nullable_columns, np.nan, may_raise=False)
    return _refusing(data, "A missing value", {column: {"nullable": False} for column in columns})


def without_differing_unseen(data: Dataset, probes: Probes) -> Dataset:
    """The same for an unseen category. One on which theirs raises an error is answered, with its warning."""
    columns = _failing_columns(probes, data.schema.category_columns, UNSEEN, may_raise=True)
    return _refusing(data, "An unseen category", {column: {"minimum": 0.0} for column in columns})


def _failing_columns(probes: Probes, columns: Sequence[int], value: float, may_raise: bool) -> list[int]:
    groups = _groups(columns)
    failing = probes.failing([(group, value) for group in groups], may_raise)
    return [
        column for group, fails in zip(groups, failing, strict=True) if fails for column in group.tolist()
    ]


def _refusing(data: Dataset, what: str, changes: dict[int, dict[str, Any]]) -> Dataset:
    if not changes:
        return data
    features = tuple(
        replace(feature, **changes.get(at, {})) for at, feature in enumerate(data.schema.features)
    )
    schema, names = (
        replace(data.schema, features=features),
        listed([features[at].name for at in sorted(changes)]),
    )
    if not schema.allows(data.X).all():
        raise Unsupported(
            f"{what} in {names} would not get the model's own answer, and these rows have some.",
            advice=TRY_PYTHON,
        )
    note = f"{what} is refused in {names}, since it would not get the model's own answer."
    return replace(data, schema=schema).warned([note])


def without_differing_ranges(data: Dataset, probes: Probes) -> Dataset:
    """The rows under a schema whose ranges stop short of the nearest probe on which the two differ."""
    features, X = data.schema.features, data.X
    numbers = [
        at for at, feature in enumerate(features) if not (feature.categories or np.isnan(X[:, at]).all())
    ]
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    spans = np.outer([0, *SPANS], np.where(high > low, high - low, 1))
    changes: dict[int, dict[str, Any]] = {}
    for limit, ladder in ("minimum", low - spans), ("maximum", high + spans):
        ladder, groups = ladder.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE), _groups(numbers)
        failing = probes.failing([(group, rung[group]) for group in groups for rung in ladder[1:]])
        for group, fails in zip(groups, np.reshape(failing, (-1, len(SPANS))), strict=True):
            for column in group.tolist() if fails.any() else ():
                changes.setdefault(column, {})[limit] = float(ladder[fails.argmax(), column])
    return _refusing(data, "An outlying value", changes)
