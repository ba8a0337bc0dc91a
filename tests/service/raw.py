"""Requests as bytes on a socket, and a look at the worker that gets them."""

import http.client
import json
import re
from pathlib import Path

import pytest

from tests.samples import MALIGNANT

needs_proc = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's /proc")
BODY = json.dumps({"features": MALIGNANT}).encode()


def head(length=None, path="/predict/tumor", extra=""):
    length = len(BODY) if length is None else length
    return f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n{extra}\r\n".encode()


def reply_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply, json.loads(reply.read())


def worker_of(server):
    pid = server.process.pid
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def mebibytes(server, field="VmHWM"):
    """The memory of a server's one worker: by default the most that it has had."""
    status = Path(f"/proc/{worker_of(server)}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024
