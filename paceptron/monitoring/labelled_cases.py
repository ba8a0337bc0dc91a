"""A model's labelled cases in the database: adding, correcting and deleting them."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache, partial
from typing import Any

import orjson

from paceptron.model.cells import case_id
from paceptron.monitoring.cases import CONTEXT, Cases, Context, Stored, is_id, spellings
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.drivers import DiskFull, Full

PAGE_CELLS = 2**16
LEAST_WIDTH = 32  # so that a page of narrow cases has no more than 2,048
# How many cases one transaction deletes at most, so that new feedback does not wait long.
CASES_A_STEP = 10_000
DAY_SECONDS = 86_400

Case = tuple[Stored, Context]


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
    with database.writing() as sql:
        labelled = LabelledCases.locked(sql, model)
        pages, before = stored_cases(sql, model, cases.ids)
        after, corrected, replaced = _applied(cases, before)
        new = {case: content for case, content in after.items() if case not in before}
        changed = {case: after[case] for case, content in before.items() if after[case] != content}
        if new and labelled.cases + len(new) > max_cases:
            raise Full(
                f"{model} has {labelled.cases:,} cases, and {len(new):,} more would pass the limit of {max_cases:,}. "
                f"Make room with `paceptron feedback {model} --keep N`, or raise PACEPTRON_MAX_CASES."
            )
        layout = cache(partial(saved_layout, sql))
        if changed:
            sql.run_each(
                f"UPDATE paceptron_cases SET (layout, record, {CONTEXT}) = (?, ?, ?, ?, ?, ?) "
                "WHERE model = ? AND id = ?",
                [
                    (layout(one.names), one.record, *context, model, case)
                    for case, (one, context) in changed.items()
                ],
            )
            _edited(sql, labelled, {pages[case]: 0 for case in changed})
        if new:
            _append(sql, labelled, new, layout)
        moved = [case for case in changed if changed[case][1].subject != before[case][1].subject]
        regrouped = {side[case][1].subject for case in moved for side in (before, after)}
        _choose_in_groups(sql, labelled, regrouped, among_all=True)
        _choose_in_groups(sql, labelled, {context.subject for _, context in new.values()} - regrouped)
        labelled.save(sql)
    return Receipt(len(new), corrected, len(cases.ids) - len(new) - corrected, replaced)


def stored_cases(sql: Transaction, model: str, ids: Iterable[str]) -> tuple[dict[str, int], dict[str, Case]]:
    """The page and the content of each case that has one of these ids, by the spelling under which it is stored."""
    wanted = list({spelling for case in ids for spelling in spellings(case)})
    found, names = (
        list(_find(sql, model, wanted, f"page, layout, record, {CONTEXT}")),
        cache(partial(names_of, sql)),
    )
    return {case: page for case, page, *_ in found}, {
        case: (Stored(tuple(names(layout)), record), Context(*context))
        for case, _, layout, record, *context in found
    }


def stored_as(case: str, stored: Container[str]) -> str:
    """The spelling of an id that is among the `stored` ones, or else the one under which it would be stored."""
    return next((spelling for spelling in spellings(case) if spelling in stored), case_id(case))


def _applied(cases: Cases, before: dict[str, Case]) -> tuple[dict[str, Case], int, int]:
    """The stored cases after the request's, how many those corrected, and how many of these had other features."""
    after, corrected, replaced = dict(before), 0, 0
    sent: dict[str, list[Case]] = {}
    for given, stored, context in cases.each():
        sent.setdefault(stored_as(given, before) if before else case_id(given), []).append((stored, context))
    for case, (*earlier, (last, context)) in sent.items():
        stored = last
        if case in before:
            old, old_context = before[case]
            stored, had_other_features = (old, False) if old == last else cases.revised(last, old)
            context = context if had_other_features and context.version else context.over(old_context)
            is_changed = stored != old or context[:2] != old_context[:2]
            corrected, replaced = corrected + is_changed, replaced + had_other_features
        after[case] = stored, context
        # Within a request too, an id that comes again replaces its case.
        for other in {other for other, _ in earlier} - {last}:
            corrected, replaced = corrected + 1, replaced + cases.revised(last, other)[1]
    return after, corrected, replaced


