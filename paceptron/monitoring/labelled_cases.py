"""A model's labelled cases in the database: adding, correcting, deleting and exporting them."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache, partial
from typing import Any

import orjson

from paceptron.model import Model, cells
from paceptron.model.cells import case_id
from paceptron.model.rows import Value
from paceptron.monitoring import cases
from paceptron.monitoring.cases import Cases, Stored, is_id, spellings
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.drivers import DiskFull, Full
from paceptron.writing import csv_lines

PAGE_CELLS = 2**16
LEAST_WIDTH = 32  # so that a page of narrow cases has no more than 2,048
IDS_A_QUERY = 500
# How many cases one transaction deletes at most, so that new feedback does not wait long.
CASES_A_STEP = 10_000


@dataclass(frozen=True)
class Receipt:
    added: int
    corrected: int
    repeated: int
    replaced: int = field(default=0, compare=False)  # how many of the corrected had other features

    def warnings(self) -> list[str]:
        """A warning if most cases replaced one with other features, since that suggests that ids are being reused."""
        cases = self.added + self.corrected + self.repeated
        if 2 * self.replaced <= cases:
            return []
        return [
            f"{self.replaced:,} of these {cases:,} cases replaced a case that had the same id but other features. "
            "If they are new cases, the earlier ones are lost: give each case an id that never comes again, "
            "such as one with the date in it, and send both lots again."
        ]


@dataclass
class LabelledCases:
    """The counts of a model's labelled cases: its row of `paceptron_feeds`.

    `page` is the last page of cases, and `room` is how many more values it can take.
    """

    model: str
    revision: int = 0
    edits: int = 0
    cases: int = 0
    positions: int = 0
    blocks: int = 0
    page: int = 0
    room: int = 0

    @classmethod
    def read(cls, sql: Transaction, model: str) -> "LabelledCases":
        rows = sql.run("SELECT * FROM paceptron_feeds WHERE model = ?", model)
        return cls(*rows[0]) if rows else cls(model)

    @classmethod
    def locked(cls, sql: Transaction, model: str) -> "LabelledCases":
        """Lock the model's row until the transaction ends, and return it at its next revision."""
        sql.run(
            "INSERT INTO paceptron_feeds (model, revision) VALUES (?, 1) "
            "ON CONFLICT (model) DO UPDATE SET revision = paceptron_feeds.revision + 1",
            model,
        )
        return cls.read(sql, model)

    def save(self, sql: Transaction) -> None:
        sql.run(
            "UPDATE paceptron_feeds SET revision = ?, edits = ?, cases = ?, positions = ?, blocks = ?, page = ?, "
            "room = ? WHERE model = ?",
            *astuple(self)[1:],
            self.model,
        )


def add(database: Database, model: str, cases: Cases, max_cases: int) -> Receipt:
    """Store all the cases or none. New ones make one block, and a corrected one keeps its place."""
    spelt = {case: spellings(case) for case in cases.ids}
    wanted = list({spelling for possible in spelt.values() for spelling in possible})
    with database.writing() as sql:
        labelled = LabelledCases.locked(sql, model)
        found, names = list(_find(sql, model, wanted, "page, layout, record")), cache(partial(names_of, sql))
        pages = {case: page for case, page, _, _ in found}
        before = {case: Stored(tuple(names(layout)), record) for case, _, layout, record in found}
        after, corrected, replaced = _applied(cases, spelt, before)
        new = {case: stored for case, stored in after.items() if case not in before}
        changed = {case: after[case] for case, stored in before.items() if after[case] != stored}
        if new and labelled.cases + len(new) > max_cases:
            raise Full(
                f"{model} has {labelled.cases:,} cases, and {len(new):,} more would pass the limit of {max_cases:,}. "
                f"Make room with `paceptron feedback {model} --keep N`, or raise PACEPTRON_MAX_CASES."
            )
        layout = cache(partial(_saved_layout, sql))
        if changed:
            sql.run_each(
                "UPDATE paceptron_cases SET layout = ?, record = ? WHERE model = ? AND id = ?",
                [(layout(stored.names), stored.record, model, case) for case, stored in changed.items()],
            )
            _edited(sql, labelled, {pages[case]: 0 for case in changed})
        if new:
            records = {case: stored.record for case, stored in new.items()}
            _append(sql, labelled, layout(cases.names), records, max(len(cases.names), LEAST_WIDTH))
        labelled.save(sql)
    return Receipt(len(new), corrected, len(cases.ids) - len(new) - corrected, replaced)


def _applied(
    cases: Cases, spelt: dict[str, list[str]], before: dict[str, Stored]
) -> tuple[dict[str, Stored], int, int]:
    """The stored cases after the request's, how many those corrected, and how many of these had other features."""
    after, corrected, replaced = dict(before), 0, 0
    sent: dict[str, list[bytes]] = {}
    for given, record in zip(cases.ids, cases.records, strict=True):
        case = next((spelling for spelling in spelt[given] if spelling in before), case_id(given))
        sent.setdefault(case, []).append(record)
    for case, (*earlier, record) in sent.items():
        stored, old = Stored(cases.names, record), before.get(case)
        if old and old != stored:
            stored, had_other_features = cases.revised(record, old)
            corrected, replaced = corrected + (stored != old), replaced + had_other_features
        after[case] = stored
        # Within a request too, an id that comes again replaces its case.
        for other in set(earlier) - {record}:
            corrected, replaced = (
                corrected + 1,
                replaced + cases.revised(record, Stored(cases.names, other))[1],
            )
    return after, corrected, replaced


