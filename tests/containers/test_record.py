"""The loop as a team runs it: predictions through the gateway, labels by id, and an alarm by webhook."""

import json

import pytest

from tests.containers.commands import docker, wait_until
from tests.containers.stack import Stack, logs

pytestmark = pytest.mark.containers

HOOK = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response_only(204)
        self.end_headers()

HTTPServer(("", 8000), Hook).serve_forever()
"""


@pytest.fixture
def recording(stack, checkout, images):
    """A second stack on the image that `stack` built, and a container on its network that takes the webhook."""
    own = Stack(checkout, **images, PACEPTRON_RECORD_DAYS="1", PACEPTRON_WEBHOOK="http://hook:8000/")
    hook = None
    try:
        own.up("gateway")
        options = f"--network={own.name}_default", "--network-alias=hook", "--no-healthcheck"
        hook = docker(
            "run", "--detach", *options, "--entrypoint=python", f"{images['IMAGE']}:local", "-c", HOOK
        )
        yield own, hook
    finally:
        if hook:
            docker("rm", "--force", hook)
        own.down()


def test_labels_by_id_outlast_a_replica_and_raise_one_alarm(recording):
    stack, hook = recording
    example, ids = stack.example("tumor")["features"], [f"case-{number}" for number in range(6)]
    for number, case in enumerate(ids, 1):  # benign tumours
        row = example | {"mean_area": example["mean_area"] + number / 1000}
        assert stack.post("/predict/tumor", json={"id": case, "features": row}).ok
    wait_until(lambda: all(stack.get(f"/predictions/tumor/{case}").ok for case in ids))
    victim, survivor = stack.containers("api")
    docker("kill", victim)

    reply = stack.post("/feedback/tumor", json=[{"id": case, "label": "malignant"} for case in ids]).json()
    assert (reply["added"] + reply["repeated"], reply["unmatched"]) == (len(ids), [])
    wait_until(lambda: "broken" in logs(hook))
    docker("start", victim)
    stack.wait_until_healthy()
    assert stack.get(f"/predictions/tumor/{ids[0]}").json()["label"] == "malignant"
    statuses = [json.loads(line)["status"] for line in logs(hook).splitlines()]
    assert statuses.count("broken") == 1
    assert sum(logs(replica).count('"status":"broken"') for replica in (victim, survivor)) == 1
