"""Cached outcomes: going through a model's labelled cases in order, without starting again each time.

What comes out depends only on the stored cases, so every replica finds the same. Two things save work: a page's
outcomes are kept in the database, and each process remembers how far it has added them up.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Generic, TypeVar

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.guarantees.outcomes import (
    ANOTHER_VERSION,
    DOUBTFUL,
    FITTED_ON,
    OUTCOME,
    SPARE,
    THIS_VERSION,
    UNKNOWN_VERSION,
    Outcomes,
    counts,
    scored,
)
from paceptron.model import Model
from paceptron.model.rows import Value, coded, texts_in
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import moment_of, parsed
from paceptron.monitoring.database import Database, Transaction
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.labelled_cases import LabelledCases, day_of

T = TypeVar("T")

CASES_A_STEP = 30_000
VERSIONS_KEPT = 8  # how many of a model's versions keep their outcomes in the database


@dataclass(frozen=True)
class Progress(Generic[T]):
    """How far a process has got in adding up a model's outcomes."""

    total: T
    block: int  # the last block that `total` includes
    edits: int  # how many corrections had been made. Another one makes `total` stale
    origin: object  # which database was read. In any other, the same numbers stand for other cases
    page: int = 0  # the last page read, which may have gained blocks since
    pending: int = 0  # cases that there was no time for


class CachedOutcomes:
    """The outcomes of a model's labelled cases in one snapshot, read from the cache or scored until `deadline`."""

    def __init__(self, sql: Transaction, name: str, deadline: float) -> None:
        self.labelled, self.origin = LabelledCases.read(sql, name), sql.origin
        self._sql, self._deadline = sql, deadline
        # What was scored here, by version and page, each with the page's revision.
        self._scored: dict[tuple[str, int], tuple[int, Outcomes]] = {}

    def resumed(self, earlier: Progress[T] | None, nothing: T, after_block: int = 0) -> Progress[T]:
        """The earlier progress if cases have only been added since, or else a fresh start."""
        labelled = self.labelled
        unedited = earlier and (earlier.origin, earlier.edits) == (self.origin, labelled.edits)
        if earlier and unedited and earlier.block <= labelled.blocks:
            return earlier
        return Progress(nothing, after_block, labelled.edits, self.origin)

    def advance(self, progress: Progress[T], step: Callable[..., T], *models: Model) -> Progress[T]:
        """The progress after adding the outcomes of later blocks, as far as there is time.

        `step` takes the total so far and each model's outcomes on some whole blocks, and returns the new total.
        """
        pages = self._sql.run(
            "SELECT page, revision, cases, continued FROM paceptron_pages WHERE model = ? AND page >= ? "
            "ORDER BY page",
            self.labelled.model,
            progress.page,
        )
        left = sum(cases for _, _, cases, _ in pages)
        waiting: list[list[Outcomes]] = []
        size, read_before = 0, progress.page
        for page, revision, cases, continued in pages:
            waiting.append([self._outcomes(model, page, revision, cases) for model in models])
            size += cases
            # The first page is never late, so that each call makes progress.
            late = page > read_before and time.monotonic() > self._deadline
            if not continued and (late or size >= CASES_A_STEP or page == pages[-1][0]):
                progress = _stepped(progress, step, waiting, page)
                left, waiting, size = left - size, [], 0
            if late and (self._scored or not continued):
                break
        return replace(progress, pending=left)

    def _outcomes(self, model: Model, page: int, revision: int, cases: int) -> Outcomes:
        if not cases:
            return np.zeros(0, OUTCOME)
        if (model.version, page) not in self._scored:
            for (stored,) in self._sql.run(
                "SELECT scored FROM paceptron_outcomes "
                "WHERE model = ? AND version = ? AND page = ? AND revision = ?",
                model.name,
                model.version,
                page,
                revision,
            ):
                return np.frombuffer(stored, OUTCOME)
            self._scored[model.version, page] = revision, score_page(self._sql, model, page)
        return self._scored[model.version, page][1]

    def share(self, database: Database) -> None:
        """Once the snapshot is closed, store what was scored. If that fails, it is only scored again."""
        if not self._scored:
            return
        rows = [
            (self.labelled.model, version, page, revision, time.time(), outcomes.tobytes())
            for (version, page), (revision, outcomes) in sorted(self._scored.items())
        ]
        with suppress(Unavailable), database.writing(patience=0.2) as sql:
            if sql.origin != self.origin:
                return
            sql.run_each(
                "INSERT INTO paceptron_outcomes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (model, version, page) "
                "DO UPDATE SET revision = excluded.revision, scored_at = excluded.scored_at, "
                "scored = excluded.scored WHERE paceptron_outcomes.revision < excluded.revision",
                rows,
            )
            versions = sql.run(
                "SELECT version FROM paceptron_outcomes WHERE model = ? GROUP BY version "
                "ORDER BY MAX(scored_at) DESC",
                self.labelled.model,
            )
            for (version,) in versions[VERSIONS_KEPT:]:
                sql.run(
                    "DELETE FROM paceptron_outcomes WHERE model = ? AND version = ?",
                    self.labelled.model,
                    version,
                )


