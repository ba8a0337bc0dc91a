"""Stored cases and the verdicts that follow from them, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.monitoring import cached_outcomes, cached_verdicts, labelled_cases
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Full
from paceptron.monitoring.labelled_cases import Receipt
from paceptron.monitoring.monitor import Monitor
from tests.monitoring.clouds import FEATURES, add, clouds, flipped


def errors_of(model, frame):
    return np.array(model.predict(frame[FEATURES]).predictions) != frame.y.to_numpy()


def staged(store, frame, **options):
    return paceptron.train("clouds", frame, "y", models=store, algorithm="classic", stage=True, **options)


@pytest.fixture
def small_pages(monkeypatch):
    """Pages of 50 cases, so that requests share pages and span them."""
    monkeypatch.setattr(labelled_cases, "PAGE_CELLS", 50 * labelled_cases.LEAST_WIDTH)
    monkeypatch.setattr(cached_outcomes, "CASES_A_STEP", 120)


def test_counts_are_those_of_the_served_answers(database, model):
    frame = clouds(1, 600, gap=3)
    add(database, frame)
    found, sets = Monitor(database).status(model).feedback, model.predict(frame[FEATURES]).sets
    assert (found.rows, found.errors) == (600, errors_of(model, frame).sum())
    for label, of_class in found.by_class.items():
        misses = [label not in labels for labels, truth in zip(sets, frame.y, strict=True) if truth == label]
        assert (of_class.rows, of_class.misses) == (len(misses), sum(misses))
    assert found.risk[0] < found.errors / 600 < found.risk[1]


def test_an_id_counts_once(database, model):
    frame = clouds(1, 30)
    assert add(database, frame[:20]) == Receipt(added=20, corrected=0, repeated=0)
    again = pd.concat([flipped(frame[:5]), frame[5:], frame[29:], flipped(frame[28:29])])
    assert add(database, again) == Receipt(added=10, corrected=6, repeated=16)
    final = pd.concat([flipped(frame[:5]), frame[5:28], flipped(frame[28:29]), frame[29:]])
    found = Monitor(database).status(model).feedback
    assert (found.stored, found.rows, found.errors) == (30, 30, errors_of(model, final).sum())


def test_replicas_that_race_to_a_new_database_store_a_case_once(url, model):
    frame = clouds(1, 300)
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(lambda start: add(Database(url), frame[start:][:200]), [0, 50, 100] * 2))
    assert sum(receipt.added for receipt in receipts) == 300
    assert Monitor(Database(url)).status(model).feedback.rows == 300


def test_a_file_with_its_errors_first_raises_no_alarm(database, model, small_pages):
    frame = clouds(1, 2000)
    add(database, frame.iloc[np.argsort(~errors_of(model, frame), kind="stable")])
    status = Monitor(database).status(model)
    assert status.feedback.errors > 30
    assert status.status == "no_alarm"


@pytest.mark.parametrize("remedy", ["correct", "delete", "reset"])
def test_broken_outlasts_good_labels_but_not_a_remedy(database, model, remedy):
    monitor, wrong, key = Monitor(database), clouds(2, 20), (model.name, model.version)
    add(database, clouds(1, 500))
    assert monitor.status(model).status == "no_alarm"
    add(database, flipped(wrong))
    add(database, clouds(3, 5000))
    assert monitor.status(model).status == Monitor(database).status(model).status == "broken"
    assert cached_verdicts.Overview.read(database).verdicts[key].broken

    if remedy == "correct":
        add(database, wrong)
    elif remedy == "delete":
        assert labelled_cases.delete(database, "clouds", [*wrong.id, "unknown", "\0"]) == 20
    else:
        cached_verdicts.reset(database, key)
    status = monitor.status(model)
    assert status.status == "no_alarm"
    assert status.feedback.rows == {"correct": 5520, "delete": 5500, "reset": 0}[remedy]
    assert not cached_verdicts.Overview.read(database).verdicts[key].broken
    add(database, flipped(clouds(4, 30)))
    assert monitor.status(model).status == "broken"


def test_the_status_does_not_depend_on_when_it_was_read(database, model, small_pages):
    """One monitor follows every change in a hurry, and a new one reads it all at the end."""
    rng, follower, kept = np.random.default_rng(0), Monitor(database), {}
    for request in range(40):
        frame = clouds(10 + request, rng.choice([1, 3, 20, 170]), gap=3.5)
        if request % 9 == 4:
            frame = pd.concat([frame, flipped(pd.DataFrame(list(kept.values())).sample(2, random_state=0))])
        add(database, frame)
        kept |= {row["id"]: row for row in frame.to_dict("records")}
        if request % 11 == 7:
            labelled_cases.delete(database, "clouds", [kept.pop(case)["id"] for case in list(kept)[::3]])
        follower.status(model, seconds=0)
    for _ in range(100):
        status = follower.status(model, seconds=0)
        if not status.feedback.pending:
            break
    assert status == Monitor(database).status(model)
    assert status.feedback.rows == status.feedback.history[-1].rows == len(kept)
    assert status.feedback.errors == errors_of(model, pd.DataFrame(kept.values())).sum()


def test_a_broken_version_is_broken_while_its_cases_are_pending(database, model, small_pages):
    for seed in 1, 2, 3:
        add(database, clouds(seed, 40))
    add(database, flipped(clouds(4, 40)))
    assert Monitor(database).status(model).status == "broken"
    hurried = Monitor(database).status(model, seconds=0)
    assert (hurried.status, hurried.feedback.pending) == ("broken", 120)


def test_the_cap_refuses_a_request_whole_and_room_can_be_made(database, model):
    first, second = clouds(1, 60), clouds(2, 30)
    add(database, first, max_cases=100)
    add(database, second, max_cases=100)
    with pytest.raises(Full, match="has 90 cases, and 11 more would pass the limit of 100"):
        add(database, pd.concat([flipped(first), clouds(3, 11)]), max_cases=100)
    assert add(database, first, max_cases=10).repeated == 60
    assert labelled_cases.keep_newest(database, "clouds", 90) == 0
    assert labelled_cases.keep_newest(database, "clouds", 89) == 60
    found = Monitor(database).status(model).feedback
    assert (found.stored, found.errors) == (30, errors_of(model, second).sum())


def test_another_version_reads_cases_by_name_and_value(database, store):
    training = clouds(5, 900).rename(columns={"a": "A"})[["colour", "c", "A", "y"]]
    training.loc[:200, "colour"] = "amber"
    training["y"] = training.y.where(training.colour != "amber", "yes")
    other = staged(store, training)
    frame = clouds(6, 300)
    frame.loc[:99, ["colour", "y"]] = "amber", "yes"
    frame.loc[100:106, "y"] = "maybe"  # for which it has no class
    add(database, frame)
    add(database, clouds(7, 11).drop(columns="c"))
    add(database, clouds(8, 3).assign(c=None))
    found = Monitor(database).status(other).feedback
    predicted = other.predict(frame[["a", "c", "colour"]]).predictions
    assert (found.rows, found.unreadable) == (300, 14)
    assert found.errors == (frame.y != predicted).sum() >= 7
    assert "cannot read 14" in found.warnings[0]


def test_a_candidate_is_compared_on_cases_that_neither_was_fitted_on(database, model, store):
    seen, fresh = clouds(1, 400), clouds(2, 400)
    candidate = staged(store, flipped(seen))
    add(database, seen)
    add(database, fresh)
    status, own = Monitor(database).status(model, candidate), Monitor(database).status(candidate).feedback
    assert own.fitted_on >= candidate.report.n_train > 100
    assert status.candidate.rows == own.rows == 800 - own.fitted_on
    assert status.candidate.wins - status.candidate.losses < -0.9 * own.rows
    assert (status.candidate.verdict, status.feedback.rows) == ("worse", 800)


def test_a_promised_recall_is_watched(database, store):
    candidate = staged(store, clouds(1, 3000, gap=2), recall={"yes": 0.9})
    frame = clouds(2, 1500, gap=2)
    add(database, frame)
    recall = Monitor(database).status(candidate).feedback.recall
    found = ((frame.y == "yes") & ~errors_of(candidate, frame)).sum()
    assert (recall.label, recall.found, recall.promised, recall.broken) == ("yes", found, 0.9, False)
    add(database, clouds(3, 600, gap=2).query("y == 'no'").assign(y="yes"))
    assert Monitor(database).status(candidate).feedback.recall.broken


def test_outcomes_are_kept_of_few_versions(database, model):
    add(database, clouds(1, 5))
    for version in range(cached_outcomes.VERSIONS_KEPT + 3):
        Monitor(database).status(replace(model, version=str(version)))
    with database.reading() as sql:
        assert sql.run("SELECT COUNT(*) FROM paceptron_outcomes") == [(cached_outcomes.VERSIONS_KEPT,)]
