"""The held-out rows, and what a rule makes of them under each way of counting them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees import figures
from paceptron.guarantees.automatic import Ladder
from paceptron.guarantees.bounds import ASSUMPTIONS
from paceptron.guarantees.independence import Sample
from paceptron.model.decision import Rule
from paceptron.model.schema import Label


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores of rows that neither the scorer nor its temperature depends on."""

    scores: Floats
    y: Indices
    classes: tuple[Label, ...]
    samples: Sequence[Sample]  # the ways to count these rows; the promises hold under each
    unlearned: Sequence[int] = ()  # classes that the scorer never saw, and so cannot tell from the rest
    assumptions: Sequence[str] = ASSUMPTIONS
    caveats: Sequence[str] = ()
    # Whether the user has seen these rows' trade-offs, and so may have picked the threshold or the limit on them.
    picked: bool = False

    def by_class(self, values: Floats) -> dict[str, float]:
        return dict(zip(map(str, self.classes), values.tolist(), strict=True))


class Decided:
    """A rule's decisions on the held-out rows."""

    def __init__(self, held_out: HeldOut, rule: Rule) -> None:
        self._held_out, self._rule = held_out, rule
        self.predicted = rule.predicted(held_out.scores)
        self.wrong: Mask = self.predicted != held_out.y
        self.counted = [sample.worst_case(self.wrong) for sample in held_out.samples]
        # How many of these rows set the rule, 0 or 1: a promised recall's threshold is one row's score. The bounds
        # must hold whichever row that was, so they divide delta by the number of rows to this power.
        self.deciding = len(rule.favoured)

    @cached_property
    def confidences(self) -> Floats:
        return self._rule.confidences(self._rule.log_probabilities(self._held_out.scores), self.predicted)

    @cached_property
    def ladder(self) -> Ladder:
        return Ladder.of(self.confidences, self.wrong, self.counted, self.deciding)

    def least_confidence(self, max_error: float, delta: float) -> float:
        """The confidence from which answers can be automatic, whichever row may have set the rule."""
        return self.ladder.least_confidence(max_error, delta / len(self.wrong) ** self.deciding)

    def matrices(self, among: Mask | None = None) -> list[Indices]:
        """A confusion matrix for each way of counting, of all rows or of some."""
        y, n_classes = self._held_out.y, len(self._held_out.classes)
        counted = self.counted if among is None else [rows[among[rows]] for rows in self.counted]
        return [figures.confusion_matrix(y[rows], self.predicted[rows], n_classes) for rows in counted]

    def automatic_share(self, least_confidence: float) -> float:
        return float(np.mean(self.confidences[self.counted[0]] >= least_confidence))
