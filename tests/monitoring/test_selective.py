"""Verdicts on labels that come late, by group, and only for some rows; and the timeline."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.guarantees.sampling import differs
from paceptron.model.reference import Events
from paceptron.monitoring.days import distances
from tests.monitoring.clouds import asked, body_of, clouds, flipped, post_table
from tests.server import eventually
from tests.simulations import labelling


def rare(seed, rows):
    """One row in ten is `yes`."""
    frame = clouds(seed, 2 * rows, gap=2.5)
    return frame[(frame.y == "no") | (frame.index % 9 == 0)].reset_index(drop=True)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def train(store, **options):
    return paceptron.train(
        "clouds", rare(0, 6000), "y", models=store, **{"algorithm": "classic", "delta": 0.01} | options
    )


def status(client):
    return client.get("/monitor/clouds").json


def flagged(rows):
    return rows[rows.prediction == "yes"]


@pytest.fixture
def client(store, open_client):
    train(store, threshold="yes=0.2")
    return open_client()


def test_flagged_rows_test_only_their_precision_and_promote_nothing(client, store, command):
    rows = asked(client, rare(1, 4000))
    post_table(client, flagged(rows))
    found = status(client)
    feedback, errors = found["feedback"], (flagged(rows).y == "no").sum()
    assert found["status"] == "no_alarm"
    assert {one["promise"] for one in feedback["untested"]} == {"risk", "set", "recall"}
    assert (feedback["by_prediction"]["yes"]["errors"], feedback["by_prediction"]["no"]["rows"]) == (
        errors,
        0,
    )
    assert feedback["risk"][0] < (rows.prediction != rows.y).mean()
    assert feedback["risk"][1] > (rows.prediction == "no").mean()  # of which nothing is known
    assert "Untested: an error rate" in command("monitor", "clouds")

    train(store, threshold="yes=0.9", stage=True)  # which is right on most of the false alarms
    said = command("models", "promote", "clouds", status=1)
    assert "favours one side" in said
    assert "Label more rows" not in said
    assert "too few rows" not in said

    post_table(client, flagged(asked(client, rare(2, 1000))).assign(y="no"))
    assert "refute the promise of a precision of at least" in status(client)["summary"].replace(
        "refutes", "refute"
    )


def test_labels_that_another_version_chose_do_not_break_a_new_one(client, store):
    post_table(client, flagged(asked(client, rare(1, 4000))))
    assert status(client)["status"] == "no_alarm"
    new = train(store, threshold="yes=0.9")
    found = eventually(lambda: (found := status(client))["version"] == new.version and found)
    assert (found["status"], found["feedback"]["by_prediction"]["no"]["rows"]) == ("no_alarm", 0)


@pytest.mark.parametrize(("query", "expected"), [({}, "broken"), ({"sample": "by_answer"}, "no_alarm")])
def test_with_no_traffic_only_the_sender_can_say_that_labels_were_chosen(client, store, query, expected):
    rows = rare(1, 4000)
    rows["prediction"] = paceptron.load("clouds", models=store).predict(rows).predictions
    post_table(client, flagged(rows), **query)
    assert status(client)["status"] == expected


def test_late_labels_that_complete_a_sample_do_not_revive_a_false_alarm(client):
    rows = asked(client, rare(1, 4000))
    for part in flagged(rows), rows.drop(flagged(rows).index):
        post_table(client, part)
        assert status(client)["status"] == "no_alarm"


def test_the_limit_on_automatic_errors_is_tested_on_an_audit_beside_the_review_queue(store, open_client):
    train(store, max_error=0.03)
    client = open_client()
    rows = asked(client, rare(1, 4000))
    post_table(client, rows[rows.review | (rows.index % 20 == 1)], sample="by_answer")
    found = status(client)
    assert found["status"] == "no_alarm"
    assert "automatic" not in [one["promise"] for one in found["feedback"]["untested"]]
    post_table(client, flipped(rows[~rows.review & (rows.index % 50 == 2)]), sample="by_answer")
    assert status(client)["feedback"]["automatic"]["broken"]


def test_a_day_is_one_block_and_waits_for_the_label_delay(client, command):
    rows = rare(1, 3000).assign(day=days_ago(3))
    command("monitor", "clouds", "--label-delay", 3)
    post_table(client, rows[rows.y == "yes"], time="day")
    found = status(client)
    assert (found["status"], found["feedback"]["rows"]) == ("no_alarm", 0)
    assert found["feedback"]["waiting"] == found["periods"][0]["labelled"] == (rows.y == "yes").sum()
    assert ": broken" in command("monitor", "clouds", "--label-delay", 2)
    post_table(client, rows[rows.y == "no"], time="day")
    found = status(client)
    assert (found["status"], found["feedback"]["rows"]) == ("no_alarm", len(rows))


@pytest.mark.parametrize("time", ["yesterday", "2024-13-01", "03/04/2024"])
def test_a_time_that_is_not_plain_is_refused(client, time):
    case = body_of(clouds(1, 1))["cases"][0] | {"time": time}
    assert time in client.post("/feedback/clouds", json={"cases": [case]}).json["detail"]


def test_one_case_of_a_group_counts_whatever_the_order_and_the_export_can_train(
    store, open_client, command, tmp_path
):
    def visits(seed):
        days = [days_ago(9 - n // 100) for n in range(600)]
        return clouds(seed, 600, gap=1).assign(customer=[f"C{seed}-{n // 5}" for n in range(600)], at=days)

    options = {"algorithm": "classic", "group": "customer", "time": "at", "models": store}
    paceptron.train("clouds", visits(0), "y", **options)
    client, rows, seen = open_client(), visits(1), []
    for parts in [rows], [rows[start::5] for start in (3, 0, 4, 1, 2)]:
        command("monitor", "clouds", "--label-delay", 0)
        command("feedback", "clouds", "--keep", 0)
        for part in parts:
            post_table(client, part)
        seen.append({key: status(client)["feedback"][key] for key in ("rows", "errors", "spare")})
    assert seen[0] == seen[1] == seen[0] | {"rows": 120, "spare": 480}
    command("feedback", "clouds", "--delete", *rows.id[rows.index % 5 > 0])
    assert status(client)["feedback"]["rows"] == 120
    post_table(client, rows.assign(customer="one"))
    assert status(client)["feedback"]["rows"] == 1

    post_table(client, rows)
    command("feedback", "clouds", "-o", tmp_path / "cases.csv")
    report = paceptron.train("next", tmp_path / "cases.csv", "y", **options).report
    assert (report.group, report.time, report.guarantee.caveats) == ("customer", "at", [])


def test_a_few_trial_requests_do_not_make_labels_look_selective(client):
    rows = rare(1, 3000)
    asked(client, rows[rows.y == "yes"][:30])
    post_table(client, rare(2, 1000))
    found = status(client)
    assert (found["traffic"]["rows"], found["feedback"]["untested"]) == (30, [])


def test_the_gate_ignores_cases_from_before_a_reset(client, store, command):
    post_table(client, rare(1, 3000))
    paceptron.certify("clouds", rare(2, 2000), "y", models=store, threshold="yes=0.2", delta=0.01, stage=True)
    assert eventually(lambda: status(client)["candidate"])["verdict"] == "no_worse"
    command("monitor", "clouds", "--reset")
    said = command("models", "promote", "clouds", status=1)
    assert "On 0 rows" in said
    assert "before the last reset" in said


def test_a_random_sample_refutes_the_recall_under_a_threshold(client, store):
    promised = paceptron.load("clouds", models=store).report.guarantee.recall_bound["yes"]
    post_table(client, rare(1, 3000))
    assert not status(client)["feedback"]["recall"]["broken"]
    harder = rare(2, 6000)
    post_table(client, harder.assign(a=harder.a - 1.5 * (harder.y == "yes")))
    recall = status(client)["feedback"]["recall"]
    assert (recall["label"], recall["promised"], recall["broken"]) == ("yes", promised, True)


def test_the_timeline_has_each_days_traffic_labels_and_movers(client, store):
    rows = asked(client, rare(1, 500).assign(c=lambda rows: rows.c * 100))
    post_table(client, rows[:200].assign(day=days_ago(2)), time="day")
    earlier, today = status(client)["periods"]
    assert earlier["start"] == f"{days_ago(2)}T00:00:00+00:00"
    assert [earlier[key] for key in ("rows", "labelled", "errors")] == [
        0,
        200,
        (rows.prediction != rows.y)[:200].sum(),
    ]
    assert (today["rows"], today["versions"]) == (len(rows), [paceptron.load("clouds", models=store).version])
    (name, furthest), (_, second), *_ = today["drift"].items()
    assert (name, furthest > 0.8, second < 0.2) == ("c", True, True)


@pytest.mark.parametrize("seed", range(5))
def test_a_features_distance_is_the_total_variation_of_its_bins(model, seed):
    events, rng = (
        Events(model.schema, model.reference.edges, model.reference.categories),
        np.random.default_rng(seed),
    )
    shares, histograms = [], []
    for shift in 0, rng.normal():
        X = np.column_stack([rng.normal(shift, 1, (200, 3)), rng.integers(-1, 3, 200)])
        X[rng.random(200) < rng.random(), 1] = np.nan
        shares.append(np.append(events.feature_counts(X), np.zeros(4)) / 200)
        bins = [
            np.where(np.isnan(X[:, at]), 11, np.searchsorted(events.edges[at], X[:, at])) for at in range(3)
        ]
        histograms.append(
            [np.bincount(some, minlength=12) / 200 for some in (*bins, X[:, 3].astype(int) + 1)]
        )
    expected = np.abs(np.subtract(*histograms)).sum(axis=1) / 2
    np.testing.assert_allclose(distances(events, shares[1] - shares[0]), expected, atol=1e-9)


def test_a_random_sample_seldom_passes_for_a_chosen_one():
    rng, shares = np.random.default_rng(0), [0.9, 0.02, 0.05, 0.03]
    for rows in 5, 50, 5000:
        alarms = [differs(rng.multinomial(rows, shares), rng.multinomial(10_000, shares)) for _ in range(500)]
        assert np.mean(alarms) < 0.02
    assert differs(np.array([0, 0, 2, 1]), np.array([9000, 200, 500, 300]))


def test_no_way_of_labelling_breaks_a_sound_version_and_an_audit_catches_doubled_misses():
    for way in labelling.WAYS.values():
        assert [labelling.day_of_alarm(seed, way, 12) for seed in range(3)] == [np.inf] * 3
    audit = labelling.WAYS["Flagged rows, and a 5% audit of the rest"]
    assert 10 < labelling.day_of_alarm(0, audit, 100, change_day=10) <= 100


def test_history_says_what_was_live_when_and_why(store, command, tmp_path):
    first = paceptron.load("clouds", models=store)
    (store / "clouds/history").unlink()  # as in a store of an older release
    second = paceptron.train("clouds", clouds(1, 1500), "y", models=store, algorithm="perceptron", stage=True)
    clouds(2, 3000).to_csv(tmp_path / "fresh.csv", index=False)
    command("models", "promote", "clouds", "--data", tmp_path / "fresh.csv", "--target", "y")
    command("models", "use", "clouds", first.version)
    history = pd.read_fwf(io.StringIO(command("models", "history", "clouds")), widths=[27, 14, 200])
    assert history.version.tolist() == [first.version, second.version, first.version]
    assert history["live from"][0] == "unknown"
    assert history.how[1].startswith(f"promoted over {first.version} on 3,000 rows of 'fresh.csv'")
    assert history.how[2] == "chosen"
