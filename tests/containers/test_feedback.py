"""Feedback through the gateway, into the database that the replicas share."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.containers.commands import docker, free_port, wait_until
from tests.containers.stack import gateway_lines

pytestmark = pytest.mark.containers


def case(example, number):
    """A benign tumour that no version was fitted on."""
    features = example | {"mean_area": example["mean_area"] + (number + 1) / 1000}
    return {"id": f"case-{number}", "features": features, "label": "benign"}


def feedback(stack):
    return stack.get("/monitor/tumor").json()["feedback"]


def test_acknowledged_feedback_survives_kills_and_counts_once(stack):
    example, before = stack.example("tumor")["features"], feedback(stack)["rows"]
    victim, survivor = stack.containers("api")
    numbers, acknowledged, stopping = itertools.count(), [], threading.Event()

    def send():
        while not stopping.is_set():
            cases = [case(example, next(numbers)) for _ in range(5)]
            reply = stack.post("/feedback/tumor", json={"cases": cases}, headers={"X-Request-ID": "labels"})
            assert reply.ok, reply.text
            acknowledged.extend(cases)

    def carries_on():
        goal = len(acknowledged) + 150
        wait_until(lambda: len(acknowledged) >= goal or any(client.done() for client in clients))

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(send) for _ in range(4)]
        try:
            carries_on()
            docker("kill", victim)
            carries_on()
        finally:
            stopping.set()
    docker("kill", survivor)
    docker("start", victim, survivor)
    stack.wait_until_healthy()
    wait_until(stack.is_ready)

    for client in clients:
        client.result()
    assert any(line["replica_statuses"].startswith("50") for line in gateway_lines(stack, "labels"))
    wait_until(lambda: feedback(stack)["pending"] == 0)
    assert feedback(stack)["rows"] == before + len(acknowledged)


def test_the_services_own_page_may_post_feedback_and_another_sites_may_not(stack):
    body = {"cases": [case(stack.example("tumor")["features"], -100)]}
    assert stack.post("/feedback/tumor", json=body, headers={"Origin": stack.url}).status_code == 200
    assert (
        stack.post("/feedback/tumor", json=body, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    )


def test_a_container_with_nowhere_for_a_database_serves_without_one(stack, images):
    address = f"127.0.0.1:{free_port()}"
    options = "--read-only", "--tmpfs=/tmp", "--env=PACEPTRON_WORKERS=1", f"--publish={address}:8000"
    container = docker("run", "--detach", *options, f"{images['IMAGE']}:local")
    try:
        wait_until(lambda: docker("inspect", "--format={{.State.Health.Status}}", container) == "healthy")
        assert requests.post(f"http://{address}/predict/tumor", json=stack.example("tumor"), timeout=60).ok
        assert requests.get(f"http://{address}/monitor/tumor", timeout=60).status_code == 503
    finally:
        docker("rm", "--force", container)
