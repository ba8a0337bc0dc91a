"""New promises for a stored model, from a user's own population. Its scorer stays as it is."""

from dataclasses import replace
from typing import Any

from paceptron.defaults import DEFAULT_DELTA, DEFAULT_EPSILON
from paceptron.errors import InvalidInput
from paceptron.guarantees.certify import HeldOut
from paceptron.guarantees.certify import certify as certificate_for
from paceptron.guarantees.independence import assumptions_of, repeated_ids
from paceptron.guarantees.promises import ByClass, Promises
from paceptron.guarantees.trade_offs import may_be_picked
from paceptron.jobs.evaluate import read_fresh_rows
from paceptron.jobs.release import Release, dropped_promises, open_for_release, release, versions_in_use
from paceptron.model import Model
from paceptron.model.report import now
from paceptron.monitoring.reference import reference_for
from paceptron.readers.formats import Data, title_of
from paceptron.store import Folder, Store, artifact


def certify(name: str, data: Data, target: str | int, **options: Any) -> Model:
    """Store a version of the model whose promises come from these labelled rows, and make it live.

    The keywords are `models`, `version`, `stage`, `group`, `threshold`, `recall`, `max_error`, `epsilon`, `delta`,
    `label`, `encoding`, `sheet` and `decimal`. Each does what the flag of that name does for `paceptron certify`.
    """
    return recertify(name, data, target, **options).model


def recertify(
    name: str,
    data: Data,
    target: str | int,
    *,
    models: Folder | None = None,
    version: str | None = None,
    stage: bool = False,
    threshold: ByClass = None,
    recall: ByClass = None,
    max_error: float | None = None,
    epsilon: float = DEFAULT_EPSILON,
    delta: float = DEFAULT_DELTA,
    **reading: Any,
) -> Release:
    source = Store.for_writing(models)
    old = source.load(name, version)
    promises = Promises.asked(
        old.schema, epsilon=epsilon, delta=delta, recall=recall, threshold=threshold, max_error=max_error
    )
    fresh = read_fresh_rows(old, data, target, **reading)
    rows, samples = fresh.data, fresh.samples
    if not all(len(sample.rows) for sample in samples):
        raise InvalidInput(
            f"{name} was fitted on every one of these rows, so they prove nothing of it.",
            advice="Give {data} rows that it never saw.",
        )
    if promises.recall and fresh.overlap.doubtful.any():
        raise InvalidInput(
            f"{name} was fitted on some of these rows, which cannot be told from new ones, so no recall is proved.",
            advice="Give {data} only rows that it never saw.",
        )
    held_out = HeldOut(
        old.with_texts(rows.texts).scores(rows.X),
        rows.y,
        old.schema.classes,
        samples,
        assumptions=assumptions_of(rows, is_imported=old.report.n_train is None),
        caveats=repeated_ids(rows, old.report.group),
        picked=may_be_picked(promises, rows.X, [old, *versions_in_use(source, name)]),
    )
    certificate = certificate_for(held_out, float(old.rule.temperature), promises)
    warnings = [
        *certificate.warnings,
        *fresh.warnings,
        *dropped_promises(old, certificate.measurements.guarantee),
    ]
    if not old.knows_its_rows:
        warnings.append(
            f"Version {old.version} keeps no record of its rows. If it was fitted on any of these, the bounds are void."
        )
    origin = f"The scorer is that of version {old.version}, made on {old.report.trained_at[:10]}. "
    origin += f"The scores and promises are from {len(rows.y):,} rows of {title_of(data)}."
    report = replace(
        old.report,
        **vars(certificate.measurements),
        baseline=None,  # the old baseline was measured on other rows
        trained_at=now(),
        group=rows.group_column or old.report.group,
        notes=[origin, *warnings, *(f"Of {old.version}: {note}" for note in old.report.notes)],
        warnings=warnings,
    )
    model = replace(old, rule=certificate.rule, report=report)
    reference = reference_for(model.with_texts(rows.texts), None, [rows.X[s.rows] for s in samples], delta)
    model = replace(model, reference=reference)
    estimator = artifact.estimator_in(source.locate(name, old.version))
    return release(
        open_for_release(name, models),
        model,
        estimator,
        rows,
        samples[0].rows,
        stage,
        f"certified, from {old.version}",
    )
