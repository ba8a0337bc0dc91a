"""A model's labelled cases, and its record of predictions, as CSV."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress

import orjson

from paceptron.model import Model, cells
from paceptron.model.rows import Value
from paceptron.monitoring import cases
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.labelled_cases import names_of, page_of_cases
from paceptron.monitoring.labelling import Labelling
from paceptron.monitoring.record import ROWS_A_STEP, Record
from paceptron.readers.tables.dates import iso
from paceptron.writing import ANSWER_FIELDS, csv_lines


def target_of(model: Model) -> str:
    return model.report.target or "label"


def csv_parts(database: Database, model: Model) -> Iterator[str]:
    """The header, then the cases in the order that they came, a page at a time and all from one snapshot.

    The columns are the id, the version's features, any that only other versions have, the group and the time if any
    case has them, and the label.
    """
    with database.reading() as sql:
        columns = _Columns(sql, model, "paceptron_cases")
        said, report = Labelling.read(sql, model.name), model.report
        context = {
            "subject": said.group_column or report.group or "group",
            "time": said.time_column or report.time or "time",
        }
        context = {column: name for column, name in context.items() if column in columns.filled}
        yield columns.header(["id"], [*context.values(), target_of(model)])

        for (page,) in sql.run("SELECT page FROM paceptron_pages WHERE model = ? ORDER BY page", model.name):
            stored = page_of_cases(sql, model.name, page, ", ".join(["id", "layout", *context, "record"]))
            parsed = cases.parsed([case[-1] for case in stored])
            yield csv_lines(
                [case, *columns.cells(layout, values), *more, label]
                for (case, layout, *more, _), (label, *values) in zip(stored, parsed, strict=True)
            )


def record_parts(database: Database, model: Model, since: float) -> Iterator[str]:
    """The same for the record of predictions: the id, the time, the version, the features and the answer."""
    with database.reading() as sql:
        columns, kept = _Columns(sql, model, "paceptron_predictions"), Record.read(sql)
        fields = [*ANSWER_FIELDS, "review"]
        group = [model.report.group or "group"] if "subject" in columns.filled else []
        yield columns.header(["id", "time", "version", *group], fields)
        for start in range(kept.first, kept.last + 1, ROWS_A_STEP):
            rows = kept.between(sql, model.name, start, start + ROWS_A_STEP, since)
            yield csv_lines(
                [
                    *(row.id, iso(row.time), row.version, row.subject)[: 3 + len(group)],
                    *columns.cells(row.layout, orjson.loads(row.features)),
                    *map(orjson.loads(row.answer).get, fields),
                ]
                for row in rows
            )


class _Columns:
    """The features that a table has of a model: the version's own, and then any that only other versions have."""

    def __init__(self, sql: Transaction, model: Model, table: str) -> None:
        layouts = sql.run(
            f"SELECT layout, COUNT(subject), COUNT(time) FROM {table} WHERE model = ? GROUP BY layout ORDER BY 1",
            model.name,
        )
        self._names = {layout: _as_spelt_by(model, names_of(sql, layout)) for layout, *_ in layouts}
        self._features = list(dict.fromkeys(chain(model.schema.names, *self._names.values())))
        self.filled = {name for _, *counts in layouts for name in compress(("subject", "time"), counts)}

    def header(self, before: list[str], after: list[str]) -> str:
        taken = list(self._features)
        for name in before + after:
            taken.append(_unused(name, taken))
        own = taken[len(self._features) :]
        return csv_lines([[*own[: len(before)], *self._features, *own[len(before) :]]])

    def cells(self, layout: str, values: list[Value]) -> list[str]:
        by_name = dict(zip(self._names[layout], values, strict=True))
        return [_cell(by_name.get(name)) for name in self._features]


def _as_spelt_by(model: Model, names: Sequence[str]) -> list[str]:
    """The names as the model spells them, except where two would then share a feature's column."""
    spelt = {
        place: model.schema.names[column] for column, place in model.schema.sole_positions(names).items()
    }
    return [spelt.get(place, name) for place, name in enumerate(names)]


def _unused(name: str, features: Sequence[str]) -> str:
    while name in features:
        name = f"case_{name}"
    return name


def _cell(value: Value) -> str:
    return "" if value is None else cells.as_text(value)
