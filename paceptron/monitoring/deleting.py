"""Deleting a model's stored cases, which has to work on a full disk."""

from collections import Counter
from collections.abc import Sequence

from paceptron.monitoring.cases import is_id, spellings
from paceptron.monitoring.database import Database
from paceptron.monitoring.errors import DiskFull
from paceptron.monitoring.feed import Feed, _edited, _find

CASES_A_STEP = 10_000  # in short transactions, so that feedback does not wait long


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
        except DiskFull:  # A transaction needs room for all that it changes.
            if step == 1:
                raise
            step //= 2
    return deleted


def _delete_at_once(database: Database, model: str, ids: Sequence[str]) -> int:
    with database.writing(freeing=True) as sql:
        feed = Feed.locked(sql, model)
        found = list(_find(sql, model, ids, "page"))
        if found:
            sql.run_each(
                "DELETE FROM paceptron_cases WHERE model = ? AND id = ?", [(model, case) for case, _ in found]
            )
            _edited(sql, feed, Counter(page for _, page in found))
            feed.save(sql)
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
