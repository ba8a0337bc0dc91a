"""What the images hold, and how their containers are confined."""

import pytest

from tests.containers.commands import docker, run, wait_until
from tests.containers.stack import inspect

pytestmark = pytest.mark.containers


@pytest.mark.parametrize("service", ["api", "gateway"])
def test_containers_are_confined(stack, service):
    container = stack.containers(service)[0]
    lines = docker("exec", container, "cat", "/proc/1/status").splitlines()
    status = {name: value.split() for name, _, value in (line.partition(":") for line in lines)}
    assert "0" not in status["Uid"] + status["Gid"]
    assert int(status["CapBnd"][0], 16) == 0
    assert status["NoNewPrivs"] == ["1"]
    assert "Read-only file system" in run("docker", "exec", container, "touch", "/x", check=False).stderr
    assert inspect(container)["HostConfig"]["Memory"] > 0
    wait_until(lambda: inspect(container)["State"]["Health"]["Status"] == "healthy")


def test_up_starts_two_replicas_and_publishes_only_the_gateway(stack):
    containers = [inspect(container) for container in stack.containers()]
    services = [container["Config"]["Labels"]["com.docker.compose.service"] for container in containers]
    assert sorted(services) == ["api", "api", "gateway"]
    bindings = [ports for c in containers for ports in (c["HostConfig"]["PortBindings"] or {}).values()]
    assert [f"http://{port['HostIp']}:{port['HostPort']}" for (port,) in bindings] == [stack.url]


def test_replicas_cannot_change_the_store(stack):
    attempt = run("docker", "exec", stack.containers("api")[0], "touch", "/models/x", check=False)
    assert "Read-only file system" in attempt.stderr


def test_the_serving_image_holds_only_what_serving_needs(stack):
    paths = docker("exec", stack.containers("api")[0], "find", "/opt", "/usr", "/home", "-xdev").splitlines()
    ours = {part for path in paths if path.startswith("/opt/") for part in path.split("/")}
    assert {"numpy", "digit", "tumor"} <= ours
    assert not {"sklearn", "scipy", "joblib", "pandas", "cloudpickle", "matplotlib"} & ours
    assert not {"hatchling", "pip", "private", "private.csv"} & ours
    for package in "asyncio", "flask", "service":
        assert any(f"/{package}/__pycache__/" in path for path in paths), f"{package} has no bytecode"


def test_private_files_stay_out_of_the_build(checkout, images):
    recipe = checkout / "context.Dockerfile"
    listing = "test -d /context/models/tumor && ! find /context | grep private"
    recipe.write_text(f"FROM {images['PYTHON_IMAGE']}\nCOPY . /context\nRUN {listing}\n")
    docker("rmi", docker("build", "--quiet", "--force-rm", "--file", recipe, checkout))


def test_a_replica_stops_cleanly(stack):
    replica = stack.containers("api")[0]
    docker("stop", replica)
    status = inspect(replica)["State"]["ExitCode"]
    docker("start", replica)
    stack.wait_until_healthy()
    assert status == 0