def _choose_in_groups(
    sql: Transaction, labelled: LabelledCases, groups: set[str | None], among_all: bool = False
) -> None:
    """Leave one case of each group to count: the one whose id has the lowest hash, so never by its outcome.

    Where cases have only been added, those that were spare stay so, and need not be looked at.
    """
    members: dict[str, list[tuple[bytes, str, int, int]]] = {}
    for subject, case, page, spare in sql.run_for(
        "SELECT subject, id, page, spare FROM paceptron_cases WHERE model = ? AND spare <= ? AND subject IN (...)",
        list(groups - {None}),
        labelled.model,
        int(among_all),
    ):
        members.setdefault(subject, []).append((hashlib.sha256(case.encode()).digest(), case, page, spare))
    changes = [
        (int(rank > 0), case, page)
        for group in members.values()
        for rank, (_, case, page, spare) in enumerate(sorted(group))
        if spare != (rank > 0)
    ]
    if changes:
        sql.run_each(
            "UPDATE paceptron_cases SET spare = ? WHERE model = ? AND id = ?",
            [(spare, labelled.model, case) for spare, case, _ in changes],
        )
        _edited(sql, labelled, {page: 0 for *_, page in changes})


def saved_layout(sql: Transaction, names: tuple[str, ...]) -> str:
    text = orjson.dumps(names)
    layout = hashlib.sha256(text).hexdigest()[:16]
    sql.run("INSERT INTO paceptron_layouts VALUES (?, ?) ON CONFLICT DO NOTHING", layout, text)
    return layout


def _find(sql: Transaction, model: str, ids: Sequence[str], columns: str) -> Iterator[tuple[Any, ...]]:
    return sql.run_for(
        f"SELECT id, {columns} FROM paceptron_cases WHERE model = ? AND id IN (...)", ids, model
    )


def _append(
    sql: Transaction, labelled: LabelledCases, new: dict[str, Case], layout: Callable[[tuple[str, ...]], str]
) -> None:
    """Store new cases as one block: on the last page if they all fit there, or else on new pages."""
    width, today = max(LEAST_WIDTH, *(len(stored.names) for stored, _ in new.values())), day_of(time.time())
    if len(new) * width > labelled.room:
        labelled.page, labelled.room = labelled.page + 1, PAGE_CELLS
    pages = [labelled.page + index // max(1, PAGE_CELLS // width) for index in range(len(new))]
    labelled.blocks += 1
    sql.run_each(
        f"INSERT INTO paceptron_cases (model, id, page, position, block, layout, record, came_on, {CONTEXT}) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                labelled.model,
                case,
                pages[at],
                labelled.positions + at,
                labelled.blocks,
                layout(stored.names),
                stored.record,
                today,
                *context,
            )
            for at, (case, (stored, context)) in enumerate(new.items())
        ],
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
        found = list(_find(sql, model, ids, "page, subject, spare"))
        if found:
            sql.run_each(
                "DELETE FROM paceptron_cases WHERE model = ? AND id = ?",
                [(model, case) for case, *_ in found],
            )
            _edited(sql, labelled, Counter(page for _, page, *_ in found))
            _choose_in_groups(
                sql, labelled, {subject for *_, subject, spare in found if not spare}, among_all=True
            )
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


def day_of(moment: float) -> int:
    """The UTC day, counted from 1970."""
    return int(moment // DAY_SECONDS)


def page_of_cases(sql: Transaction, model: str, page: int, columns: str) -> list[tuple[Any, ...]]:
    return sql.run(
        f"SELECT {columns} FROM paceptron_cases WHERE model = ? AND page = ? ORDER BY position", model, page
    )


def names_of(sql: Transaction, layout: str) -> list[str]:
    names: list[str] = orjson.loads(
        sql.run("SELECT names FROM paceptron_layouts WHERE layout = ?", layout)[0][0]
    )
    return names
