"""A model with a step of its own, in images that were built with its requirements."""

import json

import numpy as np
import pytest

from tests.containers.commands import wait_until
from tests.containers.test_models import customers

pytestmark = pytest.mark.containers

ROWS = customers(20, seed=2)[["spend", "plan"]].to_dict("records")
STEPS = """
from sklearn.base import BaseEstimator, TransformerMixin

class SpendAgainstPlan(TransformerMixin, BaseEstimator):
    def fit(self, table, labels=None):
        self.usual_ = table.groupby("plan").spend.mean().to_dict()
        return self

    def transform(self, table):
        share = table.spend / table.plan.map(self.usual_)
        return table[["spend"]].assign(share=share, basic=table.plan == "basic")
"""
FIT = f"""
import joblib, pandas as pd
from lightgbm import LGBMClassifier
from sklearn.pipeline import make_pipeline
from steps import SpendAgainstPlan

table = pd.read_csv("fitted_on.csv")
pipeline = make_pipeline(SpendAgainstPlan(), LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1))
joblib.dump(pipeline.fit(table[["spend", "plan"]], table.churn), "churn.joblib")
print(pipeline.predict_proba(pd.DataFrame({ROWS}))[:, 1].tolist())
"""


@pytest.fixture(scope="module")
def own(python_stack, python_build):
    python_build.result()
    yield python_stack
    python_stack.down()


@pytest.fixture(scope="module")
def own_answers(own, tmp_path_factory):
    """Fit and import the model, and return the probabilities of leaving that it gave ROWS.

    It is fitted in the training image, since the tests may run on another Python. No replica sees the folder.
    """
    folder = tmp_path_factory.mktemp("own")
    (folder / "steps.py").write_text(STEPS)
    customers(300, seed=0).to_csv(folder / "fitted_on.csv", index=False)
    customers(300, seed=1).to_csv(folder / "held_out.csv", index=False)
    for path in folder, *folder.iterdir():
        path.chmod(0o777)
    answers = own.tool("-v", f"{folder}:/data", "--entrypoint", "python", "paceptron", "-B", "-c", FIT)
    command = "import churn churn.joblib --data held_out.csv --target churn --runtime python"
    own.tool("-v", f"{folder}:/data:ro", "paceptron", *command.split())
    return json.loads(answers)


def reply_with(own, **variables):
    """The reply to ROWS from replicas that were started with these variables."""
    own.compose("up", "-d", "gateway", **variables)
    # The gateway takes a moment to find a replica that was replaced.
    wait_until(own.is_ready)
    assert own.post("/predict/tumor", json=own.example("tumor")).ok
    return own.post("/predict/churn?probabilities=true", json={"instances": ROWS})


@pytest.mark.usefixtures("own_answers")
@pytest.mark.parametrize(
    ("variables", "cause"),
    [({}, "PACEPTRON_ALLOW_PYTHON"), ({"PACEPTRON_ALLOW_PYTHON": "true", "TAG": "local"}, "lightgbm")],
    ids=["without the setting", "in the default image"],
)
def test_a_python_model_is_refused(own, variables, cause):
    reply = reply_with(own, **variables)
    assert reply.status_code == 503
    assert cause in reply.json()["detail"]


def test_a_python_model_gives_its_own_answers(own, own_answers, model_requirements):
    answers = reply_with(own, PACEPTRON_ALLOW_PYTHON="true").json()["predictions"]
    np.testing.assert_allclose([answer["probabilities"]["yes"] for answer in answers], own_answers, atol=1e-6)
    needed = own.get("/model-info/churn").json()["requirements"]
    assert set(model_requirements.split()) <= {f"{name}=={version}" for name, version in needed.items()}