def _saved_layout(sql: Transaction, names: tuple[str, ...]) -> str:
    text = orjson.dumps(names)
    layout = hashlib.sha256(text).hexdigest()[:16]
    sql.run("INSERT INTO paceptron_layouts VALUES (?, ?) ON CONFLICT DO NOTHING", layout, text)
    return layout


def _find(sql: Transaction, model: str, ids: Sequence[str], columns: str) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(ids), IDS_A_QUERY):
        some = ids[start : start + IDS_A_QUERY]
        marks = ", ".join(["?"] * len(some))
        yield from sql.run(
            f"SELECT id, {columns} FROM paceptron_cases WHERE model = ? AND id IN ({marks})", model, *some
        )


def _append(
    sql: Transaction, labelled: LabelledCases, layout: str, new: dict[str, bytes], width: int
) -> None:
    """Store new cases as one block: on the last page if they all fit there, or else on new pages."""
    if len(new) * width > labelled.room:
        labelled.page, labelled.room = labelled.page + 1, PAGE_CELLS
    pages = [labelled.page + index // max(1, PAGE_CELLS // width) for index in range(len(new))]
    labelled.blocks += 1
    sql.run_each(
        "INSERT INTO paceptron_cases VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (labelled.model, case, pages[index], labelled.positions + index, labelled.blocks, layout, record)
            for index, (case, record) in enumerate(new.items())
        ),
    )
    sql.run_each(
        "INSERT INTO paceptron_pages VALUES (?, ?, ?, ?, ?) ON CONFLICT (model, page) "
        "DO UPDATE SET revision = excluded.revision, cases = paceptron_pages.cases + excluded.cases",
        [
            (labelled.model, page, labelled.revision, count, int(page != pages[-1]))
            for page, count in Counter(pages).items()
        ],
    )
    labelled.page, labelled.room = pages[-1], max(0, labelled.room - len(new) * width)
    labelled.cases += len(new)
    labelled.positions += len(new)


def _edited(sql: Transaction, labelled: LabelledCases, lost: dict[int, int]) -> None:
    """Mark some pages as changed, each with the number of cases that it lost."""
    sql.run_each(
        "UPDATE paceptron_pages SET revision = ?, cases = cases - ? WHERE model = ? AND page = ?",
        [(labelled.revision, count, labelled.model, page) for page, count in lost.items()],
    )
    sql.run_each(
        "DELETE FROM paceptron_outcomes WHERE model = ? AND page = ?",
        [(labelled.model, page) for page in lost],
    )
    labelled.edits += 1
    labelled.cases -= sum(lost.values())


def delete(database: Database, model: str, ids: Sequence[str]) -> int:
    """Delete the cases with these ids, and return how many there were."""
    return _delete_in_steps(
        database, model, list({one for case in filter(is_id, ids) for one in spellings(case)})
    )


def _delete_in_steps(database: Database, model: str, ids: Sequence[str]) -> int:
    start, step, deleted = 0, min(len(ids), CASES_A_STEP), 0
    while start < len(ids):
        try:
            deleted += _delete_at_once(database, model, ids[start : start + step])
            start += step
        except DiskFull:  # A transaction needs disk space for all that it changes.
            if step == 1:
                raise
            step //= 2
    return deleted


def _delete_at_once(database: Database, model: str, ids: Sequence[str]) -> int:
    with database.writing(freeing=True) as sql:
        labelled = LabelledCases.locked(sql, model)
        found = list(_find(sql, model, ids, "page"))
        if found:
            sql.run_each(
                "DELETE FROM paceptron_cases WHERE model = ? AND id = ?", [(model, case) for case, _ in found]
            )
            _edited(sql, labelled, Counter(page for _, page in found))
            labelled.save(sql)
    return len(found)


def keep_newest(database: Database, model: str, most: int) -> int:
    """Delete the oldest requests' cases until at most so many are left, and return how many went.

    A request goes whole, since the end of a sorted file is no random sample.
    """
    with database.reading() as sql:
        doomed = sql.run(
            "SELECT id FROM paceptron_cases WHERE model = ? AND block <= (SELECT block FROM paceptron_cases "
            "WHERE model = ? ORDER BY page DESC, position DESC LIMIT 1 OFFSET ?) ORDER BY page, position",
            model,
            model,
            most,
        )
    return _delete_in_steps(database, model, [case for (case,) in doomed])


def page_of_cases(sql: Transaction, model: str, page: int, columns: str) -> list[tuple[Any, ...]]:
    return sql.run(
        f"SELECT {columns} FROM paceptron_cases WHERE model = ? AND page = ? ORDER BY position", model, page
    )


def names_of(sql: Transaction, layout: str) -> list[str]:
    names: list[str] = orjson.loads(
        sql.run("SELECT names FROM paceptron_layouts WHERE layout = ?", layout)[0][0]
    )
    return names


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
        names = {layout: _as_spelt_by(model, names_of(sql, layout)) for (layout,) in layouts}
        features = list(
            dict.fromkeys([*model.schema.names, *(name for some in names.values() for name in some)])
        )
        yield csv_lines([[_unused("id", features), *features, _unused(target_of(model), features)]])

        for (page,) in sql.run("SELECT page FROM paceptron_pages WHERE model = ? ORDER BY page", model.name):
            stored = page_of_cases(sql, model.name, page, "id, layout, record")
            lines = []
            for (case, layout, _), (label, *values) in zip(
                stored, cases.parsed([record for *_, record in stored]), strict=True
            ):
                by_name = dict(zip(names[layout], values, strict=True))
                lines.append([case, *(_cell(by_name.get(name)) for name in features), label])
            yield csv_lines(lines)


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
