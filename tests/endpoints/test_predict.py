import json
import warnings

import joblib
import numpy as np
import pytest
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.model_selection import train_test_split

from tests.samples import DIGITS, MALIGNANT, TUMOR_NAMES, TUMORS, ZERO
from tests.server import ROOT

SHIPPED = pytest.mark.parametrize(
    ("name", "data"), [("digit", DIGITS), ("tumor", TUMORS)], ids=["digit", "tumor"]
)


def predict(server, name, **body):
    reply = server.post(f"/predict/{name}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


@SHIPPED
def test_every_held_out_row_gets_the_estimators_answer(server, name, data):
    _, X, _, y = train_test_split(data.data, data.target, test_size=0.4, stratify=data.target, random_state=0)
    reply = predict(server, name, instances=X.tolist())
    with warnings.catch_warnings(category=InconsistentVersionWarning, action="ignore"):
        estimator = joblib.load(ROOT / "models" / name / reply["version"] / "estimator.joblib")
    answers = [answer["prediction"] for answer in reply["predictions"]]
    assert answers == estimator.predict(X).tolist()
    info = server.get(f"/model-info/{name}").json()
    assert info["test_score"] == pytest.approx(np.mean(answers == data.target_names[y]))


@SHIPPED
def test_a_row_gets_the_same_answer_alone_as_in_a_batch(server, name, data):
    batch = predict(server, name, instances=data.data.tolist())["predictions"]
    doubtful = [
        row for row, answer in enumerate(batch) if answer["warnings"] or len(answer["prediction_set"]) > 1
    ]
    for row in [0, 1, *doubtful[:40]]:
        single = predict(server, name, features=data.data[row].tolist())
        expected = batch[row] | {"confidence": pytest.approx(batch[row]["confidence"])}
        assert {key: single[key] for key in expected} == expected


def test_a_single_reply_has_the_contracts_fields_in_order(server):
    reply = predict(server, "tumor", features=MALIGNANT)
    assert list(reply) == ["model", "version", "prediction", "confidence", "prediction_set", "warnings"]
    assert (reply["prediction"], reply["prediction_set"], reply["warnings"]) == (
        "malignant",
        ["malignant"],
        [],
    )


def test_rows_in_any_form_mix_in_a_batch(server):
    named = {
        name.upper().replace("_", " "): value for name, value in zip(DIGITS.feature_names, ZERO, strict=True)
    }
    rows = [ZERO, DIGITS.images[0].astype(int).tolist(), dict(reversed(named.items())) | {"ID": "007"}]
    first, grid, by_name = predict(server, "digit", instances=rows)["predictions"]
    assert first["prediction"] == 0
    assert grid == first
    assert by_name == first | {"id": "007"}


@pytest.mark.parametrize(
    ("given", "echoed"), [("007", "007"), (7, "7"), (842302.0, "842302"), ("a:b", "a:b"), ("", "")]
)
def test_an_id_comes_back_as_text(server, given, echoed):
    named = dict(zip(TUMOR_NAMES, MALIGNANT, strict=True))
    assert predict(server, "tumor", features=named | {"id": given})["id"] == echoed
    assert predict(server, "tumor", features=MALIGNANT, id=given)["id"] == echoed


@pytest.mark.parametrize(
    "media", [None, "application/x-www-form-urlencoded", "Application/JSON; charset=utf-8", "text/plain"]
)
@pytest.mark.parametrize("chunked", [False, True])
def test_careless_clients_are_understood(server, media, chunked):
    body = json.dumps({"features": MALIGNANT}).encode("utf-8-sig" if media is None else "utf-8")
    data = iter([body[:9], body[9:]]) if chunked else body
    assert (
        server.post("/predict/tumor", data=data, headers={"Content-Type": media}).json()["prediction"]
        == "malignant"
    )


@pytest.mark.parametrize(
    ("name", "row", "code"),
    [
        ("tumor", MALIGNANT[::-1], "far_from_training"),
        ("tumor", [*MALIGNANT[:3], MALIGNANT[3] / 100, *MALIGNANT[4:]], "far_from_training"),
        ("tumor", [1e30] * 30, "far_from_training"),
        ("digit", [16 - ink for ink in ZERO], "far_from_training"),
        ("digit", [ink / 16 for ink in ZERO], "looks_scaled"),
        ("digit", [0] * 64, "empty_grid"),
    ],
)
def test_a_suspect_row_is_answered_with_a_warning(server, name, row, code):
    reply = predict(server, f"{name}?explain=true", features=row)
    assert code in [warning["code"] for warning in reply["warnings"]]
    assert None not in [reply["confidence"], *reply["explanation"]["contributions"].values()]


@SHIPPED
def test_explanations_add_up(server, name, data):
    for answer in predict(server, f"{name}?explain=true", instances=data.data[:520].tolist())["predictions"]:
        explanation, label = answer["explanation"], str(answer["prediction"])
        total = explanation["base"] + sum(explanation["contributions"].values())
        assert total == pytest.approx(explanation["scores"][label], abs=1e-6)
        assert explanation["probabilities"][label] == pytest.approx(answer["confidence"])


@pytest.mark.parametrize(
    "accept", ["text/csv", "text/csv; charset=utf-8", "application/json;q=0.5, text/csv"]
)
def test_a_batch_comes_as_csv_on_request(server, accept):
    reply = server.post("/predict/digit", json={"instances": [ZERO]}, headers={"Accept": accept})
    header, row = reply.content.decode("utf-8-sig").splitlines()
    assert header == "prediction,confidence,prediction_set,warnings"
    assert row.startswith("0,")
    assert reply.headers["X-Model-Version"] == server.get("/model-info/digit").json()["version"]
