"""Which rows are held out, and what is said where that may make a bound false."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.guarantees.promises import Promises, Recall
from paceptron.learning.splitting import default_share
from paceptron.monitoring.traffic import events_of
from tests.guarantees.samples import clouds, customers, mostly_alike, saved, train, train_words

pytestmark = pytest.mark.usefixtures("command")


def days(frame):
    return frame.assign(day=pd.date_range("2024-01-01", periods=len(frame)).astype(str))


@pytest.mark.parametrize(
    ("counts", "recall", "share"),
    [
        ((40, 40), None, 0.4),
        ((1500, 1500), None, 0.2),
        ((2750, 250), None, 0.282),
        ((2990, 10), None, 0.2),  # no share could give this class the rows that it needs
        ((25_000, 25_000), None, 0.1),
        ((4500, 500), Recall(1, 0.95), 0.394),
    ],
)
def test_the_share_follows_what_the_promises_need(counts, recall, share):
    assert default_share(np.repeat([0, 1], counts), Promises(recall=recall)) == pytest.approx(
        share, abs=0.001
    )


def test_repeated_ids_are_pointed_out_beside_the_bound_and_group_mends_it(command):
    lines = command(*train_words(customers())).splitlines()
    beside = lines[next(n for n, line in enumerate(lines) if "risk bound" in line) + 1]
    assert all(words in beside for words in ("may be false", "customer_id", "--group"))
    assert paceptron.load("m").report.guarantee.risk_bound < 0.2

    assert "may be false" not in command(*train_words(customers(), "--group", "customer_id"))
    report = paceptron.load("m").report
    assert report.guarantee.risk_bound > 0.5
    assert report.n_train == 36 * 5
    assert "new group" in report.guarantee.assumptions[-1]


def test_no_bound_is_below_the_error_on_every_row_of_the_groups():
    """Half the groups are large, and those are the ones that nothing can predict."""
    frame = clouds(400).assign(group=range(400))
    large = frame[:200].loc[frame.index[:200].repeat(10)].assign(u=3.0)
    large = large.assign(y=np.random.default_rng(0).choice(["no", "yes"], 2000))
    report = train(pd.concat([frame[200:], large]), group="group").report
    assert report.guarantee.risk_bound > 0.45
    assert "every row" in " ".join(report.warnings)


def test_dates_are_pointed_out_and_time_holds_out_the_latest(command):
    frame = days(clouds(500))
    frame.loc[400:, "y"] = frame.y[400:].map({"yes": "no", "no": "yes"})
    frame = frame.sample(frac=1, random_state=0)
    assert "--time" in command(*train_words(frame))
    printed = command(*train_words(frame, "--time", "day", "--held-out", 0.2))
    report = paceptron.load("m").report
    assert (report.n_test, report.guarantee.caveats) == (100, [])
    assert report.test_score < 0.05
    assert "recent past" in " ".join(printed.split())


def test_rows_of_one_moment_and_of_one_group_stay_together():
    frame = clouds(400).assign(month=np.arange(400) // 100, shop=np.arange(400) // 40)
    assert train(frame, time="month", ignore="shop", held_out=0.3).report.n_test == 100
    report = train(frame, time="month", group="shop", held_out=0.2).report
    assert report.n_train == 300  # shop 7 began in month 2, and its rows of month 3 are on neither side
    assert "20 rows of earlier groups" in " ".join(report.notes)


def test_several_files_and_a_test_file(command):
    more, test = saved(clouds(100, seed=1).iloc[:, ::-1], "more.csv"), saved(clouds(70, seed=2), "test.csv")
    command(*train_words(clouds(200), "--data", more, "--test", test))
    report = paceptron.load("m").report
    assert (report.n_train, report.n_test) == (300, 70)


def test_a_held_out_class_that_training_never_saw_is_an_error():
    test = pd.concat([clouds(90, gap=20, seed=1), clouds(10, seed=2).assign(y="odd")])
    model = train(clouds(200, gap=20), test=test)
    assert (model.report.test_errors, model.report.guarantee.epsilon["odd"]) == (10, 1)
    assert "no row of 'odd'" in " ".join(model.report.warnings)
    assert not any("odd" in labels for labels in model.predict(test).sets)


def test_equal_rows_are_cases_if_their_ids_differ_and_get_both_readings_if_there_are_none():
    frame = clouds(1000, gap=12)
    frame.loc[:399, ["u", "v", "w", "y"]] = -2.0, 0.0, 0.0, "yes"
    with_ids = train(frame.assign(id=[f"U{n}" for n in range(1000)])).report
    assert with_ids.n_train + with_ids.n_test == 1000

    model = train(frame)
    assert model.report.guarantee.risk_bound > np.mean(model.predict(frame).predictions != frame.y) > 0.3
    assert "as copies, and" in " ".join(model.report.warnings)


def test_an_id_that_is_not_the_cases_merges_nothing_for_good():
    frame = mostly_alike(1500).assign(plan_id=np.arange(1500) % 3 + 1)
    assert train(frame).report.guarantee.risk_bound > 0.38


def test_traffic_with_many_equal_rows_is_within_the_drift_reference():
    frame = clouds(1000, gap=12)
    frame.loc[:399, ["u", "v", "w", "y"]] = -2.0, 0.0, 0.0, "no"
    model = train(frame)
    shares = events_of(model).feature_counts(frame[["u", "v", "w"]].to_numpy()) / len(frame)
    low, high = model.reference.low[: len(shares)], model.reference.high[: len(shares)]
    assert ((low <= shares) & (shares <= high)).all()


def test_a_test_file_must_be_later_where_time_is_named():
    frame = days(clouds(300))
    assert train(frame[:200], test=frame[200:], time="day").report.n_test == 100
    with pytest.raises(paceptron.InvalidInput, match="earlier than a training row"):
        train(frame[100:], test=frame[:100], time="day")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--group", "client"], "no column 'client'"),
        (["--time", "when"], "no column 'when'"),
        (["--time", "same"], "--time"),
        (["--held-out", "0.999"], "--held-out"),
        (["--held-out", "0.3", "--test", "table.csv"], "--test or --held-out"),
        (["--test", "table.csv"], "copy of a training row"),
        (["--test", "table.csv", "--group", "shop"], "both the test file and"),
        (["--test", "a.csv", "--test", "b.csv"], "only once"),
        (["--recall", "maybe=0.9"], "'no', 'yes'"),
        (["--recall", "yes"], "CLASS=R"),
        (["--recall", "yes=90"], "--recall"),
        (["--recall", "yes=0.99"], "needs 299 held-out rows of 'yes'"),
        (["--recall", "yes=0.8", "--recall", "no=0.8"], "Only one class"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_store_as_it_was(command, flags, words):
    frame = clouds(200).assign(same=1, shop=np.arange(200) % 20)
    train(frame)
    before = sorted(Path("models").rglob("*")), paceptron.load("m").version
    assert words in command(*train_words(frame, *flags), status=2 if words == "only once" else 1)
    assert (sorted(Path("models").rglob("*")), paceptron.load("m").version) == before
