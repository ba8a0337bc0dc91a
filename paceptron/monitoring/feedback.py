"""Taking labelled rows as feedback. A label by id gets its features from the record of predictions."""

from dataclasses import dataclass, replace
from functools import cache

import orjson

from paceptron.errors import quoted
from paceptron.model import Model
from paceptron.model.cells import canonical
from paceptron.model.rows import Dataset
from paceptron.model.schema import Schema
from paceptron.monitoring import cases as stored
from paceptron.monitoring import labelled_cases, labelling
from paceptron.monitoring.cases import Cases, Context, key_of, moment_of
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import Receipt, names_of, stored_as
from paceptron.monitoring.record import Record
from paceptron.readers.labelled import Roles
from paceptron.readers.labels import class_index
from paceptron.readers.tables.dates import iso
from paceptron.store import Store
from paceptron.store.history import history_of, live_at

SAMPLES = ("random", "by_answer")


@dataclass(frozen=True)
class Taken:
    receipt: Receipt
    unmatched: list[str] | None  # None if every case brought its own features
    warnings: list[str]


def usual_roles(model: Model) -> Roles:
    report = model.report
    return Roles(
        usual_target=report.target, usual_group=report.group, usual_time=report.time, is_feedback=True
    )


def with_new_classes(schema: Schema, labels: list[str]) -> Schema:
    """The schema, with true labels that the version has no class for after its own classes."""
    new = [label for label in dict.fromkeys(map(canonical, labels)) if class_index(label, schema) is None]
    return replace(schema, classes=(*schema.classes, *new)) if new else schema


def take(
    database: Database, store: Store, model: Model, data: Dataset, by_answer: bool, max_cases: int
) -> Taken:
    """Store the rows as cases, but for those that lack their features and are not in the record."""
    cases, unmatched, warnings = _with_versions(Cases.of(data), store, model, by_answer), None, []
    if data.lacks_features is not None and data.lacks_features.any():
        with database.reading() as sql:
            cases, unmatched = _completed(sql, model, cases, data.labels)
            if unmatched and not Record.read(sql).last:
                warnings.append(
                    "No prediction is on record, so a label needs its features. Set PACEPTRON_RECORD_DAYS to keep them."
                )
    receipt = labelled_cases.add(database, model.name, cases, max_cases) if cases.ids else Receipt(0, 0, 0)
    columns = {"time_column": data.time_column, "group_column": data.group_column}
    if cases.ids and (named := {field: name for field, name in columns.items() if name}):
        labelling.save(database, model.name, **named)
    if model.report.group and (alone := sum(context.subject is None for context in cases.contexts)):
        warnings.append(
            f"This model's rows come in groups by {quoted(model.report.group)}, and {alone:,} of these cases have "
            "none. Each counts as independent, which can make a bound false."
        )
    return Taken(receipt, unmatched, [*warnings, *receipt.warnings()])


def _with_versions(cases: Cases, store: Store, model: Model, by_answer: bool) -> Cases:
    """Each case was answered by the version that was live at its time or, with no time, by the one that reads it."""
    moments = {time: moment for time in {each.time for each in cases.contexts} if (moment := moment_of(time))}
    changes = history_of(store, model.name) if moments else []
    versions = dict(zip(moments, live_at(changes, list(moments.values())), strict=True)) if changes else {}
    contexts = [
        Context(each.time, each.subject, versions.get(each.time, model.version), int(by_answer))
        for each in cases.contexts
    ]
    return replace(cases, contexts=contexts)


def _completed(sql: Transaction, model: Model, cases: Cases, labels: list[str]) -> tuple[Cases, list[str]]:
    """The cases with the features of their ids' latest predictions, and the ids that have none.

    A case that is stored already can be corrected by its id even after its prediction has expired.
    """
    wanted = [case for case, record in zip(cases.ids, cases.records, strict=True) if not record]
    predictions = Record.read(sql).latest(sql, model.name, wanted)
    _, known = labelled_cases.stored_cases(
        sql, model.name, [one for one in wanted if key_of(one) not in predictions]
    )
    names = cache(lambda layout: tuple(names_of(sql, layout)))
    found, unmatched = [], []
    for (case, own, context), label in zip(cases.each(), labels, strict=True):
        if own.record:
            found.append((case, *own, context))
        elif row := predictions.get(key_of(case)):
            context = Context(
                context.time or iso(row.time), context.subject or row.subject, row.version, context.by_answer
            )
            found.append((case, names(row.layout), stored.labelled(label, row.features), context))
        elif old := known.get(stored_as(case, known)):
            features = orjson.dumps(orjson.loads(old[0].record)[1:])
            found.append((case, old[0].names, stored.labelled(label, features), context))
        else:
            unmatched.append(case)
    ids, layouts, records, contexts = zip(*found, strict=True) if found else ((), (), (), ())
    others = {place: layout for place, layout in enumerate(layouts) if layout != cases.names}
    return Cases(cases.names, ids, records, cases.schema, contexts, others), unmatched
