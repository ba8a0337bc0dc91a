"""How a version does on labelled rows, and its promises as limits on how often those rows fail.

Certifying, evaluating, the gate and monitoring all score labelled rows here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.model import Model
from paceptron.model.decision import Rule
from paceptron.readers.labels import class_index

# What a stored case is used for. A doubtful one may have been fitted on, which can only flatter the version. So it
# counts towards an alarm as any other does, but in an upper limit or for promotion only where it fails.
USES = UNREADABLE, FITTED_ON, COUNTED, DOUBTFUL = range(4)
NO_CLASS = -1  # a label that the version has no class for, and so gets wrong
# The monitoring database stores these bytes, so a change here needs a new schema version there.
OUTCOME = np.dtype(
    [
        ("block", "<u4"),  # the request that brought a stored case
        ("use", "u1"),  # of a stored case: one of USES
        ("label", "<i2"),
        ("predicted", "<i2"),
        ("in_set", "?"),
        ("several", "?"),
        ("doubt", "<f4"),  # 1 minus the confidence
    ]
)
Outcomes = NDArray[Any]


def outcomes_of(rule: Rule, scores: Floats, y: Indices) -> Outcomes:
    """The outcome of each row, from its scores and its label. `y` indexes the classes, or is `NO_CLASS`."""
    log_p, predicted, rows = rule.log_probabilities(scores), rule.predicted(scores), np.arange(len(y))
    members = rule.members(log_p, predicted)
    outcomes = np.zeros(len(y), OUTCOME)
    outcomes["use"], outcomes["label"], outcomes["predicted"] = COUNTED, y, predicted
    outcomes["in_set"] = members[rows, y] & (y != NO_CLASS)
    outcomes["several"] = members.sum(axis=1) > 1
    outcomes["doubt"] = -np.expm1(log_p[rows, predicted])
    return outcomes


def classes_of(model: Model, labels: Sequence[str]) -> Indices:
    """Labels as this version's classes. They come as text, since they may have been read for another version."""
    found = {label: class_index(label, model.schema) for label in set(labels)}
    return np.array([NO_CLASS if found[label] is None else found[label] for label in labels], np.intp)


def scored(model: Model, X: Floats, labels: Sequence[str]) -> Outcomes:
    return outcomes_of(model.rule, model.scores(X), classes_of(model, labels))


def counts(outcomes: Outcomes) -> Mask:
    counted: Mask = outcomes["use"] >= COUNTED
    return counted


def wrong(outcomes: Outcomes) -> Mask:
    mistaken: Mask = outcomes["predicted"] != outcomes["label"]
    return mistaken


@dataclass(frozen=True)
class Promise:
    """A promise that at most the share `limit` of some rows fail. `evaluate` and monitoring both test these."""

    kind: Literal["risk", "set", "recall"]
    limit: float
    index: int | None = None  # the class whose rows it concerns, or None for all rows

    def concerns(self, outcomes: Outcomes) -> Mask:
        return np.ones(len(outcomes), bool) if self.index is None else outcomes["label"] == self.index

    def fails(self, outcomes: Outcomes) -> Mask:
        return ~outcomes["in_set"] if self.kind == "set" else wrong(outcomes)


def promises_of(model: Model) -> list[Promise]:
    """The bound on the risk, then one for each class's prediction sets, then any promised recall."""
    guarantee, classes = model.report.guarantee, model.schema.classes
    promises = [Promise("risk", guarantee.risk_bound)]
    promises += [Promise("set", guarantee.epsilon[str(label)], index) for index, label in enumerate(classes)]
    if recall := guarantee.recall:
        promises.append(Promise("recall", 1 - recall.at_least, classes.index(recall.label)))
    return promises


def breakable(promises: Sequence[Promise]) -> int:
    """How many tests share delta (Bonferroni's correction). A limit of 1 cannot be broken, and takes no share."""
    return max(1, sum(promise.limit < 1 for promise in promises))
