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
# A spare one is of a group in which another case counts.
USES = UNREADABLE, FITTED_ON, COUNTED, DOUBTFUL, SPARE = range(5)
# Which version answered a stored case when it was predicted. Release 1.1 did not store that.
ANOTHER_VERSION, THIS_VERSION, UNKNOWN_VERSION = range(3)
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
        ("review", "?"),
        ("doubt", "<f4"),  # 1 minus the confidence
        # The rest are of a stored case.
        (
            "day",
            "<i4",
        ),  # since 1970: that of its prediction if it `is_dated`, or else that on which it came, or 0
        ("is_dated", "?"),
        ("answered_by", "u1"),
        ("by_answer", "?"),  # whether its sender said that the answer decided which rows got labels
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
    outcomes["review"] = rule.for_review(rule.confidences(log_p, predicted))
    outcomes["doubt"] = -np.expm1(log_p[rows, predicted])
    return outcomes


def classes_of(model: Model, labels: Sequence[str]) -> Indices:
    """Labels as this version's classes. They come as text, since they may have been read for another version."""
    found = {label: class_index(label, model.schema) for label in set(labels)}
    return np.array([NO_CLASS if found[label] is None else found[label] for label in labels], np.intp)


def scored(model: Model, X: Floats, labels: Sequence[str]) -> Outcomes:
    return outcomes_of(model.rule, model.scores(X), classes_of(model, labels))


@dataclass(frozen=True, eq=False)
class Counted:
    """Records, such as outcomes, with how often each came. Equal ones are merged, so a million cases take few."""

    records: NDArray[Any]
    counts: Indices

    @classmethod
    def none(cls, dtype: np.dtype[Any]) -> "Counted":
        return cls(np.zeros(0, dtype), np.zeros(0, np.intp))

    def plus(self, records: NDArray[Any], counts: Indices | None = None) -> "Counted":
        if not len(records):
            return self
        counts = np.append(self.counts, np.ones(len(records), np.intp) if counts is None else counts)
        records = np.concatenate([self.records, records])
        raw = records.view(np.uint8).reshape(len(records), -1)
        order = np.lexsort(raw.T)
        starts = np.flatnonzero(np.append(True, np.diff(raw[order], axis=0).any(axis=1)))
        return Counted(records[order[starts]], np.add.reduceat(counts[order], starts))

    def where(self, chosen: Mask) -> "Counted":
        return Counted(self.records[chosen], self.counts[chosen])

    def total(self, chosen: Mask) -> int:
        return int(self.counts[chosen].sum())


def mergeable(outcomes: Outcomes) -> Outcomes:
    """The outcomes without what differs from one case to the next, so that `Counted` can merge them."""
    alike = outcomes.copy()
    alike["block"] = alike["doubt"] = 0
    return alike


def counts(outcomes: Outcomes) -> Mask:
    counted: Mask = (outcomes["use"] == COUNTED) | (outcomes["use"] == DOUBTFUL)
    return counted


def wrong(outcomes: Outcomes) -> Mask:
    mistaken: Mask = outcomes["predicted"] != outcomes["label"]
    return mistaken


@dataclass(frozen=True)
class Promise:
    """A promise that at most the share `limit` of some rows fail. `evaluate` and monitoring both test these."""

    kind: Literal["risk", "set", "recall", "precision", "automatic"]
    limit: float
    index: int | None = None  # its class: the predicted one for a precision, and otherwise the true one
    review: bool | None = None  # if it concerns only the answers for review, or only the automatic ones

    @property
    def is_of_all_rows(self) -> bool:
        """Whether its rows may have got any answer, so that only a random sample of traffic can test it."""
        return self.kind not in ("precision", "automatic")

    def concerns(self, outcomes: Outcomes) -> Mask:
        concerned = np.ones(len(outcomes), bool) if self.review is None else outcomes["review"] == self.review
        if self.index is not None:
            concerned &= outcomes["predicted" if self.kind == "precision" else "label"] == self.index
        return concerned

    def fails(self, outcomes: Outcomes) -> Mask:
        return ~outcomes["in_set"] if self.kind == "set" else wrong(outcomes)


def promises_of(model: Model) -> list[Promise]:
    """The bound on the risk comes first. The precision of a class's automatic or reviewed answers comes last."""
    guarantee, classes = model.report.guarantee, model.schema.classes
    promises = [Promise("risk", guarantee.risk_bound)]
    promises += [Promise("set", guarantee.epsilon[str(label)], index) for index, label in enumerate(classes)]
    if guarantee.promised_recall:
        label, least = guarantee.promised_recall
        promises.append(Promise("recall", 1 - least, classes.index(label)))
    precisions: dict[bool | None, dict[str, float]] = {None: guarantee.precision}
    if automatic := guarantee.automatic:
        promises.append(Promise("automatic", automatic.max_error, review=False))
        precisions |= {False: automatic.precision, True: automatic.review_precision}
    for review, bounds in precisions.items():
        promises += [
            Promise("precision", 1 - bounds[str(label)], index, review) for index, label in enumerate(classes)
        ]
    return promises


def breakable(promises: Sequence[Promise]) -> int:
    """How many tests share delta (Bonferroni's correction). A limit of 1 cannot be broken, and takes no share."""
    return max(1, sum(promise.limit < 1 for promise in promises))
