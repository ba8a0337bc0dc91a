"""Storing a new version, and measuring it against the one that was live."""

from dataclasses import dataclass

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import StoreError, UnknownModel
from paceptron.guarantees.bounds import risk_bound
from paceptron.guarantees.gate import MARGIN, PairedComparison
from paceptron.model import Model
from paceptron.model.schema import UNSEEN, Schema
from paceptron.store import Folder, Store, artifact, check_name, publishing


@dataclass(frozen=True)
class HeldOutComparison:
    """The two versions on those of the new one's held-out rows that the old one was not fitted on."""

    comparison: PairedComparison
    old_accuracy: float
    new_accuracy: float


@dataclass(frozen=True)
class Release:
    model: Model
    store: Store
    staged: bool
    previous: Model | None  # the version that was live, and still is if this one is staged
    rivalry: HeldOutComparison | None  # None where the previous version cannot answer any of the rows

    @property
    def looks_worse(self) -> bool:
        """Side by side, or by their own test scores. On rows with broken labels, only the second can tell."""
        if self.previous is None:
            return False
        report, delta = self.model.report, self.model.report.guarantee.delta
        if (
            self.previous.knows_its_rows
            and self.rivalry
            and self.rivalry.comparison.verdict(MARGIN, delta) == "worse"
        ):
            return True
        least_risk = 1 - risk_bound(report.n_test - report.test_errors, report.n_test, delta)
        return least_risk > self.previous.report.guarantee.risk_bound


def open_for_release(name: str, models: Folder | None) -> Store:
    """A folder that cannot be written should fail before the work, not after it."""
    check_name(name)
    store = Store.for_writing(models)
    with publishing.staging(store):
        return store


def release(
    store: Store, model: Model, estimator: bytes | None, X: Floats, y: Indices, stage: bool
) -> Release:
    """`X` and `y` are the model's independent held-out rows."""
    try:
        previous = store.load(model.name)
    except (UnknownModel, StoreError):  # a damaged version is no reason to keep a new one out
        previous = None
    rivalry = _rivalry(model, previous, X, y) if previous else None
    if stage and previous and previous.version == artifact.pack(model, None)[0]:
        return Release(previous, store, False, previous, rivalry)  # It is no candidate to replace itself.
    version = publishing.publish(store, model, estimator, as_candidate=stage)
    return Release(store.load(model.name, version), store, stage, previous, rivalry)


def _rivalry(new: Model, old: Model, X: Floats, y: Indices) -> HeldOutComparison | None:
    as_old = _recoded(X, new.schema, old.schema)
    if as_old is None:
        return None
    fair = ~old.perhaps_fitted_on(as_old)
    fair[[fault.row or 0 for fault in old.schema.faults(as_old, first_row=0)]] = False
    fair[fair] = old.can_score(as_old[fair])
    if not fair.any():
        return None
    labels = [str(new.schema.classes[index]) for index in y[fair]]
    new_right, old_right = new.is_right(X[fair], labels), old.is_right(as_old[fair], labels)
    return HeldOutComparison(
        PairedComparison.of(new_right, old_right), float(old_right.mean()), float(new_right.mean())
    )


def _recoded(X: Floats, coded_by: Schema, wanted: Schema) -> Floats | None:
    """The same rows for another schema. None if they lack one of its features, or hold it as another type."""
    columns = []
    for feature in wanted.features:
        column = coded_by.find(feature.name)
        if column is None or bool(coded_by.features[column].categories) != bool(feature.categories):
            return None
        values = X[:, column]
        if feature.categories:
            codes = np.array([*map(feature.code, coded_by.features[column].categories), UNSEEN])
            values = np.where(np.isnan(values), np.nan, codes[np.nan_to_num(values).astype(int)])
        columns.append(values)
    return np.column_stack(columns)
