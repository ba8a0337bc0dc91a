"""A user's labelled rows as evidence about a stored version: which of them count, and what is odd about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from paceptron.arrays import Mask
from paceptron.guarantees.independence import Cases, Sample, find_cases
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import read_labelled
from paceptron.inputs.sources import Data
from paceptron.model import Model
from paceptron.model.schema import Label, Schema
from paceptron.tables.options import ReadOptions

# {"1": "malignant"}, or as on the command line, "1=malignant".
LabelOption = Mapping[Label, Label] | Sequence[str] | str


@dataclass(frozen=True, eq=False)
class Evidence:
    data: Dataset
    cases: Cases
    fitted: Mask  # the rows that the version was fitted on
    perhaps_fitted: Mask  # those, and any that it may have been
    warnings: list[str]

    @property
    def samples(self) -> list[Sample]:
        return fresh_samples(self.cases, self.fitted, self.perhaps_fitted)


def fresh_samples(cases: Cases, fitted: Mask, perhaps_fitted: Mask) -> list[Sample]:
    """Each way to count the rows that were not fitted on. Where that is in doubt, both ways count."""
    samples = cases.samples(~fitted)
    if (perhaps_fitted & ~fitted).any():
        strict = cases.samples(~perhaps_fitted)[0]
        samples.append(Sample(strict.rows, "only rows that equal no fitted row", refutes=False))
    return samples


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
) -> Evidence:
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
    cases, fitted = find_cases(rows), model.fitted_on(rows.X)
    warnings = [*rows.warnings, *cases.notes]
    if fitted.any():
        warnings.append(
            f"Version {model.version} was fitted on {fitted.sum():,} of these {len(fitted):,} rows. "
            "It is too easily right on those, so they count in no bound or test."
        )
    return Evidence(rows, cases, fitted, model.perhaps_fitted_on(rows.X), warnings)
