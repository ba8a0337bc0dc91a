"""Training, importing and promoting through Compose, while the replicas serve."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.containers.commands import wait_until
from tests.containers.load import steady_load

pytestmark = pytest.mark.containers


def version_after(load, previous):
    """The version that the replies settle on, once none names `previous`."""
    wait_until(lambda: load.failures or previous not in {answer["version"] for answer in load.answers[-100:]})
    (version,) = {answer["version"] for answer in load.answers[-100:]}
    return version


@pytest.fixture(autouse=True)
def training_image(training_build):
    training_build.result()


def test_retraining_and_rolling_back(stack):
    shipped = stack.get("/model-info/tumor").json()["version"]
    with steady_load(stack) as load:
        stack.tool("train", "tumor", "--seed", "1")
        retrained = version_after(load, shipped)
        listing = stack.tool("models", "list")
        stack.tool("models", "use", "tumor", shipped)
        assert version_after(load, retrained) == shipped
    assert shipped in listing
    assert retrained in listing


def customers(rows, seed):
    """Those on the basic plan who spend under 50 leave."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"spend": random.uniform(0, 100, rows), "plan": random.choice(["basic", "plus"], rows)}
    )
    return table.assign(churn=np.where((table.plan == "basic") & (table.spend < 50), "yes", "no"))


@pytest.fixture
def files(tmp_path):
    """The options that mount a folder with a fitted pipeline, and tables that it never saw."""
    columns = make_column_transformer((StandardScaler(), ["spend"]), (OneHotEncoder(), ["plan"]))
    fitted_on = customers(300, seed=0)
    pipeline = make_pipeline(columns, HistGradientBoostingClassifier(max_iter=20))
    joblib.dump(pipeline.fit(fitted_on[["spend", "plan"]], fitted_on.churn), tmp_path / "churn.joblib")
    customers(300, seed=1).to_parquet(tmp_path / "held_out.parquet")
    customers(300, seed=2).to_csv(tmp_path / "later.csv", index=False)
    for path in tmp_path, *tmp_path.iterdir():
        path.chmod(0o755)
    return "-v", f"{tmp_path}:/data:ro"


def served(stack, name, version):
    """Wait until every worker seems to have `version` live, and return an answer for a customer who leaves."""
    row = {"features": {"spend": 10, "plan": "basic"}}
    wait_until(
        lambda: all(
            stack.post(f"/predict/{name}", json=row).json().get("version") == version for _ in range(20)
        )
    )
    return stack.post(f"/predict/{name}", json=row).json()["prediction"]


def version_of(stack, name, **query):
    return wait_until(lambda: stack.get(f"/model-info/{name}", params=query).json().get("version"))


def test_training_on_a_table_of_ones_own(stack, files):
    stack.tool(*files, "train", "own", "--data", "later.csv", "--target", "churn")
    assert served(stack, "own", version_of(stack, "own")) == "yes"


def test_an_imported_pipeline_is_served_monitored_and_replaced(stack, files):
    def paceptron(command):
        return stack.tool(*files, "paceptron", *command.split())

    paceptron("import churn churn.joblib --data held_out.parquet --target churn")
    assert served(stack, "churn", version_of(stack, "churn")) == "yes"
    assert "300" in paceptron("evaluate churn later.csv --target churn --check")

    paceptron("certify churn --data later.csv --target churn --stage")
    candidate = version_of(stack, "churn", version="candidate")
    labelled = customers(600, seed=3).to_csv(index_label="id")
    assert stack.post("/feedback/churn?target=churn", files={"file": labelled}).json()["added"] == 600
    assert json.loads(paceptron("monitor churn --json"))["feedback"]["rows"] == 600
    assert len(paceptron("feedback churn -o -").splitlines()) == 601

    stack.tool("models", "promote", "churn")
    assert served(stack, "churn", candidate) == "yes"
