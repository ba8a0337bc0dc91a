"""What cannot be imported is named, and leaves no store behind."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from paceptron import PaceptronError
from tests.learning.customers import customers
from tests.server import ROOT

ROWS, LABELS = customers(200, 0)
AGES = ROWS[["Age (years)"]]


def after(step):
    return make_pipeline(step, LogisticRegression()).fit(AGES, LABELS)


def contrary(share):
    """A model whose `predict` departs from its weights for a share of the rows, as no converter can know."""
    model = LogisticRegression().fit(AGES, LABELS)
    honest = model.predict
    model.predict = lambda X: np.where(np.arange(len(X)) < share * len(X), "neither", honest(X))
    return model


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            lambda: after(SplineTransformer()),
            r"step 'splinetransformer' \(SplineTransformer\) cannot be converted",
        ),
        (lambda: after(FunctionTransformer(lambda X: X / 9)), "'functiontransformer'.*Python code"),
        (lambda: contrary(0.015), "differs from the estimator in 3 of 200"),
        (lambda: after(StandardScaler()), "fitted on these very rows"),
        (LogisticRegression, "unfitted"),
        (lambda: LinearRegression().fit(AGES, AGES), "regressor"),
        (dict, "got a dict"),
        (lambda: LogisticRegression().fit(AGES.to_numpy(), LABELS), "the table has 6 beside the target"),
        (lambda: LogisticRegression().fit(AGES.set_axis(["height"], axis=1), LABELS), "height"),
        (lambda: LogisticRegression().fit(AGES, LABELS == "no"), "classes are 'False'"),
        (lambda: "absent.joblib", "Cannot read absent.joblib"),
        (lambda: ROOT / "README.md", "does not load as any of them"),
    ],
)
def test_a_model_that_cannot_come_in(bring_in, tmp_path, make, words):
    with pytest.raises(PaceptronError, match=words):
        bring_in(make(), ROWS, LABELS)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"cmy_own_steps\nCleaner\n.", "not installed here.*my_own_steps"), (b"a,b\n1,2\n", "does not load")],
)
def test_a_pickle_that_does_not_load(bring_in, tmp_path, content, words):
    (tmp_path / "model.pkl").write_bytes(content)
    with pytest.raises(PaceptronError, match=words):
        bring_in(tmp_path / "model.pkl", ROWS, LABELS)


def test_a_model_that_is_never_wrong_is_doubted(bring_in):
    rows = ROWS.select_dtypes("number").fillna({"spend": ROWS.index.to_series()})
    memoriser = DecisionTreeClassifier().fit(rows, LABELS)
    assert "right on all 200 rows" in str(bring_in(memoriser, rows, LABELS).report.warnings)


def test_a_pickle_from_another_scikit_learn_says_so(bring_in, tmp_path):
    def from_the_past(model):
        other = "0" + sklearn.__version__[1:]
        (tmp_path / "old.pkl").write_bytes(
            pickle.dumps(model).replace(sklearn.__version__.encode(), other.encode())
        )
        return tmp_path / "old.pkl"

    model = bring_in(from_the_past(LogisticRegression().fit(AGES, LABELS)), ROWS, LABELS)
    assert "saved by scikit-learn 0." in str(model.report.warnings)
    with pytest.raises(PaceptronError, match=r"cannot be converted.*saved by scikit-learn 0\."):
        bring_in(from_the_past(after(SplineTransformer())), ROWS, LABELS)
