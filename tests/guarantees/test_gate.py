"""Staging, promoting, certifying anew, and checking a promise."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.guarantees.gate import PairedComparison
from paceptron.store import Store, publishing
from tests.guarantees.samples import clouds, customers, mostly_alike, saved, train, train_words
from tests.samples import TUMOR_NAMES, TUMORS

pytestmark = pytest.mark.usefixtures("command")


def promote_words(frame):
    return "models", "promote", "m", "--data", saved(frame, "fresh.csv"), "--target", "y"


def shuffled(frame):
    return frame.assign(y=np.random.default_rng(0).permutation(frame.y))


def test_the_paired_tests_reference_value():
    assert math.exp(PairedComparison(2000, 10, 10).log_evidence(0.01)) == pytest.approx(496.587, abs=0.001)


def test_plain_train_goes_live_and_says_how_it_compares_and_how_to_go_back(command):
    good = train(clouds(600))
    assert "worse than" not in command(*train_words(clouds(600, seed=1)))
    publishing.use(Store.open(), "m", good.version)
    printed = command(*train_words(shuffled(clouds(600, seed=2))))
    assert paceptron.load("m").version != good.version
    assert f"worse than {good.version}" in printed
    command(*printed.split("to go back")[1].splitlines()[0].split()[1:])
    assert paceptron.load("m").version == good.version


def test_the_comparison_leaves_out_the_rows_that_the_old_version_was_fitted_on(command):
    frame = clouds(600).assign(colour=np.tile(["red", "blue"], 300))
    old = train(frame[:570], held_out=0.4)
    frame.loc[599, "colour"] = "amber"  # which moves the other categories' codes
    printed = command(*train_words(frame, "--held-out", 0.4))
    rows = int(printed.split(" held-out rows")[0].split()[-1])
    assert old.version in printed
    assert 80 < rows < 160  # of 240


def test_a_worse_candidate_stays_out_and_one_as_good_goes_live(command):
    live, fresh = train(clouds(600)), clouds(1500, seed=9)
    assert "is the candidate" in command(*train_words(shuffled(clouds(600, seed=1)), "--stage"))
    assert "candidate is worse" in command(*promote_words(fresh), status=1)

    candidate = train(clouds(900, seed=2), stage=True)
    assert paceptron.load("m", version="candidate").version == candidate.version
    assert "candidate" in next(
        line for line in command("models", "list").splitlines() if candidate.version in line
    )
    assert "Too few rows" in command(*promote_words(fresh[:50]), status=1)
    assert paceptron.load("m").version == live.version

    assert f"models use m {live.version}" in command(*promote_words(fresh))
    assert paceptron.load("m").version == candidate.version
    assert "no candidate" in command(*promote_words(fresh), status=1)


def test_rows_that_either_version_was_fitted_on_and_copies_do_not_count():
    old_rows, new_rows = clouds(600), clouds(600, seed=1)
    live, candidate = train(old_rows), train(new_rows, stage=True)
    result = paceptron.promote("m", pd.concat([old_rows, new_rows]), "y", margin=0.001)
    assert result.comparison.rows == live.report.n_test + candidate.report.n_test
    assert "was fitted on" in result.warnings[0]
    assert not paceptron.promote("m", pd.concat([clouds(40, seed=5)] * 100), "y")


def test_versions_with_other_columns_and_classes_can_be_compared():
    def three(rows, seed):
        frame = clouds(rows, seed=seed)
        return frame.assign(z=(frame.index % 5 == 0) * 9.0, y=frame.y.mask(frame.index % 5 == 0, "new"))

    train(clouds(600))
    train(three(900, seed=1), stage=True)
    result = paceptron.promote("m", three(1000, seed=2), "y")
    assert result.promoted
    assert result.comparison.wins > 180


def test_a_first_version_can_be_staged_and_a_shipped_model_can_have_a_candidate(command):
    staged = train(clouds(200), stage=True)
    assert sorted(Store.open().homes()) == ["digit", "tumor"]
    assert command("models", "prune", "m") == "Nothing to delete.\n"
    assert "only a candidate" in command("predict", "m", saved(clouds(5)), status=1)
    assert "No version was live" in command("models", "promote", "m")
    assert paceptron.load("m").version == staged.version

    shipped = paceptron.load("tumor").version
    command("train", "tumor", "--algorithm", "classic", "--stage")
    assert paceptron.load("tumor").version == shipped
    assert paceptron.load("tumor", version="candidate").report.algorithm == "classic"


def test_the_live_version_is_no_candidate_and_a_promotion_yields_to_a_newer_one():
    first = train(clouds(200))
    assert train(clouds(200), stage=True).version == first.version
    assert Store.open().candidate_version("m") is None
    second = train(clouds(300), stage=True)
    train(clouds(200), stage=True)
    assert Store.open().candidate_version("m") == second.version
    train(clouds(400))
    with pytest.raises(paceptron.StoreError, match="meanwhile"):
        publishing.use(Store.open(), "m", second.version, in_place_of=first.version)


def test_certify_gives_new_promises_to_the_same_scorer(command):
    table, harder = clouds(600), clouds(3000, gap=4, seed=1)
    old = train(table)
    assert "more often than promised" in command(
        "evaluate", "m", saved(harder), "--target", "y", "--check", status=1
    )

    printed = command("certify", "m", "--data", saved(pd.concat([table, harder])), "--target", "y")
    new = paceptron.load("m")
    assert f"fitted on {old.report.n_train} of these" in printed
    assert new.report.n_test == 3600 - old.report.n_train
    assert np.array_equal(new.probabilities(harder), old.probabilities(harder))
    assert new.report.guarantee.risk_bound > 2 * old.report.guarantee.risk_bound
    assert Path("models/m", new.version, "estimator.joblib").exists()

    paceptron.certify("m", harder, "y", recall={"yes": 0.95}, delta=0.01)
    command("evaluate", "m", saved(clouds(3000, gap=4, seed=2)), "--target", "y", "--check")


def test_certify_refuses_rows_that_were_all_fitted_on():
    table = clouds(200)
    train(table, test=clouds(50, seed=1))
    with pytest.raises(paceptron.InvalidInput, match="every one of these rows"):
        paceptron.certify("m", table, "y")


def test_a_released_version_can_be_certified_and_keeps_its_notice():
    frame = pd.DataFrame(TUMORS.data, columns=TUMOR_NAMES).assign(y=TUMORS.target)
    model = paceptron.certify("tumor", frame, "y", version="1444bbb3d07b", label={0: "malignant"}, stage=True)
    assert "not a medical device" in repr(model)
    assert "no record of its rows" in " ".join(model.report.warnings)


def test_no_bound_of_evaluate_is_below_the_error_on_its_own_file():
    model, frame = train(clouds(600, gap=12)), clouds(1000, gap=12, seed=1)
    frame.loc[:399, ["u", "v", "w", "y"]] = 0.0, 0.0, 0.0, "yes"
    for rows in frame, frame.assign(id=[f"U{n}" for n in range(1000)]):
        report = paceptron.evaluate(model, rows, "y")
        assert report["risk_bound"] > 1 - report["accuracy"] >= 0.4
        with pytest.raises(paceptron.Refuted, match="wrong more often"):
            paceptron.evaluate(model, rows, "y", check=True)


def test_new_rows_that_equal_fitted_ones_by_chance_still_count():
    def answers(seed):
        X = np.random.default_rng(seed).integers(3, size=(1000, 7))
        return pd.DataFrame(X, columns=list("abcdefg")).assign(y=np.where(X[:, 0] + X[:, 1] > 2, "yes", "no"))

    model = train(answers(0))
    assert paceptron.evaluate(model, answers(1), "y")["fitted_rows"] == 0
    assert paceptron.evaluate(model, answers(0), "y")["fitted_rows"] >= model.report.n_train


def test_a_few_old_rows_do_not_take_the_new_ones_that_equal_them_out_of_the_bound():
    old = mostly_alike(2000)
    train(old)
    model = paceptron.certify("m", pd.concat([old[:300], mostly_alike(2000, seed=1)]), "y")
    assert model.report.guarantee.risk_bound > 0.38


@pytest.mark.parametrize("grouped", [False, True])
def test_a_training_table_whose_rows_repeat_is_noticed(grouped):
    once = customers(100, rows_each=1)
    frame = once.loc[once.index.repeat(2 + once.index % 2)].rename(columns={"customer_id": "farm"})
    frame = frame if grouped else frame.drop(columns="farm")
    train(frame, group="farm" if grouped else None)
    assert paceptron.certify("m", frame, "y").report.guarantee.risk_bound > 0.5


def test_a_version_remembers_its_groups():
    def farms(seed):
        return clouds(400, seed=seed).assign(farm=[f"F{seed}-{n // 10}" for n in range(400)])

    model = train(farms(0), group="farm")
    assert paceptron.evaluate(model, farms(1), "y")["bound_rows"] == 40
    assert "'farm'" in paceptron.evaluate(model, farms(1).drop(columns="farm"), "y")["caveats"][0]


def test_a_model_that_is_right_on_the_common_rows_is_not_refuted_by_the_rare_ones():
    def rows(seed):
        frame = clouds(2000, gap=0, seed=seed)
        frame.loc[frame.index % 5 > 0, ["u", "v", "w", "y"]] = 9.0, 0.0, 0.0, "yes"
        return frame

    model = train(rows(0).assign(id=[f"U{n}" for n in range(2000)]), delta=0.001)
    assert paceptron.evaluate(model, rows(1), "y")["refuted"] == []


def test_keep_going_counts_the_rows_that_it_leaves_out(command):
    train(clouds(200))
    frame = clouds(100, seed=1).astype({"u": object})
    frame.loc[4, "u"] = "broken"
    words = "evaluate", "m", saved(frame), "--target", "y", "--json"
    assert "row 5" in command(*words, status=1)
    report = json.loads(command(*words, "--keep-going"))
    assert (report["rows"], report["bad_rows"]) == (99, 1)


def test_prune_goes_by_the_time_of_training_and_spares_the_candidate(command, monkeypatch):
    versions = []
    for day in 3, 1, 2, 4:  # so that the files' times tell another story
        monkeypatch.setattr(
            "paceptron.learning.trainer.now", lambda day=day: f"2026-01-0{day}T00:00:00+00:00"
        )
        versions.append(train(clouds(100 + day)).version)
    candidate = train(clouds(200), stage=True).version
    shutil.copytree("models/m", "models/other")
    store = Store.open()

    said = command("models", "prune", "m", "--keep", 1, "--dry-run")
    assert said == f"Would delete m {versions[2]}.\nWould delete m {versions[1]}.\n"
    assert len(store.versions("m")) == 5
    command("models", "prune", "m", "--keep", 1)
    assert set(store.versions("m")) == {versions[0], versions[3], candidate}
    assert len(store.versions("other")) == 5
    assert "no model 'n'" in command("models", "prune", "n", status=1)
