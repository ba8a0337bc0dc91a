"""Measuring a stored version on a user's labelled rows."""

from collections.abc import Callable
from typing import Any

from paceptron.defaults import DEFAULT_DELTA
from paceptron.errors import Refuted, SettingError, quoted
from paceptron.guarantees.evaluation import measure
from paceptron.guarantees.independence import FreshRows, fresh_rows
from paceptron.guarantees.promises import check_probability
from paceptron.model import Model
from paceptron.model.schema import Schema
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import Data
from paceptron.readers.labelled import LabelOption, Roles, read_labelled


def evaluate(
    model: Model,
    data: Data,
    target: str | int,
    *,
    delta: float = DEFAULT_DELTA,
    check: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Measure a model on a file or a DataFrame whose labels are in `target`, as `paceptron evaluate --json` does.

    With `check`, rows that refute a promise raise `Refuted`. The other keywords are `label`, `group`,
    `keep_going`, `encoding`, `sheet` and `decimal`, as for the command.
    """
    if not isinstance(model, Model):
        raise SettingError(f"Expected a model, as from paceptron.load, got {quoted(model)}.")
    check_probability("delta", delta)
    report, _ = measure(model, read_fresh_rows(model, data, target, **reading), delta)
    if check and report["refuted"]:
        raise Refuted(" ".join(report["refuted"]))
    return report


def read_fresh_rows(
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
    """Read labelled rows for a version, and find which of them count as evidence about it.

    `schema` stands in for the model's own, where the rows may have classes that the model lacks.
    """
    roles = Roles(str(target), None if group is None else str(group), usual_group=model.report.group)
    reading = ReadOptions(encoding, sheet, decimal)
    rows = read_labelled(
        data, schema or model.schema, roles, label, reading=reading, keep_going=keep_going, advance=advance
    )
    return fresh_rows(model, rows)