def _stepped(
    progress: Progress[T], step: Callable[..., T], pages: list[list[Outcomes]], last_page: int
) -> Progress[T]:
    by_model = [np.concatenate(parts) for parts in zip(*pages, strict=True)]
    blocks = by_model[0]["block"]
    start = np.searchsorted(blocks, progress.block, side="right")
    if start == len(blocks):
        return replace(progress, page=last_page)
    total = step(progress.total, *(outcomes[start:] for outcomes in by_model))
    return replace(progress, total=total, block=int(blocks[-1]), page=last_page)


def scorable(
    model: Model, names: Sequence[str], rows: Sequence[Sequence[Value]]
) -> tuple[Model, Floats, Mask]:
    """The model, ready for these stored values; the values, coded for it; and the rows that it can read and score."""
    X, readable = coded(model.schema, names, rows)
    model = model.with_texts(texts_in(model.schema, names, rows))
    readable[readable] = model.can_score(X[readable])
    return model, X, readable


def score_page(sql: Transaction, model: Model, page: int) -> Outcomes:
    """The model's outcome on each stored case of a page. A case that it cannot read is `UNREADABLE`."""
    stored = labelled_cases.page_of_cases(
        sql, model.name, page, "block, layout, record, id, time, came_on, version, by_answer, spare"
    )
    outcomes = np.zeros(len(stored), OUTCOME)
    if not stored:
        return outcomes
    for layout in {layout for _, layout, *_ in stored}:
        places = np.flatnonzero([case[1] == layout for case in stored])
        records = parsed([stored[place][2] for place in places.tolist()])
        names, rows = labelled_cases.names_of(sql, layout), [record[1:] for record in records]
        model, X, readable = scorable(model, names, rows)
        if readable.any():
            labels = [str(record[0]) for record in compress(records, readable)]
            found = scored(model, X[readable], labels)
            ids = [stored[place][3] for place in places[readable].tolist()]
            overlap = model.overlap(X[readable], found["label"], ids)
            found["use"][overlap.fitted] = FITTED_ON
            found["use"][overlap.doubtful] = DOUBTFUL
            outcomes[places[readable]] = found
    outcomes["block"], _, _, _, times, came_on, versions, outcomes["by_answer"], spare = zip(
        *stored, strict=True
    )
    moments = list(map(moment_of, times))
    outcomes["is_dated"] = [moment is not None for moment in moments]
    outcomes["day"] = [day if at is None else day_of(at) for at, day in zip(moments, came_on, strict=True)]
    answered_by = {None: UNKNOWN_VERSION, model.version: THIS_VERSION}
    outcomes["answered_by"] = [answered_by.get(version, ANOTHER_VERSION) for version in versions]
    outcomes["use"][np.array(spare, bool) & counts(outcomes)] = SPARE
    return outcomes
