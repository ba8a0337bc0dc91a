"""A threshold, promised precision, a limit on automatic errors, and the tables that help to choose them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tritonclient.http as triton
from scipy.stats import beta, binom
from sklearn.ensemble import RandomForestClassifier

import paceptron
from paceptron.guarantees.automatic import CONFIDENCES, Ladder
from paceptron.model.decision import Rule
from tests.guarantees.samples import clouds, saved, train, train_words

pytestmark = pytest.mark.usefixtures("command")
RARE = clouds(6000, gap=2.5, share=0.06)


def features(frame):
    return frame.drop(columns="y")


@pytest.mark.parametrize("runtime", ["graph", "python"])
@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.7])
def test_a_forests_round_probabilities_reach_their_threshold(runtime, threshold):
    forest = RandomForestClassifier(10, random_state=0).fit(features(RARE), RARE.y)
    held, new = clouds(600, 2.5, 0.06, seed=1), features(clouds(2000, 2.5, 0.06, seed=2))
    model = paceptron.import_model("m", forest, held, "y", threshold={"yes": threshold}, runtime=runtime)
    theirs, answers = forest.predict_proba(new)[:, 1], model.predict(new, probabilities=True)
    flagged = np.array(answers.predictions) == "yes"
    assert (theirs == threshold).any()
    assert np.array_equal(flagged, theirs >= threshold)
    assert np.array_equal(flagged, answers.probabilities[:, 1] >= threshold)
    assert model.predict(new[theirs == threshold][:1]).predictions == ["yes"]


@pytest.mark.parametrize("seed", range(10))
def test_below_its_threshold_a_class_yields_to_the_best_of_the_others(seed):
    rng = np.random.default_rng(seed)
    scores, at, cutoff = rng.normal(size=(200, 4)) * 2, rng.integers(4), rng.random()
    rule = Rule(np.array(1.0), np.zeros(4), flagged=np.array([at]), cutoff=np.array([cutoff]))
    p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    expected = np.where(p[:, at] >= cutoff, at, np.where(np.arange(4) == at, 0, p).argmax(axis=1))
    assert np.array_equal(rule.predicted(scores), expected)


def test_the_report_measures_the_rule_that_is_served():
    held = clouds(1500, 2.5, 0.06, seed=1)
    model = train(RARE, test=held, threshold="yes=0.2")
    flagged, own = np.array(model.predict(held).predictions) == "yes", held.y == "yes"
    hits, guarantee = (flagged & own).sum(), model.report.guarantee
    assert model.report.test_errors == (flagged != own).sum()
    assert guarantee.precision["yes"] == pytest.approx(beta.ppf(0.05, hits, flagged.sum() - hits + 1))
    assert guarantee.recall_bound["yes"] == pytest.approx(beta.ppf(0.05, hits, own.sum() - hits + 1))


def test_a_rare_class_leads_the_summary(command):
    lines = [line.split()[0] for line in command(*train_words(RARE)).split(" is live")[1].splitlines()]
    assert lines[1:5] == ["precision", "recall", "flagged", "test"]
    assert "flagged  " not in command(*train_words(clouds(600))).split("Trade-offs")[0]


def test_a_picked_line_is_promised_as_the_table_showed_it():
    fixed = train(RARE, threshold="yes=0.2")
    assert train(RARE, threshold="yes=0.2").version == fixed.version
    assert not fixed.report.guarantee.picked

    line = next(line for line in fixed.report.trade_offs.thresholds if line.threshold == 0.3)
    for model in train(RARE, threshold="yes=0.3"), paceptron.certify("m", RARE, "y", threshold="yes=0.3"):
        guarantee = model.report.guarantee
        assert (guarantee.picked, guarantee.caveats) == (True, [])
        assert guarantee.precision["yes"] == line.precision_bound
        assert guarantee.recall_bound["yes"] == line.recall_bound

    limit = model.report.trade_offs.limits[1]
    automatic = train(RARE, threshold="yes=0.3", max_error=limit.max_error).report.guarantee.automatic
    assert 0 < automatic.share == limit.share < 1
    assert "not a line" in train(RARE, threshold="yes=0.25").report.guarantee.caveats[0]
    fresh = paceptron.certify(
        "m", clouds(2000, 2.5, 0.06, seed=3), "y", threshold="yes=0.26"
    ).report.guarantee
    assert (fresh.picked, fresh.caveats) == (False, [])


def test_the_search_for_a_confidence_stops_at_its_first_failure():
    confidences = np.repeat([0.99, 0.9, 0.8, 0.7, 0.6], [500, 500, 100, 1700, 9200])
    wrong = (confidences == 0.8) | (confidences == 0.6)  # the rows at 0.7 would dilute the first of these
    least = Ladder.of(confidences, wrong, [np.arange(len(wrong))]).least_confidence(0.05, 0.05)
    assert least == CONFIDENCES[CONFIDENCES > 0.8].min()


def least_with_stray_labels(share, seed, rows=6000):
    """The certified confidence at a limit of 0.05, where so many answers are wrong whatever their confidence."""
    rng = np.random.default_rng(seed)
    ladder = Ladder.of(rng.uniform(0.5, 1, rows), rng.random(rows) < share, [np.arange(rows)])
    return ladder.least_confidence(0.05, 0.05)


def test_a_few_wrong_labels_among_the_surest_rows_do_not_send_all_to_review():
    assert [least_with_stray_labels(0.03, seed) for seed in range(20)] == [0] * 20
    assert least_with_stray_labels(0, 0, rows=59) == least_with_stray_labels(0, 0, rows=60) == 0


def test_the_starts_of_the_search_share_delta():
    passes = sum(least_with_stray_labels(0.0501, seed) < np.inf for seed in range(1000))
    assert passes <= binom.ppf(0.99, 1000, 0.05)


def test_a_strict_limit_gets_the_held_out_rows_that_it_needs():
    table = clouds(4000, gap=8)
    beyond = train(table, max_error=0.001).report
    assert (beyond.n_test, beyond.guarantee.automatic.share) == (800, 0)
    assert "at least 2,995" in " ".join(beyond.warnings)
    assert train(table, max_error=0.003, models="other").report.guarantee.automatic.share == 1
    assert train(table, max_error=0.01).report.n_test == 800  # a line of the table, which those rows support


@pytest.mark.parametrize("beside", [{"recall": "yes=0.9"}, {"threshold": "yes=0.5"}])
def test_the_held_out_share_allows_for_the_delta_that_a_limit_spends(beside):
    table = clouds(3500, gap=12)
    train(table)
    assert train(table, max_error=0.01, **beside).report.guarantee.automatic.share > 0.5


def test_a_line_of_the_table_counts_repeated_rows_as_the_summary_does():
    table = clouds(1500, gap=2, share=0.1, seed=4)
    easy = table[(table.u < 0) & (table.y == "no")]
    for rows in pd.concat([table, easy]), pd.concat([table, table[table.u.between(0.5, 1.5)]]):
        report = train(RARE, test=rows, threshold="yes=0.2").report
        line = next(line for line in report.trade_offs.thresholds if line.threshold == 0.2)
        assert (line.precision, line.recall) == (report.precision["yes"], report.recall["yes"])
        assert line.flagged == np.array(report.confusion_matrix)[:, 1].sum() / report.n_test


def test_the_recall_under_a_threshold_is_tested_by_evaluate(command):
    model, new = (
        train(RARE, test=clouds(6000, 2.5, 0.06, seed=1), threshold="yes=0.2"),
        clouds(9000, 2.5, 0.06, 2),
    )
    promised = model.report.guarantee.recall_bound["yes"]
    assert f"{promised:.4f} was promised" in command("evaluate", "m", saved(new), "--target", "y", "--check")

    new.loc[new.y == "yes", "u"] -= 0.6
    said = command("evaluate", "m", saved(new), "--target", "y", "--check", status=1)
    assert "'yes' is found less often than promised" in said


@pytest.mark.parametrize("job", ["train", "certify"])
def test_the_library_warns_of_a_promise_that_the_live_version_had(job):
    plain, fresh = train(RARE), clouds(3000, 2.5, 0.06, seed=1)
    paceptron.certify("m", fresh, "y", recall="yes=0.8", max_error=0.02)
    new = train(RARE) if job == "train" else paceptron.certify("m", fresh, "y", version=plain.version)
    warnings = " ".join(new.info["warnings"])
    assert "had a recall of 0.8" in warnings
    assert "had a limit of 0.02" in warnings


@pytest.mark.parametrize("option", ["threshold", "recall"])
@pytest.mark.parametrize("value", [0, False, 0.2, pd.Series({"yes": 0.2, "no": 0.3})], ids=repr)
def test_a_value_that_names_no_class_is_refused(option, value):
    with pytest.raises(paceptron.SettingError, match=f"`{option}`"):
        train(RARE, **{option: value})


def test_a_share_of_another_type_is_refused_by_its_type():
    with pytest.raises(paceptron.SettingError, match="a Python float, got float32"):
        train(RARE, max_error=np.float32(0.02))


def test_a_limit_that_cannot_be_certified_sends_every_answer_to_review():
    model = train(clouds(300, gap=0.5), max_error=0.01)
    assert (model.report.guarantee.automatic.confidence, model.report.guarantee.automatic.share) == (None, 0)
    assert "Every answer is for review" in " ".join(model.report.warnings)
    assert all(model.predict(clouds(50, gap=30)).review)


def test_every_front_end_marks_the_same_answers_for_review(command, start_server):
    model, new = train(clouds(3000, gap=2), max_error=0.1), features(clouds(100, gap=2, seed=1))
    answers = model.predict(new)
    review = [confidence < model.report.guarantee.automatic.confidence for confidence in answers.confidences]
    assert 0 < sum(review) < 100
    assert answers.review == answers.to_pandas().review.tolist() == review
    command("predict", "m", saved(new), "-o", "answers.csv")
    assert pd.read_csv("answers.csv").review.tolist() == review

    server, rows = start_server("--models", Path("models").resolve()), new.to_dict("records")
    assert [one["review"] for one in server.post("/predict/m", json=rows).json()["predictions"]] == review
    assert server.post("/predict/m", json={"features": rows[review.index(True)]}).json()["review"] is True
    as_csv = server.post("/predict/m", json=rows, headers={"Accept": "text/csv"}).text
    assert pd.read_csv(io.StringIO(as_csv)).review.tolist() == review
    tensor = triton.InferInput("features", [100, 3], "FP64").set_data_from_numpy(new.to_numpy())
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        assert client.infer("m", [tensor]).as_numpy("review").tolist() == review
    assert f'paceptron_review_rows_total{{model="m"}} {3 * sum(review) + 1}.0' in server.get("/metrics").text
    as_csv = server.post("/predict/m?probabilities=true", json=rows, headers={"Accept": "text/csv"}).text
    command("predict", "m", saved(new), "--probabilities", "-o", "answers.csv")
    assert as_csv.splitlines()[0] == Path("answers.csv").read_text().splitlines()[0]
    assert "review" not in server.post("/predict/tumor", json=paceptron.load("tumor").info["example"]).json()


def test_evaluate_tests_the_limit_and_the_precision(command):
    train(clouds(3000, gap=2), max_error=0.1)
    words = "evaluate", "m", "new.csv", "--target", "y", "--check"
    saved(clouds(2000, gap=2, seed=1), "new.csv")
    assert json.loads(command(*words, "--json"))["automatic"]["share"] > 0.3
    saved(clouds(2000, gap=0.5, seed=1), "new.csv")
    assert "Automatic answers are wrong more often" in command(*words, status=1)
    saved(clouds(2000, gap=2, share=0.1, seed=1), "new.csv")
    assert "Predictions of 'yes' are wrong more often" in command(*words, status=1)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--threshold", "yes=0.2", "--recall", "yes=0.9"], "--threshold or --recall"),
        (["--threshold", "maybe=0.2"], "'maybe=0.2'. Correct --threshold"),
        (["--threshold", "yes=20"], "got '20.0'. Correct --threshold"),
        (["--threshold", "yes=nan"], "Correct --threshold"),
        (["--threshold", "0.2"], "Expected CLASS=P"),
        (["--threshold", "yes=0.2", "--threshold", "no=0.5"], "--threshold once"),
    ],
)
def test_bad_values_are_refused_before_any_fitting(command, flags, named):
    said = command(*train_words(clouds(200), *flags), status=1)
    assert named in said
    assert "preparing" not in said


@pytest.mark.parametrize("limit", [0, 1, 5.0, "0.1", float("nan")])
def test_a_limit_must_be_a_share(limit):
    with pytest.raises(paceptron.SettingError, match="`max_error`"):
        train(clouds(200), max_error=limit)


def test_dropping_a_threshold_or_a_limit_is_said(command):
    train(RARE, threshold="yes=0.2", max_error=0.02)
    said = command("certify", "m", "--data", saved(clouds(900, 2.5, 0.06, seed=1)), "--target", "y")
    assert said.count("had a threshold of 0.2 for 'yes', and this one does not. --threshold") == 1
    assert said.count("had a limit of 0.02 on automatic errors, and this one does not. --max-error") == 1
    train(RARE, recall="yes=0.8")
    assert "had a recall of 0.8 for 'yes'" in command(*train_words(RARE))


def test_a_released_version_has_the_precision_that_its_confusion_matrix_supports():
    report = paceptron.load("tumor", version="1444bbb3d07b").report
    hits, misses = report.confusion_matrix[0][0], report.confusion_matrix[1][0]
    assert report.guarantee.precision["malignant"] == pytest.approx(beta.ppf(0.05, hits, misses + 1))
