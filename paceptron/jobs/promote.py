"""Making the candidate live, but only once labelled rows show that it is not much worse."""

from dataclasses import dataclass, replace
from typing import Any

from paceptron.errors import SettingError, listed, quoted
from paceptron.guarantees.gate import MARGIN, PairedComparison, Verdict
from paceptron.guarantees.independence import fresh_samples
from paceptron.guarantees.outcomes import scored, wrong
from paceptron.jobs.evaluate import read_fresh_rows
from paceptron.model import Model
from paceptron.monitoring.status import compare_on_feedback
from paceptron.readers.formats import Data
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
    **reading: Any,
) -> Promotion:
    """Make the candidate live if its error is shown to be at most `margin` above the live version's.

    The rows are those of `data`, or else the feedback. The result is true if the candidate went live.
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
    if name not in store.homes():
        publishing.use(store, name, candidate.version)
        return Promotion(candidate.version, None, "no_worse", PairedComparison(0, 0, 0), margin, delta)

    live = store.load(name)
    if data is None or target is None:
        comparisons, warnings = [compare_on_feedback(live, candidate)], list[str]()
    else:
        comparisons, warnings = _on_table(live, candidate, data, target, reading)
    # Where the rows can be counted in several ways, each has to agree.
    comparison = min(comparisons, key=lambda each: WORST_FIRST.index(each.verdict(margin, delta)))
    verdict = comparison.verdict(margin, delta)
    if verdict == "no_worse":
        publishing.use(store, name, candidate.version, in_place_of=live.version)
    return Promotion(candidate.version, live.version, verdict, comparison, margin, delta, tuple(warnings))


def _on_table(
    live: Model, candidate: Model, data: Data, target: str | int, reading: dict[str, Any]
) -> tuple[list[PairedComparison], list[str]]:
    """A paired comparison for each way of counting the table's rows, and any warnings.

    Each version reads the table by its own schema. A label that only one of them knows is the other's error.
    """
    classes = tuple(dict.fromkeys(map(str, live.schema.classes + candidate.schema.classes)))
    aliases = {
        alias: str(label)
        for model in (live, candidate)
        for alias, label in model.schema.class_aliases.items()
    }
    outcomes, readings = [], []
    for model in candidate, live:
        schema = replace(model.schema, classes=classes, class_aliases=dict(aliases))
        readings.append(read_fresh_rows(model, data, target, schema=schema, **reading))
        rows = readings[-1].data
        outcomes.append(scored(model.with_texts(rows.texts), rows.X, rows.labels))
    one, other = readings
    samples = [
        sample for sample in fresh_samples(one.cases, one.overlap | other.overlap) if sample.independent
    ]
    counted = [sample.worst_case(fails=wrong(outcomes[0]) & ~wrong(outcomes[1])) for sample in samples]
    comparisons = [
        replace(
            PairedComparison.of(outcomes[0][places], outcomes[1][places]),
            is_worst_case=sample.doubtful is not None,
        )
        for sample, places in zip(samples, counted, strict=True)
    ]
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
    return comparisons, list(dict.fromkeys(warnings))
