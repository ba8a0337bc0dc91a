"""Making the candidate live, but only once labelled rows show that it is not much worse."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from paceptron.errors import SettingError, listed, quoted
from paceptron.guarantees.findings import at_least
from paceptron.guarantees.gate import MARGIN, PairedComparison, Verdict
from paceptron.guarantees.independence import fresh_samples
from paceptron.guarantees.judgement import NO_PAIRS, ClassComparison, Gate, Judgement, compared, parse_costs
from paceptron.guarantees.outcomes import DOUBTFUL, scored
from paceptron.guarantees.promises import ByClass, dropped
from paceptron.jobs.evaluate import read_fresh_rows
from paceptron.model import Model
from paceptron.model.report import Guarantee
from paceptron.model.schema import Schema
from paceptron.monitoring.database import existing_database
from paceptron.monitoring.monitor import Monitor
from paceptron.readers.formats import Data, title_of
from paceptron.store import CANDIDATE, Folder, Store, publishing

WORST_FIRST: tuple[Verdict, ...] = ("worse", "undecided", "no_worse")


@dataclass(frozen=True)
class Promotion:
    candidate: str
    live: str | None  # the version that was live before; None if there was none, and so nothing to compare
    verdict: Verdict
    comparison: PairedComparison
    margin: float
    delta: float
    warnings: tuple[str, ...] = ()
    by_class: dict[str, ClassComparison] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()  # why it did not go live
    for_review: tuple[float, ...] = (0, 0)  # as shares, of the live version's answers and of the candidate's
    is_biased: bool = False  # whether the rows are no random sample, so that more of them would not help

    @property
    def promoted(self) -> bool:
        return self.verdict == "no_worse"

    def __bool__(self) -> bool:
        return self.promoted


def promote(
    name: str,
    data: "Data | None" = None,
    target: str | int | None = None,
    *,
    models: Folder | None = None,
    margin: float = MARGIN,
    delta: float | None = None,
    cost: ByClass = None,
    **reading: Any,
) -> Promotion:
    """Make the candidate live if its error is shown to be at most `margin` above the live version's.

    It must also keep the live version's promises and its own, and not be shown worse on any class. `cost` weighs
    errors by class, as in `{"fraud": 20}`. The rows are those of `data`, or else the feedback. The result is true
    if the candidate went live.
    The other keywords are `label`, `group`, `encoding`, `sheet` and `decimal`, as for the command.
    """
    if (data is None) != (target is None):
        raise SettingError(
            "Labelled rows need both a table and its column of labels.", advice="Give {data} and {target}."
        )
    store = Store.open(models)
    candidate = store.load(name, CANDIDATE)
    delta = candidate.report.guarantee.delta if delta is None else delta
    for option, value, in_range in ("margin", margin, 0 <= margin < 1), ("delta", delta, 0 < delta < 1):
        if not in_range:
            raise SettingError(
                f"Expected a share below 1, got {quoted(value)}.", advice=f"Correct {{{option}}}."
            )
    live = store.load(name) if name in store.homes() else None
    costs = parse_costs(cost, _with_classes_of_both(candidate, live or candidate, candidate))
    if live is None:
        publishing.use(store, name, candidate.version, how="promoted, with no version to compare it with")
        return Promotion(candidate.version, None, "no_worse", PairedComparison(0, 0, 0), margin, delta)

    gate = Gate(live, candidate, delta, margin, costs)
    if data is None or target is None:
        found, warnings = Monitor(existing_database()).judge(gate), list[str]()
    else:
        found, warnings = _on_table(gate, data, target, reading)
    warnings += _threshold_warnings(live.report.guarantee, candidate.report.guarantee)
    if found.verdict == "no_worse":
        publishing.use(store, name, candidate.version, live.version, _evidence(gate, found.comparison, data))
    return Promotion(
        candidate.version,
        live.version,
        found.verdict,
        found.comparison,
        margin,
        delta,
        tuple(warnings),
        found.by_class,
        tuple(found.reasons),
        found.for_review,
        found.is_biased,
    )


def _threshold_warnings(live: Guarantee, candidate: Guarantee) -> Iterator[str]:
    """What becomes of the live version's threshold, and of the recall that it gave."""
    if not live.threshold:
        return
    label = live.threshold.label
    was, now = live.recall_bound[str(label)], candidate.recall_bound.get(str(label), 0)
    if now < was:
        yield f"The recall that is promised for {quoted(label)} falls from {at_least(was)} to {at_least(now)}."
    if lost := dropped(live, candidate).get("threshold"):
        own = candidate.threshold
        instead = f"a threshold of {own.probability:g} for {quoted(own.label)}" if own else "none"
        yield f"The live version has {lost}, and the candidate has {instead}."


def _evidence(gate: Gate, counts: PairedComparison, data: "Data | None") -> str:
    costs = f", costs {gate.costs}" if gate.costs else ""
    return (
        f"promoted over {gate.live.version} on {counts.rows:,} rows of {'feedback' if data is None else title_of(data)}"
        f": {counts.wins:,} wins and {counts.losses:,} losses, margin {gate.margin:g}, delta {gate.delta:g}{costs}"
    )


def _with_classes_of_both(model: Model, live: Model, candidate: Model) -> Schema:
    classes = tuple(dict.fromkeys(map(str, live.schema.classes + candidate.schema.classes)))
    aliases = {
        alias: str(label) for one in (live, candidate) for alias, label in one.schema.class_aliases.items()
    }
    return replace(model.schema, classes=classes, class_aliases=dict(aliases))


def _on_table(
    gate: Gate, data: Data, target: str | int, reading: dict[str, Any]
) -> tuple[Judgement, list[str]]:
    """The worst judgement under any way of counting the table's rows, and any warnings.

    Each version reads the table by its own schema. A label that only one of them knows is the other's error.
    """
    live, candidate, outcomes, readings = gate.live, gate.candidate, [], []
    for model in candidate, live:
        schema = _with_classes_of_both(model, live, candidate)
        readings.append(read_fresh_rows(model, data, target, schema=schema, **reading))
        rows = readings[-1].data
        outcomes.append(scored(model.with_texts(rows.texts), rows.X, rows.labels))
    one, other = readings
    samples = [
        sample for sample in fresh_samples(one.cases, one.overlap | other.overlap) if sample.independent
    ]
    refuting, judgements = [sample for sample in samples if sample.refutes][-1], []
    for sample in samples:
        of_candidate, of_live = (of_one[sample.rows] for of_one in outcomes)
        if sample.doubtful is not None:
            of_candidate["use"][sample.doubtful] = DOUBTFUL
        judgements.append(
            gate.judge(compared(NO_PAIRS, of_live, of_candidate), may_refute=sample is refuting)
        )
    warnings = [*one.warnings, *other.warnings]
    if one.data.groups is None and (columns := one.data.repeated_id_columns):
        warnings.append(
            f"The test may be too easy: ids repeat in {listed(columns)}. Name that column with `group`."
        )
    warnings += [
        f"Version {model.version} keeps no record of its rows. If it was fitted on some of these, that favours it."
        for model in (candidate, live)
        if not model.knows_its_rows
    ]
    return min(judgements, key=lambda each: WORST_FIRST.index(each.verdict)), list(dict.fromkeys(warnings))
