"""What the gateway does with a 503."""

import json
import secrets
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.containers.commands import docker, wait_until
from tests.containers.stack import gateway_lines

pytestmark = pytest.mark.containers

# The gateway takes large bodies by another path.
SIZES = 0, 200_000


@contextmanager
def full_replica(stack):
    program = Path(__file__).with_name("full_replica.py").read_text()
    network = f"--network={stack.name}_default", "--network-alias=api"
    replica = docker("run", "--detach", *network, stack.environment["PYTHON_IMAGE"], "python3", "-c", program)
    try:
        yield
    finally:
        docker("rm", "--force", replica)


def ask(stack, body):
    """The reply, and the status that each replica gave on the way to it."""
    request_id = secrets.token_hex(8)
    reply = stack.post("/predict/tumor", data=body, headers={"X-Request-ID": request_id})
    (line,) = wait_until(lambda: gateway_lines(stack, request_id))
    return reply, line["replica_statuses"]


def test_a_full_replica_is_passed_over_but_asked_again_at_once(stack):
    example = json.dumps(stack.example("tumor"))
    with full_replica(stack):
        wait_until(lambda: "503" in ask(stack, example)[1])
        for size in SIZES:
            label = secrets.token_hex(8)
            for _ in range(30):
                assert stack.post(
                    "/predict/tumor", data=example.ljust(size), headers={"X-Request-ID": label}
                ).ok
            # It has a third of the turns. A replica that is marked as failed gets one in 5 s.
            assert (
                sum(line["replica_statuses"].startswith("503") for line in gateway_lines(stack, label)) >= 5
            )


def test_when_all_are_full_the_client_is_told_when_to_come_back(stack):
    replicas = stack.containers("api")
    with full_replica(stack), full_replica(stack):
        docker("stop", *replicas)
        try:
            wait_until(lambda: ask(stack, "{}")[1] == "503 : 503, 503")
            for size in SIZES * 3:
                reply, _ = ask(stack, "{}".ljust(size))
                assert (reply.status_code, reply.headers["Retry-After"]) == (503, "7")
        finally:
            docker("start", *replicas)
    stack.wait_until_healthy()
    wait_until(stack.is_ready)
