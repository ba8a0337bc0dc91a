"""What waits is bounded, and what is slow or stalled holds up nobody else."""

import json
import socket
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

from hypothesis import given
from hypothesis import strategies as st

from service.runtime.executors import ByteBudget
from tests.samples import MALIGNANT
from tests.server import eventually
from tests.service.raw import BODY, head, mebibytes, needs_proc, reply_on

GATED = [sys.executable, "-m", "tests.service.gated"]
ROW = ",".join(map(str, MALIGNANT)).encode() + b"\n"
CSV = "Content-Type: text/csv\r\n"


def batch(rows):
    return json.dumps({"instances": [MALIGNANT] * rows}).encode()


@contextmanager
def heavy_thread_held(server):
    closed = server.stdout.with_name("closed")
    with server.socket() as gate:
        gate.sendall(b"GET /gate HTTP/1.1\r\nHost: x\r\n\r\n")
        eventually(closed.exists)
        try:
            yield
        finally:
            closed.unlink()


def sent(stack, server, request):
    connection = stack.enter_context(server.socket())
    connection.sendall(request)
    return connection


def statuses(server):
    return Counter(line["status"] for line in server.log() if line.get("method") == "POST")


def test_a_requests_time_includes_its_wait_in_the_queue_but_not_its_slow_sender(start_server):
    server = start_server(command=GATED)
    with ExitStack() as stack:
        with heavy_thread_held(server):
            client = sent(stack, server, head(len(ROW), extra=CSV))
            time.sleep(0.5)
            began = time.monotonic()
            client.sendall(ROW)
            assert server.get("/health/live").status_code == 200  # by when the worker has read the row
            time.sleep(1.1)
        (line,) = eventually(lambda: [line for line in server.log() if line.get("method") == "POST"])
        assert 1000 < line["ms"] < 1000 * (time.monotonic() - began)
    metrics = server.get("/metrics").text
    assert 'paceptron_request_seconds_bucket{le="1.0",route="/predict/<name>"} 0.0' in metrics
    assert 'paceptron_request_seconds_count{route="/predict/<name>"} 1.0' in metrics


def test_a_full_queue_refuses_heavy_work_only_and_says_so_until_it_drains(start_server):
    server = start_server(command=GATED, PACEPTRON_MAX_WAITING=4, PACEPTRON_DATABASE="sqlite:///cases.db")
    with ExitStack() as stack:
        with heavy_thread_held(server):
            clients = [sent(stack, server, head(len(ROW), extra=CSV) + ROW) for _ in range(10)]
            eventually(lambda: statuses(server)[503] == 6)
            for path in "/health/ready", "/v2/health/ready":
                assert server.get(path).status_code == 503
            for path in "/health/live", "/metrics", "/model-info", "/monitor/tumor", "/":
                assert server.get(path).status_code == 200
            assert server.post("/predict/tumor", data=BODY).status_code == 200
            refused = server.post("/v2/models/tumor/infer", data=b" " * 2**20)
            assert (refused.status_code, list(refused.json())) == (503, ["error"])
        replies = [reply_on(client)[0] for client in clients]
    assert Counter((r.status, r.headers["Retry-After"]) for r in replies) == {(200, None): 4, (503, "1"): 6}
    assert server.get("/health/ready").status_code == 200
    assert 'model="tumor",prediction="malignant"} 5.0' in server.get("/metrics").text


@needs_proc
def test_bodies_that_wait_stay_within_their_room(start_server):
    server = start_server(command=GATED, PACEPTRON_MAX_WAITING_BYTES=4 * 2**20)
    body, before = ROW * (2**19 // len(ROW)), mebibytes(server)
    with ExitStack() as stack:
        with heavy_thread_held(server):
            clients = [sent(stack, server, head(len(body), extra=CSV) + body) for _ in range(120)]
            eventually(lambda: statuses(server)[503] >= 113)
            assert mebibytes(server) < before + 40  # of the 60 that were sent
            assert server.post("/predict/tumor", data=BODY).status_code == 200
        assert {reply_on(client)[0].status for client in clients} == {200, 503}
    assert server.post("/predict/tumor", data=batch(8000)).status_code == 200


def test_unread_replies_stay_within_their_room_and_leave_some_for_others(start_server):
    server = start_server(PACEPTRON_MAX_UNREAD_BYTES=28 * 2**20, PACEPTRON_BODY_TIMEOUT=600)
    body = batch(6000)  # whose explanations take about 8 MiB
    with ExitStack() as stack:
        for count in range(1, 5):
            deaf = stack.enter_context(server.socket())
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            deaf.sendall(head(len(body), "/predict/tumor?explain=true") + body)
            eventually(lambda count=count: statuses(server).total() == count)
        assert set(statuses(server)) == {200, 503}
        assert server.post("/predict/tumor", data=batch(10_000)).status_code == 200
    eventually(lambda: server.post("/predict/tumor?explain=true", data=body).status_code == 200)


def test_large_uploads_that_stall_leave_room_for_others(start_server):
    server = start_server(PACEPTRON_MAX_WAITING_BYTES=16 * 2**20, PACEPTRON_BODY_TIMEOUT=600)
    with ExitStack() as stack:
        for _ in range(12):
            sent(stack, server, head(2**22) + b" " * (2**22 - 1))
        assert server.post("/predict/tumor", data=batch(5000)).status_code == 200


def test_a_missing_key_is_refused_before_the_body_is_sent(start_server):
    server = start_server(PACEPTRON_API_KEYS="key", PACEPTRON_FEEDBACK_KEYS="own", PACEPTRON_BODY_TIMEOUT=600)
    for request in (
        head(2**22),
        head(2**22, extra="Expect: 100-continue\r\n"),
        head(2**22, "/feedback/tumor", "X-API-Key: key\r\n"),
    ):
        with server.socket() as connection:
            connection.sendall(request)
            assert connection.recv(100).startswith(b"HTTP/1.1 401")


@given(st.lists(st.tuples(st.integers(0, 5), st.none() | st.integers(0, 700))))
def test_a_room_is_never_overfull_and_gets_back_all_that_it_gave(steps):
    room, shares = ByteBudget(1000), {}
    for holder, size in steps:
        if size is None:
            room.release(holder)
            shares.pop(holder, None)
        elif room.fits(size, holder):
            room.hold(size, holder)
            shares[holder] = size
        assert sum(shares.values()) < 1000
        assert room.is_crowded() == (sum(shares.values()) > 750)
