"""An imported model, from the command to a running service."""

from pathlib import Path

import joblib
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from paceptron.scorers.graph import UNOPENED_MICROSECONDS
from paceptron.store import load
from tests.learning.customers import customers, usual_pipeline


@pytest.fixture(scope="module")
def imported(paceptron, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    theirs = usual_pipeline(HistGradientBoostingClassifier(max_iter=20)).fit(*customers(500, 0))
    joblib.dump(theirs, folder / "model.joblib")
    rows, labels = customers(400, 1)
    rows.assign(churn=labels).to_csv(folder / "rows.csv", index=False)
    arguments = "churn", "model.joblib", "--data", "rows.csv", "--target", "churn", "--recall", "yes=0.9"
    run = paceptron("import", *arguments, cwd=folder)
    assert "0 of 400 predictions differ" in run.stdout, run.stderr
    return folder / "models", load("churn", models=folder / "models")


def libraries(server):
    """What the service's processes have mapped."""
    master = server.process.pid
    pids = [master, *Path(f"/proc/{master}/task/{master}/children").read_text().split()]
    return "".join(Path(f"/proc/{pid}/maps").read_text() for pid in pids)


def test_a_service_loads_onnx_runtime_only_for_a_graph_and_never_scikit_learn(imported, start_server):
    store, model = imported
    server, rows = start_server("--models", store), customers(50, 2)[0]
    server.post("/predict/tumor", json=server.get("/model-info/tumor").json()["example"]).raise_for_status()
    assert "onnxruntime" not in libraries(server)

    table = rows[rows.columns[::-1]].to_csv(index=False).encode()
    reply = server.post("/predict/churn?explain=true", data=table, headers={"Content-Type": "text/csv"})
    answers = reply.json()["predictions"]
    assert [answer["prediction"] for answer in answers] == model.predict(rows).predictions
    assert answers[0]["explanation"]["method"] == "sampled_shapley"
    assert "onnxruntime" in libraries(server)
    assert "sklearn" not in libraries(server)

    info = server.get("/model-info/churn").json()
    assert (info["algorithm"], info["n_train"], info["baseline"]) == ("imported", None, None)
    assert info["guarantee"]["recall"]["at_least"] == 0.9
    assert server.post("/predict/churn", json=info["example"]).status_code == 200
    assert server.post("/predict/churn", json={"features": {"spend": "lots"}}).status_code == 422


def test_a_graph_counts_as_costly_until_it_has_timed_itself(imported):
    model = load("churn", models=imported[0])
    assert model.scorer.cost(explain=False) == UNOPENED_MICROSECONDS
    model.predict(model.info["example"]["features"])
    assert 0 < model.scorer.cost(explain=False) != UNOPENED_MICROSECONDS
    assert model.scorer.cost(explain=True) > 100 * model.scorer.cost(explain=False)


def test_the_rows_that_calibrate_it_are_not_those_that_bound_it(imported):
    assert 200 < imported[1].report.n_test < 400
