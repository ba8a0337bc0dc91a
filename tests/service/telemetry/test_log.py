"""Standard output as a pipe, which is what a container gives."""

import json
import subprocess
import sys

from tests.server import environment

WRITER = """
import os, sys
from service.telemetry import log
log.LAST_SECONDS = 60
log.write("before_the_fork", {})
children = []
for _ in range(3):
    if not (child := os.fork()):
        for number in range(2000):
            log.write("line", {"number": number, "padding": "x" * (number % 500)})
        sys.exit()
    children.append(child)
for child in children:
    os.waitpid(child, 0)
"""
UNREAD = """
import sys
from service.app import create_app
from service.telemetry import log
log.MAX_WAITING_LINES = 100
client = create_app().test_client()
assert all(client.get("/health/live").status_code == 200 for _ in range(1000))
print(client.get("/metrics").text, file=sys.stderr)
"""


def test_the_lines_of_several_workers_arrive_whole(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", WRITER], cwd=tmp_path, env=environment())
    lines = [json.loads(line) for line in output.splitlines()]
    assert sorted(line.get("number", -1) for line in lines) == [-1, *sorted(list(range(2000)) * 3)]


def test_a_pipe_that_nobody_reads_costs_lines_but_no_answers(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", UNREAD], cwd=tmp_path, env=environment(), **pipes
    ) as process:
        try:
            assert process.wait(120) == 0, process.stderr.read()
        finally:
            process.kill()
        written, metrics = process.stdout.read().splitlines(), process.stderr.read().splitlines()
    (dropped,) = (line.split()[1] for line in metrics if line.startswith("paceptron_dropped_log_lines_total"))
    assert 0 < float(dropped) <= 1000 - len(written)
    assert {json.loads(line)["status"] for line in written} == {200}
