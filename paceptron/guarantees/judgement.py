"""The gate's whole judgement of a candidate: on all rows, on each class, and on what each version promises."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from paceptron.errors import SettingError, counted, listed, quoted
from paceptron.guarantees.bounds import least_risk
from paceptron.guarantees.findings import at_least, worded
from paceptron.guarantees.gate import MARGIN, Bets, PairedComparison, Verdict
from paceptron.guarantees.outcomes import (
    DOUBTFUL,
    OUTCOME,
    Counted,
    Outcomes,
    breakable,
    counts,
    mergeable,
    promises_of,
    wrong,
)
from paceptron.guarantees.promises import ByClass, dropped, numbers_by_class, remedy
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.model.schema import Schema
from paceptron.readers.labels import class_index

PAIR = np.dtype([("live", OUTCOME), ("candidate", OUTCOME)])
NO_PAIRS = Counted.none(PAIR)


def compared(so_far: Counted, live: Outcomes, candidate: Outcomes) -> Counted:
    """The pairs of outcomes so far, with those of these further cases that count for both versions."""
    pairs = np.zeros(len(live), PAIR)
    pairs["live"], pairs["candidate"] = mergeable(live), mergeable(candidate)
    return so_far.plus(pairs[counts(live) & counts(candidate)])


@dataclass(frozen=True)
class Side:
    found: int = about("The class's rows that the version gets right.")
    predicted: int = about("The rows of any class that it predicts as this one.")


@dataclass(frozen=True)
class ClassComparison:
    rows: int
    live: Side
    candidate: Side
    margin: float = about("By how much the candidate's recall may be lower.")
    verdict: str = about("Of the candidate's recall: no_worse, worse, or undecided if the rows cannot tell.")
    rows_needed: int | None = about("About how many more of its rows would decide, if they are like these.")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    comparison: PairedComparison
    by_class: dict[str, ClassComparison] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)  # why the candidate may not go live, or not yet
    for_review: tuple[float, ...] = (0, 0)  # as shares, of the live version's answers and of the candidate's
    is_biased: bool = False  # whether the rows are no random sample, so that more of them would not help


@dataclass(frozen=True)
class Gate:
    live: Model
    candidate: Model
    delta: float
    margin: float = MARGIN
    costs: Mapping[str, float] = field(
        default_factory=dict
    )  # of an error on a row, by its class; 1 by default

    def judge(self, pairs: Counted, may_refute: bool = True, biases: Sequence[str] = ()) -> Judgement:
        """`biases` are reasons why the rows are no random sample, and so can show nothing either way."""
        parts = self._by_class(pairs)
        largest = max(self.costs.get(label or "", 1) for label in parts)
        weights = {label: self.costs.get(label or "", 1) / largest for label in parts}
        overall = Bets.on([(parts[label], weights[label]) for label in parts], self.margin)
        refusals, waits = self._dropped(), list[str]()
        if overall.verdict(self.delta) == "worse":
            refusals.append(f"The candidate is worse by more than {self.margin:g}.")
        elif overall.verdict(self.delta) == "undecided":
            waits.append(self._too_few(parts, weights, overall))

        by_class, level = {}, self.delta / (len(parts) - 1)
        for label in filter(None, parts):
            # An error on a cheap class counts for less, so that class may lose more.
            margin = min(1, self.margin / weights[label])
            bets = Bets.on([(parts[label], 1)], margin)
            by_class[label] = ClassComparison(
                *self._side_by_side(pairs, label), margin, bets.verdict(level), bets.rows_needed(level)
            )
            if by_class[label].verdict == "worse":
                refusals.append(
                    f"The candidate's recall of {quoted(label)} is lower by more than {margin:.2g}."
                )
            else:
                waits += self._may_be_blind(label, by_class[label], parts[label], margin)
                waits += self._may_lose_recall(label, by_class[label])
        if may_refute:
            refusals += self._refuted(pairs)
        if biases:
            refusals, waits = self._dropped(), list(biases)
            by_class = {
                label: replace(one, verdict="undecided", rows_needed=None) for label, one in by_class.items()
            }
        whole = PairedComparison(
            overall.rows,
            sum(part.wins for part in parts.values()),
            sum(part.losses for part in parts.values()),
            overall.is_worst_case,
        )
        verdict: Verdict = "worse" if refusals else "undecided" if waits else "no_worse"
        rows = max(1, int(pairs.counts.sum()))
        for_review = tuple(
            pairs.total(pairs.records[name]["review"]) / rows for name in ("live", "candidate")
        )
        return Judgement(verdict, whole, by_class, refusals or waits, for_review, bool(biases))

    @property
    def classes(self) -> list[str]:
        """The live version's classes, then those that only the candidate has."""
        theirs = (str(label) for label in self.candidate.schema.classes)
        new = [label for label in theirs if class_index(label, self.live.schema) is None]
        return [*map(str, self.live.schema.classes), *new]

    def _of_class(self, pairs: Counted, label: str) -> Counted:
        name, model = ("live", self.live)
        if class_index(label, model.schema) is None:
            name, model = "candidate", self.candidate
        return pairs.where(pairs.records[name]["label"] == class_index(label, model.schema))

    def _by_class(self, pairs: Counted) -> dict[str | None, PairedComparison]:
        """A comparison on each class's rows, and under None on those of a class that neither version has."""
        unknown = pairs.where(
            (pairs.records["live"]["label"] < 0) & (pairs.records["candidate"]["label"] < 0)
        )
        parts: dict[str | None, Counted] = {label: self._of_class(pairs, label) for label in self.classes}
        return {label: _comparison(part) for label, part in (parts | {None: unknown}).items()}

    def _side_by_side(self, pairs: Counted, label: str) -> tuple[int, Side, Side]:
        own = self._of_class(pairs, label)

        def side(name: str, model: Model) -> Side:
            is_predicted = pairs.records[name]["predicted"] == class_index(label, model.schema)
            return Side(own.total(~wrong(own.records[name])), pairs.total(is_predicted))

        return int(own.counts.sum()), side("live", self.live), side("candidate", self.candidate)

    def _dropped(self) -> list[str]:
        """Another threshold is no refusal, since each scorer needs its own. `_may_lose_recall` minds what it gave."""
        lost = dropped(self.live.report.guarantee, self.candidate.report.guarantee)
        return [
            f"The live version promises {what}, and the candidate does not. {remedy(option)}"
            for option, what in lost.items()
            if option != "threshold"
        ]

    def _refuted(self, pairs: Counted) -> list[str]:
        promises, outcomes, refuted = promises_of(self.candidate), pairs.records["candidate"], []
        for promise in promises:
            concerned = promise.concerns(outcomes)
            failures, rows = pairs.total(concerned & promise.fails(outcomes)), pairs.total(concerned)
            level = self.delta / breakable(promises)
            if failures > promise.limit * rows and least_risk(failures, rows, level) > promise.limit:
                words = worded(promise, quoted(self.candidate.schema.classes[promise.index or 0]))
                refuted.append(
                    f"The rows refute the candidate's own promise of {words}: {failures:,} of {rows:,} fail."
                )
        return refuted

    def _too_few(
        self, parts: dict[str | None, PairedComparison], weights: dict[str | None, float], bets: Bets
    ) -> str:
        lead = sum(
            weights[label] * (part.wins - part.losses + self.margin * part.rows)
            for label, part in parts.items()
        )
        said = f"Too few rows to show that the candidate is within {self.margin:g} of the live version."
        if lead < 0:
            said = (
                f"Too few rows to be sure, but so far the candidate is behind by more than {self.margin:g}."
            )
        return said + _settled_by(bets.rows_needed(self.delta), "")

    def _may_be_blind(
        self, label: str, seen: ClassComparison, part: PairedComparison, margin: float
    ) -> list[str]:
        """A reason to wait, if the candidate seems to find under half as much of a class, and its rows do not clear it.

        Missing all of a rare class adds less to the error than the margin, and a few labels cannot show it.
        """
        live, index = self.live.report, class_index(label, self.candidate.schema)
        if live.guarantee.recall_bound.get(label, 0) <= margin:
            return []
        half = (live.recall[label] or 0) / 2
        held_out = (
            0
            if index is None
            else self.candidate.report.recall[str(self.candidate.schema.classes[index])] or 0
        )
        bets = Bets.on([(part, 1)], max(margin, half))
        if (held_out >= half and 2 * seen.candidate.found >= seen.live.found) or bets.verdict(
            self.delta
        ) == "no_worse":
            return []
        return [
            f"The candidate seems to find far less of {quoted(label)}: {held_out:.0%} of its held-out rows against "
            f"{2 * half:.0%}, and here {seen.candidate.found:,} against {seen.live.found:,} of "
            f"{counted(seen.rows, 'row')}. Too few rows of that class rule that out."
            + _settled_by(bets.rows_needed(self.delta), " of it")
        ]

    def _may_lose_recall(self, label: str, seen: ClassComparison) -> list[str]:
        """A reason to wait, if the candidate's held-out rows put it short of the recall of the live threshold.

        Those rows may be of another population than the live version's were, so the paired rows can clear it.
        """
        live, index = self.live.report.guarantee, class_index(label, self.candidate.schema)
        if (
            not live.threshold
            or str(live.threshold.label) != label
            or index is None
            or seen.verdict == "no_worse"
        ):
            return []
        own, promised = self.candidate.report.confusion_matrix[index], live.recall_bound[label]
        if own[index] >= (promised - seen.margin) * sum(own):
            return []
        return [
            f"The live version promises a recall of {at_least(promised)} for {quoted(label)}, and the candidate found "
            f"{own[index]:,} of its {sum(own):,} held-out rows. Too few rows of that class show that it is no worse."
            + _settled_by(seen.rows_needed, " of it")
        ]


def _settled_by(rows: int | None, which: str) -> str:
    return f" About {rows:,} more{which}, if they are like these, would settle it." if rows else ""


def _comparison(pairs: Counted) -> PairedComparison:
    """A row that either version may have been fitted on counts only where it is against the candidate."""
    live, candidate = pairs.records["live"], pairs.records["candidate"]
    sure = (live["use"] != DOUBTFUL) & (candidate["use"] != DOUBTFUL)
    wins, losses = wrong(live) & ~wrong(candidate), wrong(candidate) & ~wrong(live)
    return PairedComparison(
        pairs.total(sure | losses), pairs.total(sure & wins), pairs.total(losses), not sure.all()
    )


def parse_costs(option: ByClass, schema: Schema) -> dict[str, float]:
    """The option `cost`, by label."""
    pairs = numbers_by_class("cost", "C", "a number such as 20", option, schema)
    costs = {str(schema.classes[index]): cost for index, cost in pairs}
    if bad := [cost for cost in costs.values() if not 0 < cost < math.inf]:
        raise SettingError(f"Expected costs above 0, got {listed(bad)}.", advice="Correct {cost}.")
    if len(costs) < len(pairs):
        raise SettingError("A class is given two costs.", advice="Keep one in {cost}.")
    return costs
