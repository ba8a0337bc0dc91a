"""Storing a new version, and measuring it against the one that was live."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Indices
from paceptron.errors import NotLoadable, StoreError, UnknownModel
from paceptron.guarantees.bounds import least_risk
from paceptron.guarantees.gate import MARGIN, PairedComparison
from paceptron.guarantees.outcomes import classes_of, scored, wrong
from paceptron.guarantees.promises import dropped, remedy
from paceptron.model import Model
from paceptron.model.report import Guarantee
from paceptron.model.rows import Dataset, coded, texts_in
from paceptron.scorers import BLOCK_CELLS
from paceptron.store import CANDIDATE, Folder, Store, artifact, check_name, publishing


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
    side_by_side: HeldOutComparison | None  # None where the previous version cannot answer any of the rows

    @property
    def looks_worse(self) -> bool:
        """Whether it is worse than the previous version, side by side or by their own test scores.

        If the new rows' labels are broken, both versions do badly on them, and only the test scores tell.
        """
        if self.previous is None:
            return False
        report, delta = self.model.report, self.model.report.guarantee.delta
        if (
            self.previous.knows_its_rows
            and self.side_by_side
            and self.side_by_side.comparison.verdict(MARGIN, delta) == "worse"
        ):
            return True
        return (
            least_risk(report.test_errors, report.n_test, delta) > self.previous.report.guarantee.risk_bound
        )


def open_for_release(name: str, models: Folder | None) -> Store:
    """The store, once it has proved writable, so that a bad folder fails before the work and not after it."""
    check_name(name)
    store = Store.for_writing(models)
    with publishing.staging(store):
        return store


def versions_in_use(store: Store, name: str) -> list[Model]:
    """The live version and the candidate, as far as there are whole ones."""
    found = []
    for version in None, CANDIDATE:
        with suppress(UnknownModel, StoreError):
            found.append(store.read(name, version))
    return found


def dropped_promises(old: Model, new: Guarantee) -> list[str]:
    """A warning for each threshold, recall or limit of the old version that the new one lacks or weakens."""
    return [
        f"Version {old.version} had {what}, and this one does not. {remedy(option)}"
        for option, what in dropped(old.report.guarantee, new).items()
    ]


def release(
    store: Store,
    model: Model,
    estimator: bytes | None,
    data: Dataset,
    held_out: Indices,
    stage: bool,
    how: str = "trained",
) -> Release:
    """Store the model, as the candidate if `stage`. `held_out` are its independent held-out rows in `data`."""
    try:
        previous = store.read(model.name)
    except (UnknownModel, StoreError):  # a damaged version is no reason to keep a new one out
        previous = None
    side_by_side = None
    with suppress(NotLoadable):
        side_by_side = _compared(model, previous, data, held_out) if previous else None
    if stage and previous and previous.version == artifact.pack(model, None)[0]:
        # The live version cannot be a candidate to replace itself.
        return Release(previous, store, False, previous, side_by_side)
    version = publishing.publish(store, model, estimator, as_candidate=stage, how=how)
    stored = store.read(model.name, version)
    if model.runtime == "python":  # whoever has just run its code needs no setting to go on doing so
        stored = replace(stored, scorer=model.scorer)
    if previous:  # These are about this release, and so are not stored with the version.
        warnings = dict.fromkeys(
            [*stored.report.warnings, *dropped_promises(previous, stored.report.guarantee)]
        )
        stored = replace(stored, report=replace(stored.report, warnings=list(warnings)))
    return Release(stored, store, stage, previous, side_by_side)


def _compared(new: Model, old: Model, data: Dataset, rows: Indices) -> HeldOutComparison | None:
    """Both versions on those `rows` that the old one can answer and was not fitted on. None if there are none."""
    parts = np.array_split(rows, 1 + len(rows) * data.X.shape[1] // BLOCK_CELLS)
    blocks, texts = [], dict[float, str]()
    for part in parts:
        values = list(map(data.values, part.tolist()))
        blocks.append(coded(old.schema, data.schema.names, values))
        texts |= texts_in(old.schema, data.schema.names, values)
    new, old = new.with_texts(data.texts), old.with_texts(texts)
    as_old, fair = map(np.concatenate, zip(*blocks, strict=True))
    labels, ids = np.array(data.labels)[rows], data.ids and [data.ids[row] for row in rows.tolist()]
    fair &= ~old.overlap(as_old, classes_of(old, labels.tolist()), ids).perhaps
    fair[fair] = old.can_score(as_old[fair])
    if not fair.any():
        return None
    fair_labels = labels[fair].tolist()
    of_new, of_old = scored(new, data.X[rows[fair]], fair_labels), scored(old, as_old[fair], fair_labels)
    accuracies = (float(1 - wrong(outcomes).mean()) for outcomes in (of_old, of_new))
    return HeldOutComparison(PairedComparison.of(of_new, of_old), *accuracies)
