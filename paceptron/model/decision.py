"""The one rule from scores to decisions: the prediction, its calibrated confidence, and the prediction set.

Confidences come from temperature scaling (Guo et al., 2017), and sets from class-conditional conformal prediction
(Vovk, 2012). `paceptron.guarantees.certify` sets the thresholds.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paceptron.arrays import MOST_GROUPED_ROWS, Floats, Indices, Mask
from paceptron.model.schema import Label

FEW_CLASSES = 10
_BITS = 1 << np.arange(FEW_CLASSES)
# A forest's probability of 0.3 comes back from its logarithm a few bits off, and must still reach a threshold of 0.3.
AT_CUTOFF = 1e-10

# For each row: its prediction, its confidence, and its prediction set.
Decisions = tuple[list[Label], list[float], list[tuple[Label, ...]]]


def log_softmax(logits: Floats) -> Floats:
    """Log-probabilities from (n_rows, n_classes) logits."""
    log_p: Floats = logits - np.maximum.reduce(logits, axis=1, keepdims=True)
    log_p -= np.log(np.add.reduce(np.exp(log_p), axis=1, keepdims=True))
    return log_p


def top_class(scores: Floats) -> Indices:
    """Each row's best class. This is the whole rule for a scorer that has no promises yet."""
    best: Indices = scores.argmax(axis=1)
    return best


def _sets(members: Mask, classes: tuple[Label, ...]) -> list[tuple[Label, ...]]:
    """The labels that each row's mask holds. With few classes, every possible set is made beforehand."""
    if len(classes) > FEW_CLASSES:
        labels, ends = _labels(classes)[members.nonzero()[1]].tolist(), members.sum(axis=1).cumsum()
        return [tuple(labels[start:end]) for start, end in pairwise([0, *ends.tolist()])]
    sets: list[tuple[Label, ...]] = _subsets(classes).take(members.dot(_BITS[: len(classes)])).tolist()
    return sets


def _labels(classes: tuple[Label, ...]) -> NDArray[np.object_]:
    return np.fromiter(classes, object, len(classes))


@lru_cache(256)
def _subsets(classes: tuple[Label, ...]) -> NDArray[np.object_]:
    """Each subset of the classes, at the index whose bits say which it holds."""
    subsets: list[tuple[Label, ...]] = [()]
    for label in classes:
        subsets += [(*subset, label) for subset in subsets]
    return np.fromiter(subsets, object)


@dataclass(frozen=True, eq=False)
class Rule:
    temperature: Floats  # a scalar
    thresholds: Floats  # the least log-probability at which each class joins a set
    # A class whose recall is promised, or none, and the least log-probability at which it is the prediction.
    favoured: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    trigger: Floats = field(default_factory=lambda: np.empty(0))
    # A class with a threshold of the user's, or none. It is the prediction exactly from the probability `cutoff`.
    flagged: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    cutoff: Floats = field(default_factory=lambda: np.empty(0))
    # The least confidence of an automatic answer, if answers are marked for review. It is infinite if all are.
    automatic: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def _triggers(self) -> list[tuple[int, float]]:
        return list(zip(self.favoured.tolist(), self.trigger.tolist(), strict=True))

    @cached_property
    def _cutoffs(self) -> list[tuple[int, float]]:
        return list(zip(self.flagged.tolist(), self.cutoff.tolist(), strict=True))

    def logits(self, scores: Floats) -> Floats:
        """The scores without the column in which a scorer may give its own decision."""
        return scores[:, : len(self.thresholds)]

    def log_probabilities(self, scores: Floats) -> Floats:
        # numpy reduces across a few classes far faster when each class's scores lie together. But it then
        # adds them in another order than it does for one row.
        order: Literal["C", "F"] = "C" if len(scores) <= MOST_GROUPED_ROWS else "F"
        return log_softmax(np.divide(self.logits(scores), self.temperature, order=order))

    def probabilities(self, log_p: Floats) -> Floats:
        """The probabilities that are served."""
        p: Floats = np.exp(log_p)
        for flagged, cutoff in self._cutoffs:
            p[np.abs(p[:, flagged] - cutoff) < AT_CUTOFF, flagged] = cutoff
        return p

    def unfavoured(self, scores: Floats) -> Indices:
        """Each row's class where none is favoured: the scorer's own decision if it gives one, or else the likeliest."""
        return scores[:, -1].astype(np.intp) if scores.shape[1] > len(self.thresholds) else top_class(scores)

    def predicted(self, scores: Floats) -> Indices:
        """Each row's prediction, as an index into the classes."""
        predicted = self.unfavoured(scores)
        for favoured, trigger in self._triggers:
            predicted[self.log_probabilities(scores)[:, favoured] >= trigger] = favoured
        for flagged, cutoff in self._cutoffs:
            others = np.where(np.arange(len(self.thresholds)) == flagged, -np.inf, self.logits(scores))
            predicted = np.where(predicted == flagged, top_class(others), predicted)
            predicted[self.probabilities(self.log_probabilities(scores))[:, flagged] >= cutoff] = flagged
        return predicted

    def confidences(self, log_p: Floats, predicted: Indices) -> Floats:
        confidences: Floats = self.probabilities(log_p)[np.arange(len(log_p)), predicted]
        return confidences

    @property
    def has_review(self) -> bool:
        return bool(len(self.automatic))

    def for_review(self, confidences: ArrayLike) -> Mask:
        """Which answers are for review. None is, under a rule that does not mark them."""
        marked: Mask = np.less(confidences, self.automatic.max(initial=0))
        return marked

    def members(self, log_p: Floats, predicted: Indices) -> Mask:
        """(n_rows, n_classes): a set holds the prediction, and each class that reaches its threshold."""
        members: Mask = log_p >= self.thresholds
        members[np.arange(len(log_p)), predicted] = True
        return members

    def decide(self, scores: Floats, classes: tuple[Label, ...]) -> Decisions:
        log_p, predicted = self.log_probabilities(scores), self.predicted(scores)
        members = self.members(log_p, predicted)
        confidences = self.confidences(log_p, predicted)
        return _labels(classes).take(predicted).tolist(), confidences.tolist(), _sets(members, classes)
