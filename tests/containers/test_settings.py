"""A second stack with keys, changed limits and Prometheus, all set through the environment."""

import json
from pathlib import Path

import pytest
import requests

from tests.containers.commands import docker, wait_until
from tests.containers.stack import Stack

pytestmark = pytest.mark.containers

KEY = {"X-API-Key": "key-from-the-file"}
FEEDBACK_KEY = {"X-API-Key": "key-for-feedback"}
LIMIT = 20 * 2**20


@pytest.fixture(scope="module")
def guarded(stack, checkout, images, tmp_path_factory):
    """Runs the image that `stack` built."""
    keys = tmp_path_factory.mktemp("keys") / "keys.txt"
    keys.write_bytes("\r\nkey-from-the-file\r\nanother\r\n".encode("utf-8-sig"))
    keys.chmod(0o644)
    feedback_keys = keys.with_name("feedback-keys.txt")
    feedback_keys.write_text(FEEDBACK_KEY["X-API-Key"])
    feedback_keys.chmod(0o644)
    guarded = Stack(
        checkout,
        **images,
        PACEPTRON_API_KEYS_FILE=str(keys),
        PACEPTRON_FEEDBACK_KEYS_FILE=str(feedback_keys),
        PACEPTRON_MAX_BYTES=str(LIMIT),
        PACEPTRON_MAX_CASES="1",
    )
    try:
        guarded.up("gateway", "prometheus")
        yield guarded
    finally:
        guarded.down()


def query(stack, expression):
    url = f"http://{stack.environment['PROMETHEUS_ADDRESS']}/api/v1/query"
    try:
        reply = requests.get(url, params={"query": expression}, timeout=30)
    except requests.ConnectionError:
        return []
    return [float(series["value"][1]) for series in reply.json()["data"]["result"]] if reply.ok else []


def test_keys_come_from_a_file(guarded):
    assert guarded.get("/model-info").status_code == 401
    assert guarded.get("/model-info", headers=KEY).status_code == 200


def test_feedback_has_keys_of_its_own_and_a_cap(guarded):
    example = guarded.get("/model-info/tumor", headers=KEY).json()["example"]

    def status(case_id, key):
        cases = [{"id": case_id, "label": "benign"} | example]
        return guarded.post("/feedback/tumor", json={"cases": cases}, headers=key).status_code

    assert status("first", KEY) in (401, 403)
    assert [status("first", FEEDBACK_KEY), status("second", FEEDBACK_KEY)] == [200, 409]


def test_the_gateway_and_the_replicas_share_a_raised_limit(guarded):
    body = json.dumps(guarded.get("/model-info/tumor", headers=KEY).json()["example"])
    assert guarded.post("/predict/tumor", data=body.ljust(LIMIT), headers=KEY).status_code == 200
    refusal = guarded.post("/predict/tumor", data=body.ljust(LIMIT + 1), headers=KEY)
    assert refusal.status_code == 413
    assert str(LIMIT) in refusal.json()["detail"]


def test_prometheus_scrapes_each_replica_with_the_key(guarded):
    example = guarded.get("/model-info/digit", headers=KEY).json()["example"]
    for _ in range(20):
        assert guarded.post("/predict/digit", json=example, headers=KEY).ok
    wait_until(lambda: query(guarded, 'up{job="paceptron"}') == [1, 1])
    wait_until(lambda: query(guarded, 'sum(paceptron_predictions_total{model="digit"})') == [20])


def test_promtool_accepts_the_configuration(guarded):
    (prometheus,) = guarded.containers("prometheus")
    wait_until(lambda: query(guarded, "vector(1)"))
    assert "rules found" in docker(
        "exec", prometheus, "promtool", "check", "config", "/etc/monitoring/prometheus.yml"
    )


def test_alerts_fire_when_they_should(guarded):
    (prometheus,) = guarded.containers("prometheus")
    cases = Path(__file__).with_name("alerts_test.yml").read_text()
    script = 'printf %s "$0" > /tmp/cases.yml && promtool test rules /tmp/cases.yml'
    assert "SUCCESS" in docker("exec", prometheus, "sh", "-c", script, cases)
