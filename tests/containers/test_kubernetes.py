"""The manifests, against a real API server and its controllers."""

import json
from pathlib import Path

import pytest

from tests.containers.commands import wait_until
from tests.containers.control_plane import control_plane

pytestmark = pytest.mark.containers

MANIFESTS = Path(__file__).parents[2] / "deploy/kubernetes"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as kubectl:
        kubectl("apply", "--kustomize", MANIFESTS, "--validate=strict", "--warnings-as-errors")
        yield kubectl


def get(kubectl, *what):
    return json.loads(kubectl("get", *what, "--output=json").stdout)


def pods(kubectl):
    return {pod["metadata"]["name"]: pod for pod in get(kubectl, "pods")["items"]}


def report_ready(kubectl, name):
    """Do the kubelet's part, as of long ago so that minReadySeconds has passed."""
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}
    status = json.dumps({"status": {"phase": "Running", "conditions": [ready]}})
    kubectl("patch", "pod", name, "--subresource=status", "--patch", status)


@pytest.fixture
def ready_pods(kubectl):
    """Two, once the autoscaler has raised the count to its minimum."""
    wait_until(lambda: len(pods(kubectl)) == 2)
    for name in pods(kubectl):
        report_ready(kubectl, name)
    return pods(kubectl)


def test_the_namespace_admits_our_pods_and_refuses_an_ordinary_one(kubectl, ready_pods):
    refusal = kubectl("run", "ordinary", "--image=paceptron", "--dry-run=server", check=False)
    assert 'violates PodSecurity "restricted' in refusal.stderr
    assert len(ready_pods) == 2


def test_the_service_finds_the_pods_and_sets_no_variables_in_them(kubectl, ready_pods):
    service = get(kubectl, "service", "paceptron")["spec"]
    for pod in ready_pods.values():
        assert service["selector"].items() <= pod["metadata"]["labels"].items()
        assert service["ports"][0]["targetPort"] == pod["spec"]["containers"][0]["ports"][0]["name"]
        assert pod["spec"]["enableServiceLinks"] is False


def test_the_database_comes_from_a_secret_that_may_be_missing(ready_pods):
    (container,) = next(iter(ready_pods.values()))["spec"]["containers"]
    sources = {variable["name"]: variable["valueFrom"] for variable in container["env"]}
    secret = {"name": "paceptron-database", "key": "url", "optional": True}
    assert sources == {"PACEPTRON_DATABASE": {"secretKeyRef": secret}}


def test_a_leaving_pod_has_time_to_drain(kubectl, ready_pods):
    pod = next(iter(ready_pods.values()))["spec"]
    (container,) = pod["containers"]
    settings = get(kubectl, "configmap", container["envFrom"][0]["configMapRef"]["name"])["data"]
    needed = container["lifecycle"]["preStop"]["sleep"]["seconds"] + int(
        settings["PACEPTRON_GRACEFUL_TIMEOUT"]
    )
    assert needed < pod["terminationGracePeriodSeconds"]


def test_the_budget_lets_one_pod_be_evicted_at_a_time(kubectl, ready_pods):
    wait_until(lambda: get(kubectl, "pdb", "paceptron")["status"]["currentHealthy"] == 2)
    assert get(kubectl, "pdb", "paceptron")["status"]["disruptionsAllowed"] == 1


def test_a_rolling_update_keeps_each_old_pod_until_a_new_one_is_ready(kubectl, ready_pods):
    old, seen = set(ready_pods), set(ready_pods)
    kubectl("set", "image", "deployment/paceptron", "paceptron=paceptron:next")
    for remaining in 2, 1:
        (newcomer,) = wait_until(lambda: set(pods(kubectl)) - seen)
        assert len(old & set(pods(kubectl))) == remaining
        seen.add(newcomer)
        report_ready(kubectl, newcomer)
    wait_until(lambda: not old & set(pods(kubectl)))
