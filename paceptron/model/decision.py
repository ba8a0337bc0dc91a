"""The one rule from scores to decisions: the prediction, its calibrated confidence, and the prediction set."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.model.schema import Label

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


@dataclass(frozen=True, eq=False)
class Rule:
    temperature: Floats  # a scalar
    thresholds: Floats  # the least log-probability at which each class joins a set
    # A class whose recall is promised, or none, and the least log-probability at which it is the prediction.
    favoured: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    trigger: Floats = field(default_factory=lambda: np.empty(0))

    def log_probabilities(self, scores: Floats) -> Floats:
        # numpy reduces across a few classes far faster when each class's scores lie together.
        return log_softmax(np.asfortranarray(scores) / self.temperature)

    def predicted(self, scores: Floats) -> Indices:
        """Each row's prediction, as an index into the classes."""
        predicted = top_class(scores)
        for favoured, trigger in zip(self.favoured, self.trigger, strict=True):
            predicted[self.log_probabilities(scores)[:, favoured] >= trigger] = favoured
        return predicted

    def members(self, log_p: Floats, predicted: Indices) -> Mask:
        """(n_rows, n_classes): a set holds the prediction, and each class that reaches its threshold."""
        members: Mask = log_p >= self.thresholds
        members[np.arange(len(log_p)), predicted] = True
        return members

    def decide(self, scores: Floats, classes: tuple[Label, ...]) -> Decisions:
        if len(scores) == 1 and not len(self.favoured):
            return self._decide_one(scores.tolist()[0], classes)
        log_p, predicted = self.log_probabilities(scores), self.predicted(scores)
        members = self.members(log_p, predicted)
        alone = np.fromiter([(label,) for label in classes], object)
        sets = alone[predicted].tolist()
        several = np.flatnonzero(members.sum(axis=1) > 1)
        for row, held in zip(several.tolist(), members[several].tolist(), strict=True):
            sets[row] = tuple(compress(classes, held))
        confidences = np.exp(log_p[np.arange(len(scores)), predicted])
        return np.array(classes, object)[predicted].tolist(), confidences.tolist(), sets

    @cached_property
    def _as_floats(self) -> tuple[float, list[float]]:
        return float(self.temperature), self.thresholds.tolist()

    def _decide_one(self, scores: list[float], classes: tuple[Label, ...]) -> Decisions:
        """The same in plain Python. On one row, numpy's calls would add a twentieth to the whole request."""
        temperature, thresholds = self._as_floats
        top = max(scores)
        logits = [(score - top) / temperature for score in scores]
        total = sum(map(math.exp, logits))
        log_total, predicted = math.log(total), scores.index(top)
        members = [logit - log_total >= least for logit, least in zip(logits, thresholds, strict=True)]
        members[predicted] = True
        return [classes[predicted]], [1 / total], [tuple(compress(classes, members))]
