import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from paceptron.scorers.shapley import MAX_STEPS, MAX_WALKS, Walks, background_of
from tests.learning.customers import THREE, customers, usual_pipeline


@pytest.mark.parametrize("width", [1, 7, 300, 2000])
def test_the_shares_add_up_at_a_bounded_cost(width):
    rng, scored = np.random.default_rng(width), []
    X, weights = rng.integers(3, size=(50, width)).astype(float), rng.normal(size=(width, 2))

    def scores(rows):
        scored.append(len(rows))
        return np.sin(rows @ weights)

    base, shares = Walks(background_of(X, 0)).contributions(scores, X[:3], np.array([0, 1, 0]))
    assert sum(scored) <= 3 * (MAX_STEPS + MAX_WALKS)
    assert base + shares.sum(axis=1) == pytest.approx(scores(X[:3])[[0, 1, 2], [0, 1, 0]])


def test_a_linear_score_is_split_into_its_terms():
    X, weights = np.random.default_rng(0).normal(size=(500, 4)), np.array([[2.0], [0], [-1], [0.5]])
    background = background_of(X, 0)
    _, shares = Walks(background).contributions(lambda rows: rows @ weights, X[:5], np.zeros(5, int))
    assert shares == pytest.approx((X[:5] - background.mean(axis=0)) * weights.T)
    assert background.mean(axis=0) == pytest.approx(X.mean(axis=0), abs=0.02)
    assert not (background[:, None] == X).all(axis=2).any()


def test_a_category_counts_for_a_class_with_some_values_and_against_it_with_others(bring_in):
    theirs = usual_pipeline(RandomForestClassifier(20, random_state=0)).fit(*customers(400, 0, THREE))
    model = bring_in(theirs, *customers(200, 1, THREE))
    rows = customers(40, 2)[0]
    for explanation, label in zip(model.explain(rows), model.predict(rows).predictions, strict=True):
        assert explanation["method"] == "sampled_shapley"
        total = explanation["base"] + sum(explanation["contributions"].values())
        assert total == pytest.approx(explanation["scores"][label])
    row, plan = model.scorer.background[:1].copy(), model.schema.find("plan")
    each_plan = np.where(np.arange(row.shape[1]) == plan, np.arange(3)[:, None], row)
    shares = model.scorer.contributions(each_plan, np.full(3, 2))[1][:, plan]
    assert shares.min() < 0 < shares.max()
