"""From scores to decisions: the prediction, its calibrated confidence, and the prediction set."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from paceptron.arrays import Floats
from paceptron.model.schema import Label

# For each row: its prediction, its confidence, and its prediction set.
Decisions = tuple[list[Label], list[float], list[tuple[Label, ...]]]


def log_softmax(logits: Floats) -> Floats:
    """Log-probabilities from (n_rows, n_classes) logits."""
    log_p: Floats = logits - logits.max(axis=1, keepdims=True)
    log_p -= np.log(np.exp(log_p).sum(axis=1, keepdims=True))
    return log_p


@dataclass(frozen=True, eq=False)
class Calibration:
    temperature: Floats  # a scalar
    thresholds: Floats  # the least log-probability at which each class joins a set

    def log_probabilities(self, scores: Floats) -> Floats:
        return log_softmax(scores / self.temperature)

    def decide(self, scores: Floats, classes: tuple[Label, ...]) -> Decisions:
        """A set holds the prediction, and each class that reaches its threshold."""
        if len(scores) == 1:
            return self._decide_one(scores.tolist()[0], classes)
        # numpy reduces across a few classes far faster when each class's scores lie together.
        log_p = self.log_probabilities(np.asfortranarray(scores))
        best, predicted = log_p.max(axis=1), scores.argmax(axis=1)
        members = log_p >= np.minimum(self.thresholds, best[:, None])
        sets = np.fromiter(zip(classes), object)[predicted].tolist()
        several = np.flatnonzero(members.sum(axis=1) > 1)
        for row, held in zip(several.tolist(), members[several].tolist(), strict=True):
            sets[row] = tuple(compress(classes, held))
        return np.array(classes, object)[predicted].tolist(), np.exp(best).tolist(), sets

    @cached_property
    def _plain(self) -> tuple[float, list[float]]:
        return float(self.temperature), self.thresholds.tolist()

    def _decide_one(self, scores: list[float], classes: tuple[Label, ...]) -> Decisions:
        """The same in plain Python, since on one row a dozen calls to numpy cost more than the sums."""
        (temperature, thresholds), top = self._plain, max(scores)
        gaps = [(score - top) / temperature for score in scores]
        total = sum(map(math.exp, gaps))
        best = -math.log(total)
        members = [gap == 0 or gap + best >= least for gap, least in zip(gaps, thresholds, strict=True)]
        return [classes[scores.index(top)]], [1 / total], [tuple(compress(classes, members))]
