"""The candidate with trees, and the pipeline that is stored beside any model of a user's table."""

import io

import joblib
import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.learning.comparison import compare
from paceptron.learning.fitting import deal_folds
from paceptron.learning.learner import learn
from paceptron.learning.table import load_table
from paceptron.model.schema import Feature, Schema
from tests.learning.customers import customers


def stripes(rows, seed):
    """A boundary of many steps, which trees find and a perceptron does not."""
    frame, _ = customers(rows, seed)
    odd = (frame["Age (years)"] // 6 % 2 == 1) & (frame.plan != "plus")
    return frame, np.where(odd, "odd", "even")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    rows, labels = stripes(700, 0)
    model = paceptron.train("stripes", rows.assign(y=labels), "y", models=store)
    return model, (store / "stripes" / model.version / "estimator.joblib").read_bytes()


def test_trees_are_chosen_and_named_where_they_win(trained):
    model, _ = trained
    rows, labels = stripes(500, 1)
    assert model.info["algorithm"] == "committee"
    assert "boosted trees" in model.info["recipe"]
    assert np.mean(model.predict(rows).predictions == labels) > 0.95
    assert any("perceptron with margin" in trial.recipe for trial in model.report.cross_validation)


def test_the_stored_pipeline_is_stock_scikit_learn_and_takes_columns_by_name(trained):
    model, pickled = trained
    estimator, rows = joblib.load(io.BytesIO(pickled)), stripes(200, 1)[0].replace({"plan": {" pro": "pro"}})
    plain = io.BytesIO()
    joblib.dump(estimator, plain)
    assert b"paceptron" not in plain.getvalue()

    rows["member"] = rows.member.astype(str) if model.schema.features[4].categories else rows.member
    scores = [row["scores"]["odd"] - row["scores"]["even"] for row in model.explain(rows[:20])]
    assert estimator.decision_function(rows[:20]) == pytest.approx(scores, abs=1e-4)
    for given in rows, rows[rows.columns[::-1]], rows.to_numpy():
        assert estimator.predict(given).tolist() == model.predict(rows).predictions
    with pytest.raises(ValueError, match="spend"):
        estimator.predict(rows.rename(columns={"spend": "income"}))


def test_perceptrons_alone_can_be_asked_for(tmp_path):
    rows, labels = stripes(80, 0)
    model = paceptron.train("m", rows.assign(y=labels), "y", models=tmp_path, algorithm="perceptron")
    assert all("perceptron with margin" in trial.recipe for trial in model.report.cross_validation)


@pytest.mark.parametrize("y", [[1] * 8, [0, 1, 3], [0] * 9 + [2], [0, 1] * 60 + [3]], ids=len)
def test_a_class_with_no_training_row_has_a_score_and_is_never_predicted(y):
    schema, y = Schema((Feature("a"), Feature("b")), tuple("wxyz")), np.array(y)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    X[:, 0] = X[:, 0] // 0.5 * 2 + y  # which only trees can undo
    scores = learn(schema, X, y, None, 0, print, trees=True).scorer.scores(np.vstack([X, X * 1e20]))
    assert scores.shape == (2 * len(y), 4)
    assert np.isfinite(scores).all()
    assert set(scores.argmax(axis=1)) <= set(y)


def test_a_group_stays_in_one_fold():
    rng = np.random.default_rng(0)
    groups = rng.integers(40, size=300)
    folds = deal_folds(rng.integers(3, size=300), 4, rng, groups)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert set(folds) == {0, 1, 2, 3}


def test_compare_sets_it_beside_perceptrons_alone_and_boosted_trees():
    rows, labels = stripes(250, 0)
    figures = compare(load_table(rows.assign(y=labels), "y"), None, 1, print)
    assert figures["paceptron"] > figures["perceptrons alone"]
    assert figures["boosted trees"] > figures["logistic regression"]
