import numpy as np
import pytest
from scipy.stats import binom

from service.api.openapi.replies import ModelInfo


@pytest.mark.parametrize("path", ["/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"])
def test_probes_answer(server, path):
    assert server.get(path).status_code == 200


@pytest.mark.parametrize(("name", "rows", "floor"), [("digit", 1797, 0.985), ("tumor", 569, 0.96)])
def test_model_info_is_whole_and_agrees_with_itself(server, name, rows, floor):
    info = server.get(f"/model-info/{name}").json()
    assert info == server.get("/model-info").json()["models"][name]
    assert ModelInfo().validate(info) == {}
    assert info["test_score"] >= floor
    assert info["n_train"] + info["n_test"] == rows
    assert info["theory"]["rows"] == info["n_train"]

    matrix, guarantee = np.array(info["confusion_matrix"]), info["guarantee"]
    assert matrix.sum() - matrix.trace() == info["test_errors"]
    assert list(info["recall"].values()) == pytest.approx(matrix.diagonal() / matrix.sum(axis=1))
    assert list(info["precision"].values()) == pytest.approx(matrix.diagonal() / matrix.sum(axis=0))
    assert binom.cdf(info["test_errors"], info["n_test"], guarantee["risk_bound"]) == pytest.approx(
        guarantee["delta"]
    )
    assert server.post(f"/predict/{name}", json=info["example"]).json()["warnings"] == []


def test_the_tumour_model_says_what_it_is_not(server):
    assert "not a medical device" in server.get("/model-info/tumor").json()["notice"]


def test_a_sane_request_id_is_kept_and_any_other_replaced(server):
    assert (
        server.get("/model-info", headers={"X-Request-ID": "order-17"}).headers["X-Request-ID"] == "order-17"
    )
    assert server.get("/nowhere", headers={"X-Request-ID": '"<b>'}).headers["X-Request-ID"].isalnum()
