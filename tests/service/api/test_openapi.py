import json
import subprocess
import sys
from pathlib import Path

import schemathesis

# Trying each bound of each feature in each form is thousands of requests, so only the small model gets that.
FUZZING = """
[phases.stateful]
enabled = false

[[operations]]
include-path-regex = "digit|tumor"
phases.coverage.enabled = false
"""


def test_the_document_is_valid_and_every_example_works(orchard_server):
    document = orchard_server.get("/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    examples = [
        (path, media, body["example"])
        for path, operations in document["paths"].items()
        for media, body in operations.get("post", {}).get("requestBody", {}).get("content", {}).items()
        if "example" in body
    ]
    assert len(examples) == 9
    for path, media, example in examples:
        body = {"json": example} if media == "application/json" else {"data": example.encode()}
        reply = orchard_server.post(path, headers={"Content-Type": media}, **body)
        assert reply.status_code == 200, (path, reply.text)


def test_only_the_model_that_carries_a_notice_is_described_with_it(orchard_server):
    document = orchard_server.get("/openapi.json").json()
    noticed = [path for path, entry in document["paths"].items() if "medical device" in str(entry)]
    assert noticed == ["/predict/tumor", "/v2/models/tumor/infer"]
    assert "medical" not in document["info"]["description"]


def test_schemathesis_finds_no_5xx_and_no_reply_off_the_schema(start_server, orchard_store, tmp_path):
    server = start_server("--models", orchard_store)  # of its own, since feedback can change its answers
    document = server.get("/openapi.json").json()
    for entry in document["paths"].values():  # A made-up version or encoding would keep each body unread.
        for operation in entry.values():
            parameters = operation.get("parameters", [])
            operation["parameters"] = [
                one for one in parameters if one["name"] not in ("version", "encoding")
            ]
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "schemathesis.toml").write_text(FUZZING)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", server.url]
    options = ["--checks", checks, "--seed", "0", "--max-examples", "25", "--suppress-health-check", "all"]
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-5000:]
    assert sum(line.get("status") == 422 for line in server.log()) > 20
