"""No request fails while replicas come, go and break."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.containers.commands import docker, wait_until
from tests.containers.load import steady_load
from tests.containers.stack import gateway_lines, inspect

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("training_build", "python_build")]


@contextmanager
def paused(*replicas):
    docker("pause", *replicas)
    try:
        yield
    finally:
        docker("unpause", *replicas)


def was_resent(stack, load):
    return any(":" in line["replica_statuses"] for line in gateway_lines(stack, load.label))


def test_a_replica_is_killed(stack):
    victim, _ = stack.containers("api")
    with steady_load(stack) as load:
        docker("kill", victim)
        try:
            load.carries_on(300)
        finally:
            docker("start", victim)
        load.reaches([victim])


def test_a_replica_is_paused(stack):
    victim, _ = stack.containers("api")
    with steady_load(stack) as load:
        with paused(victim):
            wait_until(lambda: load.failures or was_resent(stack, load))
            load.carries_on(300)
        load.reaches([victim])


def test_a_large_request_is_never_given_to_a_paused_replica(stack):
    victim, _ = stack.containers("api")
    body = json.dumps(stack.example("tumor")).ljust(200_000)
    with paused(victim):
        for _ in range(4):
            assert stack.post("/predict/tumor", data=body, headers={"X-Request-ID": "large-past-pause"}).ok
    wait_until(lambda: len(gateway_lines(stack, "large-past-pause")) == 4)
    assert {line["replica_statuses"] for line in gateway_lines(stack, "large-past-pause")} == {"200"}


def test_requests_outlast_the_short_wait_when_every_replica_is_slow(stack):
    body = json.dumps(stack.example("tumor"))
    with ThreadPoolExecutor() as pool:
        with paused(*stack.containers("api")):
            replies = [
                pool.submit(stack.post, "/predict/tumor", data=data) for data in (body, body.ljust(10**6))
            ]
            # Longer than the short wait and the probes together.
            with pytest.raises(TimeoutError):
                replies[0].result(timeout=11)
        assert [reply.result().status_code for reply in replies] == [200, 200]


def test_a_replica_is_cut_off_the_network(stack):
    victim, _ = stack.containers("api")
    network = f"{stack.name}_default"
    # A large request caught in the replica would hold this test for the whole of the long wait.
    with steady_load(stack, large=False) as load:
        docker("network", "disconnect", network, victim)
        try:
            assert stack.post("/predict/tumor", data=json.dumps(stack.example("tumor")).ljust(200_000)).ok
            load.carries_on(300)
        finally:
            docker("network", "connect", "--alias", "api", network, victim)
        load.reaches([victim])


def test_scaling_from_two_to_four_and_back(stack):
    with steady_load(stack) as load:
        for count in 4, 2:
            stack.up("--scale", f"api={count}")
            assert len(stack.containers("api")) == count
            load.reaches(stack.containers("api"))


def test_an_upgrade_to_a_new_image_and_back(stack, images, tmp_path):
    (tmp_path / "Dockerfile").write_text(f"FROM {images['IMAGE']}:local\nLABEL release=next\n")
    docker("build", "--tag", f"{images['IMAGE']}:next", tmp_path)
    with steady_load(stack) as load:
        for tag in "next", "local":
            stack.run("deploy/upgrade.sh", TAG=tag)
            replicas = stack.containers("api")
            assert [inspect(replica)["Config"]["Image"] for replica in replicas] == [
                f"{images['IMAGE']}:{tag}"
            ] * 2
            load.reaches(replicas)


def test_an_upgrade_that_cannot_start_is_abandoned(stack):
    before = stack.containers("api")
    with steady_load(stack):
        attempt = stack.run("deploy/upgrade.sh", check=False, PACEPTRON_MAX_ROWS="many")
    assert attempt.returncode == 1
    assert "PACEPTRON_MAX_ROWS" in attempt.stderr
    assert stack.containers("api") == before
