"""Measuring a stored version on a user's labelled rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paceptron.errors import Refuted, SettingError, quoted
from paceptron.guarantees.evaluation import measure
from paceptron.guarantees.independence import FreshRows, independence_of
from paceptron.guarantees.promises import check_probability
from paceptron.model import Model
from paceptron.model.schema import Label, Schema
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data
from paceptron.readers.labelled import read_labelled

# {"1": "malignant"}, or as on the command line, "1=malignant".
LabelOption = Mapping[Label, Label] | Sequence[str] | str


def evaluate(
    model: Model, data: Data, target: str | int, *, delta: float = 0.05, check: bool = False, **reading: Any
) -> dict[str, Any]:
    """Measure a model on a file or a DataFrame whose labels are in `target`, as `paceptron evaluate --json` does.

    With `check`, rows that refute a promise raise `Refuted`. The other keywords are `label`, `group`,
    `keep_going`, `encoding`, `sheet` and `decimal`, as for the command.
    """
    if not isinstance(model, Model):
        raise SettingError(f"Expected a model, as from paceptron.load, got {quoted(model)}.")
    check_probability("delta", delta)
    report = measure(model, read_evidence(model, data, target, **reading), delta)
    if check and report["refuted"]:
        raise Refuted(" ".join(report["refuted"]))
    return report


def read_evidence(
    model: Model,
    data: Data,
    target: str | int,
    *,
    schema: Schema | None = None,
    label: LabelOption = (),
    group: str | int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    keep_going: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> FreshRows:
    """`schema` stands in for the model's own, where the rows may have classes that the model lacks."""
    if isinstance(label, Mapping):
        label = [f"{text}={meaning}" for text, meaning in label.items()]
    rows = read_labelled(
        data,
        schema or model.schema,
        str(target),
        [label] if isinstance(label, str) else label,
        group=None if group is None else str(group),
        usual_group=model.report.group,
        reading=ReadOptions(encoding, sheet, decimal),
        keep_going=keep_going,
        advance=advance,
    )
    cases, overlap = independence_of(rows), model.overlap(rows.X, rows.labels, rows.ids)
    warnings = [*rows.warnings, *cases.notes]
    if (fitted := overlap.fitted).any():
        warnings.append(
            f"Version {model.version} was fitted on {fitted.sum():,} of these {len(fitted):,} rows. "
            "It is too easily right on those, so they count in no bound or test."
        )
    if overlap.doubtful.any():
        warnings.append(
            f"Version {model.version} was fitted on some of {overlap.doubtful.sum():,} rows that cannot be told from "
            "new cases with the same features. Each counts only where it is against the version, which keeps the "
            "bounds true but makes them loose. For tight ones, give only rows that it never saw."
        )
    return FreshRows(rows, cases, overlap, warnings)
