"""What is served is the model's own answer, or else a refusal."""

import numpy as np
import pandas as pd
import pytest
from onnx import TensorProto, helper
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC

from paceptron import InvalidInput, PaceptronError, certify
from tests.learning.customers import customers, usual_pipeline


def clouds(rows, seed, share=0.5):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < share
    return pd.DataFrame({"a": rng.normal(2.0 * y), "b": rng.normal(size=rows)}), np.where(y, "yes", "no")


@pytest.mark.parametrize("runtime", ["graph", "python"])
@pytest.mark.parametrize(
    "theirs",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
        RandomForestClassifier(9, random_state=0),
        SVC(probability=True, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_probabilities_and_decisions_are_its_own(bring_in, theirs, runtime):
    theirs.fit(*clouds(600, 0, 0.1))
    model, new = bring_in(theirs, *clouds(600, 1, 0.1), runtime=runtime), clouds(500, 2, 0.1)[0]
    answers = model.predict(new, probabilities=True, explain=False)
    assert answers.predictions == list(theirs.predict(new))
    assert np.allclose(answers.probabilities, theirs.predict_proba(new), atol=1e-4)
    assert model.predict(new[:1]).predictions == answers.predictions[:1]
    assert set(model.explain(new[:1])[0]["scores"]) == {"no", "yes"}


def test_certifying_again_measures_its_own_decision(bring_in, tmp_path):
    theirs = FixedThresholdClassifier(LogisticRegression(), threshold=0.05).fit(*clouds(900, 0, 0.1))
    bring_in(theirs, *clouds(600, 1, 0.1))
    rows, labels = clouds(700, 2, 0.1)
    report = certify("theirs", rows.assign(y=labels), "y", models=tmp_path / "store").report
    assert report.test_errors == (theirs.predict(rows) != labels).sum()


def test_a_temperature_is_fitted_only_on_request_or_for_margins(bring_in):
    timid = LogisticRegression(C=0.001).fit(*clouds(600, 0))
    assert bring_in(timid, *clouds(600, 1)).rule.temperature == 1
    assert bring_in(timid, *clouds(600, 1), calibrate=True).rule.temperature < 0.5
    assert bring_in(LinearSVC().fit(*clouds(600, 0)), *clouds(600, 1)).rule.temperature != 1


def departing(model, change):
    """A model that treats some values in a way that no converter can know of."""
    predict, predict_proba = model.predict, model.predict_proba
    model.predict, model.predict_proba = lambda X: predict(change(X)), lambda X: predict_proba(change(X))
    model.__getstate__ = dict
    return model


def test_a_difference_in_a_rare_class_is_not_lost_in_the_whole(bring_in):
    theirs = LogisticRegression().fit(*clouds(5000, 0, 0.01))
    honest = theirs.predict_proba
    theirs.predict = lambda X: np.where(honest(X)[:, 1] > 0.25, "yes", "no")
    with pytest.raises(PaceptronError, match=r"predictions of 'yes'.*`runtime` python"):
        bring_in(theirs, *clouds(5000, 1, 0.01))


def test_values_beyond_a_clip_that_the_graph_lacks_are_refused(bring_in):
    theirs = departing(LogisticRegression().fit(*clouds(600, 0)), lambda X: X.assign(b=X.b.clip(upper=15)))
    model = bring_in(theirs, *clouds(600, 1))
    assert "An outlying value is refused in 'b'" in str(model.report.warnings)
    model.predict({"a": 1e6, "b": -1e6})
    with pytest.raises(InvalidInput, match="b: expected a number from"):
        model.predict({"a": 0, "b": 100})


def test_a_missing_value_that_the_graph_treats_otherwise_is_refused(bring_in):
    forest = RandomForestClassifier(5, random_state=0).fit(*clouds(600, 0))
    model = bring_in(departing(forest, lambda X: X.fillna({"a": 9})), *clouds(600, 1))
    assert [feature.nullable for feature in model.schema.features] == [False, True]


def test_an_unseen_category_that_the_graph_treats_otherwise_is_refused(bring_in):
    rows, labels = customers(600, 0)
    theirs = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(
        rows[["city"]], labels
    )
    model = bring_in(
        departing(theirs, lambda X: X.where(X.isin(set(rows.city)) | X.isna(), "Lima")), *customers(300, 1)
    )
    with pytest.raises(InvalidInput, match="city: expected one of the categories"):
        model.predict({"city": "Rome"})
    assert bring_in(usual_pipeline(LogisticRegression()).fit(rows, labels), *customers(300, 1)).predict(
        rows[:1].assign(city="Rome")
    )


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (helper.make_node("RandomNormalLike", ["x"], ["shift"]), "random"),
        (helper.make_node("ReduceMean", ["x"], ["shift"], axes=[0]), "depend on the batch"),
    ],
    ids=["random", "batch"],
)
def test_an_onnx_file_with_unsteady_answers_is_refused(bring_in, node, words):
    given, made = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, 2]) for name in "xy")
    nodes = [node, helper.make_node("Sub", ["x", "shift"], ["z"]), helper.make_node("Softmax", ["z"], ["y"])]
    graph = helper.make_graph(nodes, "unsteady", [given], [made])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    with pytest.raises(PaceptronError, match=words):
        bring_in(model, *clouds(300, 0), label={"no": 1, "yes": 0})
