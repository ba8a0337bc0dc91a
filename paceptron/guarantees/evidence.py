"""A user's labelled rows as evidence about a stored version: which of them count, and what is odd about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from paceptron.guarantees.independence import Cases, Sample, find_cases
from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import read_labelled
from paceptron.inputs.sources import Data
from paceptron.model import Model
from paceptron.model.fitted import Overlap
from paceptron.model.schema import Label, Schema
from paceptron.tables.options import ReadOptions

# {"1": "malignant"}, or as on the command line, "1=malignant".
LabelOption = Mapping[Label, Label] | Sequence[str] | str


@dataclass(frozen=True, eq=False)
class Evidence:
    data: Dataset
    cases: Cases
    overlap: Overlap
    warnings: list[str]

    @property
    def samples(self) -> list[Sample]:
        return fresh_samples(self.cases, self.overlap)


def fresh_samples(cases: Cases, overlap: Overlap) -> list[Sample]:
    """Each way to count the rows that were not fitted on. Where that is in doubt, every way counts."""
    samples = cases.samples(~overlap.fitted)
    if overlap.doubtful.any():
        reading = "a row that may have been fitted on only where it fails"
        return samples + [
            Sample(
                sample.rows,
                reading,
                sample.independent,
                refutes=False,
                doubtful=overlap.doubtful[sample.rows],
            )
            for sample in cases.samples(~overlap.fitted | overlap.doubtful)
        ]
    if (overlap.perhaps & ~overlap.fitted).any():
        strict = cases.samples(~overlap.perhaps)[0]
        samples.append(Sample(strict.rows, "none of the rows that may have been fitted on", refutes=False))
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
    cases, overlap = find_cases(rows), model.overlap(rows.X, rows.labels, rows.ids)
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
    return Evidence(rows, cases, overlap, warnings)
