"""GET and DELETE /predictions/<name>/<id>: what an id was told."""

from dataclasses import dataclass
from typing import Any

import orjson
from flask import Blueprint, Response
from werkzeug.exceptions import NotFound

from paceptron.errors import quoted
from paceptron.model import Model
from paceptron.model.report import about
from paceptron.model.schema import Label
from paceptron.monitoring import record
from paceptron.monitoring.cases import is_id, key_of
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import names_of, stored_cases
from paceptron.readers.labels import class_index
from paceptron.readers.tables.dates import iso
from service.api.messages import json_reply
from service.api.monitoring import check_origin
from service.runtime.recorder import Recorder
from service.runtime.registry import Registry
from service.runtime.watcher import Watcher
from service.settings import Settings


class NotRecorded(NotFound):
    """A 404 with words of its own."""


@dataclass(frozen=True, kw_only=True)
class Recorded:
    time: str = about("By ISO 8601.")
    version: str
    group: str | None
    features: dict[str, Any] = about("By name, as they came.")
    prediction: Label
    confidence: float
    prediction_set: list[Label]
    warnings: list[str] = about("Their codes.")
    review: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Lookup:
    model: str
    id: str
    predictions: list[Recorded] = about(f"The latest {record.MOST_SHOWN:,} at most, oldest first.")
    label: Any = about("The id's label, or null if none has come.")


def _label(sql: Transaction, model: Model, case: str) -> Label | None:
    for stored, _ in stored_cases(sql, model.name, [case, key_of(case)])[1].values():
        label: str = orjson.loads(stored.record)[0]
        index = class_index(label, model.schema)
        return label if index is None else model.schema.classes[index]
    return None


def routes(registry: Registry, watcher: Watcher, settings: Settings, recorder: Recorder | None) -> Blueprint:
    blueprint = Blueprint("record", __name__)

    def caught_up() -> Database:
        if recorder:
            recorder.catch_up()
        return watcher.monitor.database

    @blueprint.get("/predictions/<name>/<text:case>")
    def look_up(name: str, case: str) -> Response:
        model = registry.get(name)
        with caught_up().reading() as sql:
            rows = record.Record.read(sql).of_id(sql, name, case) if is_id(case) else []
            names = {layout: names_of(sql, layout) for layout in {row.layout for row in rows}}
            label = _label(sql, model, case) if rows else None
        if not rows:
            why = (
                "It may have expired"
                if settings.record_days
                else "Set PACEPTRON_RECORD_DAYS to keep predictions"
            )
            raise NotRecorded(f"{name} has no prediction on record for the id {quoted(case)}. {why}.")
        predictions = [
            Recorded(
                time=iso(row.time),
                version=row.version,
                group=row.subject,
                features=dict(zip(names[row.layout], orjson.loads(row.features), strict=True)),
                **orjson.loads(row.answer),
            )
            for row in rows
        ]
        reply = json_reply(Lookup(model=name, id=case, predictions=predictions, label=label))
        reply.headers["Cache-Control"] = "no-store"
        return reply

    @blueprint.delete("/predictions/<name>/<text:case>")
    def delete(name: str, case: str) -> Response:
        check_origin(settings.cors_origins)
        keys = [key_of(case)] if is_id(case) else []
        deleted = record.delete(caught_up(), "id", keys, registry.get(name).name)
        return json_reply({"model": name, "deleted": deleted})  # 0 is no error, since a gateway may retry

    return blueprint
