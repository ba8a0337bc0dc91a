"""A promised recall, the figures beside accuracy, and what an answer says of a row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import paceptron
from paceptron.guarantees import figures
from paceptron.jobs.train import train_on
from paceptron.learning.table import load_table
from tests.guarantees.samples import clouds, saved, train, train_words
from tests.samples import QUICK

pytestmark = pytest.mark.usefixtures("command")


def test_a_neglected_class_is_warned_of_and_recall_finds_it_at_a_stated_cost(command):
    table, new = clouds(4000, gap=1, share=0.08), clouds(20_000, gap=1, share=0.08, seed=1)
    timid = train_on("m", load_table(table, "y"), QUICK).model
    assert "Hardly ever found: 'yes'" in timid.report.warnings[0]
    assert "Hardly ever found: 'yes'" in command("evaluate", "m", saved(new[:1000]), "--target", "y")

    printed = command(*train_words(table, "--recall", "YES=0.8"))
    model = paceptron.load("m")
    answers, promise = model.predict(new, probabilities=True), model.report.guarantee.recall
    flagged = np.equal(answers.predictions, "yes")
    assert flagged[new.y == "yes"].mean() >= 0.8
    assert flagged[new.y == "no"].mean() == pytest.approx(promise.false_alarms, abs=0.04)
    assert np.mean(flagged != (new.y == "yes")) <= model.report.guarantee.risk_bound
    assert f"false alarms         {promise.false_alarms:.4f}" in printed
    assert (flagged == (answers.probabilities[:, 1] >= promise.threshold)).all()
    assert answers.confidences == pytest.approx(np.where(flagged, *answers.probabilities.T[::-1]))

    row = new[flagged & (answers.probabilities[:, 1] < 0.5)][:1]
    alone = model.predict(row, explain=True).records()[0]
    explanation = alone["explanation"]
    assert (alone["prediction"], "yes" in alone["prediction_set"]) == ("yes", True)
    assert explanation["base"] + sum(explanation["contributions"].values()) == pytest.approx(
        explanation["scores"]["yes"]
    )


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(2, 5))
def test_auc_and_balanced_accuracy_are_scikit_learns(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(n_classes), rng.integers(n_classes, size=40))
    p = rng.integers(1, 4, (len(y), n_classes)).astype(float)  # with many ties
    p /= p.sum(axis=1, keepdims=True)
    areas = [roc_auc_score(y == index, p[:, index]) for index in range(n_classes)]
    assert figures.auc(p, y) == pytest.approx(np.mean(areas))
    matrix = figures.confusion_matrix(y, p.argmax(axis=1), n_classes)
    assert figures.balanced_accuracy(matrix) == pytest.approx(balanced_accuracy_score(y, p.argmax(axis=1)))


@pytest.mark.parametrize("curved", [False, True])
def test_a_category_counts_for_a_class_in_one_value_and_against_it_in_the_other(curved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"u": rng.normal(size=300), "plan": rng.choice(["basic", "gold"], 300)})
    pull = (frame.u**2 - 1 if curved else frame.u) + np.where(frame.plan == "gold", 0.5, -0.5)
    model = train(
        frame.assign(y=np.where(pull > 0, "yes", "no")), algorithm="perceptron" if curved else "classic"
    )
    assert model.report.algorithm == ("lifted" if curved else "classic")

    rows = [{"u": 1.6, "plan": plan} for plan in ("basic", "gold")]
    assert model.predict(rows).predictions == ["yes", "yes"]
    basic, gold = model.explain(rows)
    assert basic["contributions"]["plan"] < 0 < gold["contributions"]["plan"]
    assert gold["base"] + sum(gold["contributions"].values()) == pytest.approx(
        gold["scores"]["yes"], abs=1e-5
    )


def test_a_far_row_names_the_columns_that_are_furthest_out():
    model = train(clouds(300).assign(colour=np.tile(["red", "blue"], 150)))
    warnings = model.predict([[3, 0, 40, "red"], [3, 30, -50, "blue"]]).warnings
    assert "furthest out in w." in warnings[0][0]["message"]
    assert "furthest out in w, v." in warnings[1][0]["message"]


def test_train_prints_what_matters_and_leaves_routine_notes_to_model_info(command):
    printed = command(*train_words(clouds(300).assign(colour=np.tile(["red", "blue"], 150))))
    assert all(
        words in printed for words in ("AUC", "balanced accuracy", "single-label sets", "bounds assume")
    )
    assert "read as categories" not in printed
    info = paceptron.load("m").info
    assert ("read as categories" in " ".join(info["notes"]), info["target"]) == (True, "y")
