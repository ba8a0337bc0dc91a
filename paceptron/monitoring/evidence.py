"""What labelled cases say of a version's promises."""

from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.guarantees import sequential
from paceptron.model import Model
from paceptron.monitoring.outcomes import COUNTED, Outcomes

HISTORY_POINTS = 100


@dataclass(frozen=True, eq=False)
class Watch:
    """The test of one promise: that at most `rate` of some rows are failures."""

    rate: float
    log_wealth: Floats
    blocks: int = 0
    rows: int = 0
    failures: int = 0
    broken: bool = False

    def after(self, blocks: Indices, failed: Mask, threshold: float) -> "Watch":
        """With further rows, given in order of their `blocks`. The test is read only where a block ends."""
        if not len(blocks):
            return self
        ends = _block_ends(blocks)
        rows, failures = np.diff(ends + 1, prepend=0), np.diff(failed.cumsum()[ends], prepend=0)
        wealth = sequential.after_blocks(self.log_wealth, self.blocks + 1, failures, rows, self.rate)
        return replace(
            self,
            log_wealth=wealth[-1].copy(),
            blocks=self.blocks + len(ends),
            rows=self.rows + len(blocks),
            failures=self.failures + int(failed.sum()),
            broken=self.broken or bool((sequential.mean_wealth(wealth) >= threshold).any()),
        )


def _block_ends(blocks: Indices) -> Indices:
    return np.append(np.flatnonzero(np.diff(blocks)), len(blocks) - 1)


@dataclass(frozen=True, eq=False)
class Evidence:
    threshold: float  # the wealth at which a promise is refuted
    errors: Watch
    set_misses: tuple[Watch, ...]  # by class
    recall: Watch | None
    recall_class: int | None
    uses: Indices  # how many cases were unreadable, fitted on and counted
    answers: Floats  # the counted cases' `Summary.mix`
    history: Indices  # (n_points, 2): the rows and the errors so far, at the ends of some blocks

    @classmethod
    def none(cls, model: Model) -> "Evidence":
        """Delta is divided equally among the promises that can be broken at all."""
        guarantee, classes = model.report.guarantee, model.schema.classes
        rates = [guarantee.risk_bound, *(guarantee.epsilon[str(label)] for label in classes)]
        if guarantee.recall:
            rates.append(1 - guarantee.recall.at_least)
        errors, *others = (Watch(rate, sequential.no_wealth()) for rate in rates)
        return cls(
            threshold=max(1, sum(rate < 1 for rate in rates)) / guarantee.delta,
            errors=errors,
            set_misses=tuple(others[: len(classes)]),
            recall=others[-1] if guarantee.recall else None,
            recall_class=classes.index(guarantee.recall.label) if guarantee.recall else None,
            uses=np.zeros(3, np.intp),
            answers=np.zeros(len(classes) + 2),
            history=np.zeros((0, 2), np.intp),
        )

    @property
    def broken(self) -> bool:
        return any(watch.broken for watch in (self.errors, *self.set_misses, self.recall) if watch)

    def after(self, outcomes: Outcomes) -> "Evidence":
        """With the outcomes of further whole blocks."""
        uses = self.uses + np.bincount(outcomes["use"], minlength=3)
        counted = outcomes[outcomes["use"] == COUNTED]
        if not len(counted):
            return replace(self, uses=uses)
        blocks, labels = counted["block"].astype(np.intp), counted["label"].astype(np.intp)
        wrong, missed = counted["predicted"] != labels, ~counted["in_set"]

        def for_class(watch: Watch, index: int | None, failed: Mask) -> Watch:
            rows = np.flatnonzero(labels == index)
            return watch.after(blocks[rows], failed[rows], self.threshold)

        predicted = np.bincount(counted["predicted"], minlength=len(self.set_misses))
        answers = np.append(predicted, [counted["several"].sum(), counted["doubt"].sum(dtype=float)])
        return replace(
            self,
            errors=self.errors.after(blocks, wrong, self.threshold),
            set_misses=tuple(for_class(watch, index, missed) for index, watch in enumerate(self.set_misses)),
            recall=self.recall and for_class(self.recall, self.recall_class, wrong),
            uses=uses,
            answers=self.answers + answers,
            history=self._history(blocks, wrong),
        )

    def _history(self, blocks: Indices, wrong: Mask) -> Indices:
        """The last point in each stretch of rows. Stretches double, so it is the same however it was reached."""
        ends = _block_ends(blocks)
        new = np.column_stack([self.errors.rows + ends + 1, self.errors.failures + wrong.cumsum()[ends]])
        points = np.concatenate([self.history, new])
        stretch = 2 ** int(points[-1, 0] // HISTORY_POINTS).bit_length()
        return points[_block_ends(points[:, 0] // stretch)]
