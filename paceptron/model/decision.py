"""The one rule from scores to decisions: the prediction, its calibrated confidence, and the prediction set.

Confidences come from temperature scaling (Guo et al., 2017), and sets from class-conditional conformal prediction
(Vovk, 2012). `paceptron.guarantees.certify` sets the thresholds.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Floats, Indices, Mask
from paceptron.model.schema import Label

FEW_CLASSES = 10

# For each row: its prediction, its confidence, and its prediction set.
Decisions = tuple[list[Label], list[float], list[tuple[Label, ...]]]


def log_softmax(logits: Floats) -> Floats:
    """Log-probabilities from (n_rows, n_classes) logits."""
    log_p: Floats = logits - logits.max(axis=1, keepdims=True)
    log_p -= np.log(np.exp(log_p).sum(axis=1, keepdims=True))
    return log_p


def top_class(scores: Floats) -> Indices:
    """Each row's best class. This is the whole rule for a scorer that has no promises yet."""
    best: Indices = scores.argmax(axis=1)
    return best


def _sets(members: Mask, classes: tuple[Label, ...]) -> list[tuple[Label, ...]]:
    """The labels that each row's mask holds. With few classes, every possible set is made beforehand."""
    if len(classes) > FEW_CLASSES:
        labels, ends = np.array(classes, object)[members.nonzero()[1]].tolist(), members.sum(axis=1).cumsum()
        return [tuple(labels[start:end]) for start, end in pairwise([0, *ends.tolist()])]
    sets: list[tuple[Label, ...]] = _subsets(classes)[members.dot(1 << np.arange(len(classes)))].tolist()
    return sets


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

    def logits(self, scores: Floats) -> Floats:
        """The scores without the column in which a scorer may give its own decision."""
        return scores[:, : len(self.thresholds)]

    def log_probabilities(self, scores: Floats) -> Floats:
        # numpy reduces across a few classes far faster when each class's scores lie together.
        return log_softmax(np.asfortranarray(self.logits(scores)) / self.temperature)

    def unfavoured(self, scores: Floats) -> Indices:
        """Each row's class where none is favoured: the scorer's own decision if it gives one, or else the likeliest."""
        return scores[:, -1].astype(np.intp) if scores.shape[1] > len(self.thresholds) else top_class(scores)

    def predicted(self, scores: Floats) -> Indices:
        """Each row's prediction, as an index into the classes."""
        predicted = self.unfavoured(scores)
        for favoured, trigger in zip(self.favoured, self.trigger, strict=True):
            predicted[self.log_probabilities(scores)[:, favoured] >= trigger] = favoured
        return predicted

    def members(self, log_p: Floats, predicted: Indices) -> Mask:
        """(n_rows, n_classes): a set holds the prediction, and each class that reaches its threshold."""
        members: Mask = log_p >= self.thresholds
        members[np.arange(len(log_p)), predicted] = True
        return members

    def decide(self, scores: Floats, classes: tuple[Label, ...]) -> Decisions:
        if scores.shape == (1, len(classes)) and not len(self.favoured):
            return self._decide_one(scores.tolist()[0], classes)
        log_p, predicted = self.log_probabilities(scores), self.predicted(scores)
        members = self.members(log_p, predicted)
        confidences = np.exp(log_p[np.arange(len(scores)), predicted])
        return np.array(classes, object)[predicted].tolist(), confidences.tolist(), _sets(members, classes)

    @cached_property
    def _as_floats(self) -> tuple[float, list[float]]:
        return float(self.temperature), self.thresholds.tolist()

    def _decide_one(self, scores: list[float], classes: tuple[Label, ...]) -> Decisions:
        """`decide` for one row, in plain Python, since numpy's calls would add a twentieth to the whole request."""
        temperature, thresholds = self._as_floats
        top = max(scores)
        logits = [(score - top) / temperature for score in scores]
        total = sum(map(math.exp, logits))
        log_total, predicted = math.log(total), scores.index(top)
        members = [logit - log_total >= least for logit, least in zip(logits, thresholds, strict=True)]
        members[predicted] = True
        return [classes[predicted]], [1 / total], [tuple(compress(classes, members))]
