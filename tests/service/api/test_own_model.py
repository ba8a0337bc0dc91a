"""A model trained on a user's table, with categories and gaps, is served like the shipped ones."""

import joblib
import numpy as np
import pytest
import tritonclient.http as triton

from service.api.openapi.replies import ModelInfo
from tests.readers.samples import text

KIWI = {"Weight (g)": 220, "a.b": 2, "Meta": 2, "skin": "fuzzy"}


def answer(server, row):
    return server.post("/predict/orchard?explain=true", json={"features": row}).json()


def test_its_info_has_the_same_fields_and_its_labels_are_as_written(orchard_server):
    info = orchard_server.get("/model-info/orchard").json()
    assert ModelInfo().validate(info) == {}
    assert set(info["classes"]) == {"007", "pêra", "=kiwi"}
    assert info["test_score"] > 0.9
    assert set(info["guarantee"]["unsupported"]) == set(info["classes"])


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({}, []),
        ({"skin": "spiky"}, ["unseen_category"]),
        ({"skin": None}, ["missing_value"]),
        ({"Weight (g)": None}, ["missing_value"]),
    ],
)
def test_gaps_and_new_categories_are_answered_as_the_estimator_does_and_warned_of(
    orchard_server, orchard_store, changes, codes
):
    row = KIWI | changes
    reply = answer(orchard_server, row)
    assert [w["code"] for w in reply["warnings"] if w["code"] != "far_from_training"] == codes
    estimator = joblib.load(orchard_store / "orchard" / reply["version"] / "estimator.joblib")
    rows = np.array([list(row.values())], object)
    explanation = reply["explanation"]
    scores = estimator.decision_function(rows)[0]
    assert list(explanation["scores"].values()) == pytest.approx(scores, abs=1e-6)
    assert estimator.predict(rows).tolist() == [reply["prediction"]] == ["=kiwi"]
    assert explanation["base"] + sum(explanation["contributions"].values()) == pytest.approx(
        explanation["scores"]["=kiwi"]
    )


@pytest.mark.parametrize(
    ("changes", "field"), [({"skin": [1]}, "skin"), ({"Meta": None}, "meta"), ({"a.b": "2"}, "a_b")]
)
def test_its_rules_are_enforced(orchard_server, changes, field):
    assert [error["field"] for error in answer(orchard_server, KIWI | changes)["errors"]] == [field]


def test_a_record_of_the_training_table_is_answered_as_it_is(start_server, paceptron, tmp_path):
    records = [
        {"customerID": f"{n}-A", "Name": f"N{n}", "tenure": n % 7, "left": "ny"[n % 2]} for n in range(40)
    ]
    (tmp_path / "t.csv").write_text(text([list(records[0]), *(record.values() for record in records)]))
    paceptron("train", "churn", "--data", tmp_path / "t.csv", "--target", "left", "--models", tmp_path)
    server = start_server("--models", tmp_path)
    assert server.get("/model-info/churn").json()["unused_columns"] == ["customerID", "Name", "left"]
    answers = server.post("/predict/churn", json={"instances": records}).json()["predictions"]
    assert [found["id"] for found in answers] == [record["customerID"] for record in records]
    assert server.post("/predict/churn", json={"features": records[0] | {"Nome": "x"}}).status_code == 422


def test_tritonclient_sends_it_columns(orchard_server):
    columns = {
        "weight_g": [100, np.nan],
        "a_b": [0, 2.5],
        "meta": [0, 2.5],
        "skin": np.array(["red", "fuzzy"], object),
    }
    with triton.InferenceServerClient(orchard_server.url.removeprefix("http://")) as client:
        inputs = [
            triton.InferInput(tensor["name"], [2], tensor["datatype"]).set_data_from_numpy(
                np.array(columns[tensor["name"]])
            )
            for tensor in client.get_model_metadata("orchard")["inputs"]
        ]
        result = client.infer("orchard", inputs)
    assert result.as_numpy("prediction").tolist() == [b"007", b"=kiwi"]
    assert b"missing_value" in result.as_numpy("warnings")[1]
