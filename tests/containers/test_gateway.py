"""The service as clients see it through the published port."""

import json
import os
import socket
import sys
from pathlib import Path

import pytest

from tests.containers.commands import docker, run, wait_until
from tests.containers.stack import logs

pytestmark = pytest.mark.containers

TOO_LARGE = b" " * (16 * 2**20 + 1)


def assert_problem(reply, status, naming):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert reply.json()["title"]
    assert naming in reply.json()["detail"]
    assert reply.headers["X-Request-ID"]


def assert_inference_error(reply, status, naming):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/json")
    assert list(reply.json()) == ["error"]
    assert naming in reply.json()["error"]


def test_the_endpoint_tests_pass(stack):
    environment = os.environ | {"PACEPTRON_TEST_URL": stack.url}
    done = run(
        sys.executable, "-m", "pytest", "tests/endpoints", cwd=Path(__file__).parents[2], env=environment
    )
    assert " passed" in done.stdout


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit(stack, chunked):
    def send(path):
        return stack.post(path, data=iter([TOO_LARGE]) if chunked else TOO_LARGE)

    assert_problem(send("/predict/tumor"), 413, "16777216")
    assert_inference_error(send("/v2/models/tumor/infer"), 413, "16777216")


def test_requests_that_the_gateway_itself_refuses(stack):
    assert_problem(stack.get("/" + "a" * 9000), 414, "8 KiB")
    assert_problem(stack.get("/", headers={"Cookie": "a" * 9000}), 400, "8 KiB")
    assert_problem(stack.request("TRACE", "/"), 405, "method")
    assert_problem(stack.get("/_gateway/probe"), 404, "route")


def answer_to(stack, request):
    host, port = stack.environment["GATEWAY_ADDRESS"].split(":")
    with socket.create_connection((host, port), timeout=30) as connection:
        connection.sendall(request)
        _, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return json.loads(body)


def test_bytes_that_are_not_http(stack):
    assert answer_to(stack, b"hello there\r\n\r\n")["status"] == 400


def test_http_1_0_needs_no_host(stack):
    assert answer_to(stack, b"GET /health/ready HTTP/1.0\r\n\r\n") == {"ready": True}
    large = json.dumps({"features": [0] * 64}).encode() + b" " * 200_000  # which takes the other way through
    head = b"POST /predict/digit HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    assert "prediction" in answer_to(stack, head % len(large) + large)
    assert answer_to(stack, b"GET /health/ready HTTP/1.1\r\n\r\n")["status"] == 400


def test_with_no_replica_the_gateway_says_so_and_then_recovers(stack):
    replicas = stack.containers("api")
    docker("stop", *replicas)
    try:
        # Until DNS has dropped them, their addresses time out instead.
        wait_until(lambda: stack.get("/model-info").status_code == 502)
        assert_problem(stack.post("/predict/tumor?kept-private", data=b"{}"), 502, "No replica")
        assert_inference_error(stack.post("/v2/models/tumor/infer", data=b" " * 200_000), 502, "No replica")
    finally:
        docker("start", *replicas)
    wait_until(stack.is_ready)
    assert "kept-private" not in logs(*stack.containers("gateway"))


@pytest.mark.parametrize(("offered", "kept"), [("gateway:order-17", True), ('"{} ', False), (None, False)])
def test_one_id_follows_a_request_and_its_data_stays_out_of_the_logs(stack, offered, kept):
    reply = stack.post("/predict/tumor?kept-private", data="kept-private", headers={"X-Request-ID": offered})
    request_id = reply.headers["X-Request-ID"]
    assert (request_id == offered) == kept
    (gateway,) = stack.containers("gateway")
    wait_until(lambda: any(request_id in logs(replica) for replica in stack.containers("api")))
    (line,) = wait_until(lambda: [line for line in logs(gateway).splitlines() if request_id in line])
    assert json.loads(line)["path"] == "/predict/tumor"
    assert not any("kept-private" in logs(container) for container in stack.containers())
