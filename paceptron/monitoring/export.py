"""A model's stored cases as a table to train on."""

from collections.abc import Iterator, Sequence

from paceptron.model import Model, cells
from paceptron.monitoring import cases, feed
from paceptron.monitoring.cases import Value
from paceptron.monitoring.database import Database
from paceptron.tables.writing import csv_lines


def target_of(model: Model) -> str:
    return model.report.target or "label"


def csv_parts(database: Database, model: Model) -> Iterator[str]:
    """The header, then the cases in the order that they came, a page at a time and all from one snapshot.

    The columns are the id, the version's features, any that only other versions have, and the label.
    """
    with database.reading() as sql:
        layouts = sql.run(
            "SELECT DISTINCT layout FROM paceptron_cases WHERE model = ? ORDER BY 1", model.name
        )
        names = {layout: _as_spelt_by(model, feed.names_of(sql, layout)) for (layout,) in layouts}
        features = list(
            dict.fromkeys([*model.schema.names, *(name for some in names.values() for name in some)])
        )
        yield csv_lines([[_unused("id", features), *features, _unused(target_of(model), features)]])

        for (page,) in sql.run("SELECT page FROM paceptron_pages WHERE model = ? ORDER BY page", model.name):
            stored = feed.page_of_cases(sql, model.name, page, "id, layout, record")
            lines = []
            for (case, layout, _), (label, *values) in zip(
                stored, cases.parsed([record for *_, record in stored]), strict=True
            ):
                by_name = dict(zip(names[layout], values, strict=True))
                lines.append([case, *(_cell(by_name.get(name)) for name in features), label])
            yield csv_lines(lines)


def _as_spelt_by(model: Model, names: Sequence[str]) -> list[str]:
    """Another spelling of a feature goes in that feature's column, unless two would then share one."""
    columns = map(model.schema.find, names)
    spelt = [name if at is None else model.schema.names[at] for name, at in zip(names, columns, strict=True)]
    return spelt if len(set(spelt)) == len(spelt) else list(names)


def _unused(name: str, features: Sequence[str]) -> str:
    while name in features:
        name = f"case_{name}"
    return name


def _cell(value: Value) -> str:
    return "" if value is None else cells.as_text(value)
