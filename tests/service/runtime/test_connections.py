"""HTTP itself: large bodies, stalled, old and odd clients, and shutdown."""

import json
import os
import random
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from tests.samples import MALIGNANT
from tests.server import eventually
from tests.service.raw import BODY, head, mebibytes, needs_proc, reply_on, worker_of


def refuses_connections(server):
    try:
        server.socket().close()
    except ConnectionError:
        return True
    return False


def test_bodies_of_every_size_share_kept_alive_connections(start_server):
    server = start_server()

    def converse(seed):
        rng = random.Random(seed)
        with closing(server.connection()) as connection:
            connection.connect()
            first = connection.sock
            for _ in range(6):
                rows = rng.choice([1, 300, 400, 1200, 2500, 9000])
                body = json.dumps({"instances": [MALIGNANT] * rows}).encode()
                connection.request("POST", "/predict/tumor", rng.choice([body, iter([body[:7], body[7:]])]))
                assert len(json.loads(connection.getresponse().read())["predictions"]) == rows
                assert connection.sock is first

    with ThreadPoolExecutor(8) as clients:
        list(clients.map(converse, range(8)))


def test_pipelined_requests_are_answered_in_order(start_server):
    with start_server().socket() as connection:
        connection.sendall(head() + BODY + head(path="/predict/digit", extra="Connection: close\r\n") + BODY)
        replies = b"".join(iter(lambda: connection.recv(65536), b""))
    assert 0 == replies.index(b"HTTP/1.1 200") < replies.index(b"HTTP/1.1 422")


def test_a_long_pipeline_is_answered_whole_and_an_abandoned_one_leaves_no_trace(start_server):
    server = start_server()
    with server.socket() as abandoned:
        abandoned.sendall((head() + BODY) * 50)
    with server.socket() as connection, ThreadPoolExecutor(1) as sender:
        sender.submit(connection.sendall, (head() + BODY) * 999 + head(extra="Connection: close\r\n") + BODY)
        assert b"".join(iter(lambda: connection.recv(65536), b"")).count(b"HTTP/1.1 200") == 1000
    assert "Traceback" not in server.stderr.read_text()


def test_fifty_stalled_clients_hold_nobody_up(start_server):
    server = start_server(PACEPTRON_BODY_TIMEOUT=600)
    with ExitStack() as stack:
        stalled = [stack.enter_context(server.socket()) for _ in range(50)]
        cuts = [number * 7 % len(head() + BODY) for number in range(50)]
        for connection, cut in zip(stalled, cuts, strict=True):
            connection.sendall((head() + BODY)[:cut])
        assert server.post("/predict/tumor", json={"instances": [MALIGNANT] * 5000}).status_code == 200
        assert server.get("/health/ready").status_code == 200
        for connection, cut in zip(stalled, cuts, strict=True):
            connection.sendall((head() + BODY)[cut:])
            assert reply_on(connection)[1]["prediction"] == "malignant"


def test_a_client_that_stalls_for_good_is_let_go(start_server):
    server = start_server(PACEPTRON_BODY_TIMEOUT=1)
    with (
        server.socket() as silent,
        server.socket() as in_head,
        server.socket() as in_body,
        server.socket() as large,
        server.socket() as in_second_head,
    ):
        in_second_head.sendall(head() + BODY)
        reply_on(in_second_head)
        in_second_head.sendall(head()[:20])
        in_head.sendall(head()[:20])
        in_body.sendall(head())
        large.sendall(head(2**21) + b" " * 2**20)
        for connection in in_body, large:
            reply, problem = reply_on(connection)
            assert (problem["status"], reply.headers["Connection"]) == (408, "close")
        for connection in silent, in_head, in_body, large, in_second_head:
            assert connection.recv(1) == b""


def test_clients_that_never_read_their_replies_are_let_go(start_server):
    server = start_server(PACEPTRON_BODY_TIMEOUT=2)
    body = json.dumps({"instances": [MALIGNANT] * 6000}).encode()
    with server.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.sendall(head(len(body), "/predict/tumor?explain=true") + body)
        eventually(lambda: any(line.get("rows") == 6000 for line in server.log()))
        with pytest.raises(ConnectionError):
            eventually(lambda: deaf.sendall(b"\r\n"))


def test_a_body_cut_short_is_never_answered_as_whole(start_server):
    server = start_server()
    row = ",".join(map(str, MALIGNANT)).encode() + b"\n"
    with server.socket() as connection:
        connection.sendall(head(len(row) * 2, extra="Content-Type: text/csv\r\n") + row)
    assert eventually(lambda: [line["status"] for line in server.log() if line["method"] == "POST"]) == [408]


def test_a_client_that_asks_first_is_told_to_go_on_or_to_stop(start_server):
    server = start_server(PACEPTRON_MAX_BYTES=1000)
    with server.socket() as connection:
        connection.sendall(head(extra="Expect: 100-continue\r\n"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(BODY)
        assert reply_on(connection)[0].status == 200
        connection.sendall(head(1001, extra="Expect: 100-continue\r\n"))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\nHost: x\r\n\r\n", 414),
        (b"GET / HTTP/1.1\r\nHost: x\r\nCookie: " + b"a" * 70_000 + b"\r\n\r\n", 431),
        (b"GET / HTTP/1.1\r\nHost: x\r\nCookie: " + b"a" * 70_000, 431),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"CONNECT x:80 HTTP/1.1\r\nHost: x\r\n\r\n", 400),
        (head(-1), 400),
        (head("9" * 5000), 400),
        (head("0" * 5000 + "99999999"), 413),
        (b"POST /predict/tumor HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: gzip, chunked\r\n\r\n", 400),
        (b"POST /predict/tumor HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nz\r\n", 400),
        (b"POST /predict/tumor HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: magic\r\n\r\n", 400),
        (b"GET /%ff%00 HTTP/1.1\r\nHost: x\r\n\r\n", 404),
        (b"GET /x HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_http_gets_a_problem_too(orchard_server, request_bytes, status):
    with orchard_server.socket() as connection:
        connection.sendall(request_bytes)
        reply, problem = reply_on(connection)
    assert (reply.status, problem["status"]) == (status, status)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert "Traceback" not in orchard_server.stderr.read_text()


@pytest.mark.parametrize(
    "first",
    [
        head(path="http://example.com/predict/tumor"),
        head(extra="Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n"),
        head(extra="Content_Length: 1\r\n"),
    ],
    ids=["absolute target", "offer of HTTP/2", "underscore"],
)
def test_unusual_but_valid_requests_are_answered(orchard_server, first):
    with orchard_server.socket() as connection:
        for request in first, head():
            connection.sendall(request + BODY)
            assert reply_on(connection)[1]["prediction"] == "malignant"


@pytest.mark.parametrize("rows", [1, 3000])
def test_a_client_that_closes_its_side_still_gets_its_answer(orchard_server, rows):
    body = json.dumps({"instances": [MALIGNANT] * rows}).encode()
    with orchard_server.socket() as connection:
        connection.sendall(head(len(body)) + body)
        connection.shutdown(socket.SHUT_WR)
        assert len(reply_on(connection)[1]["predictions"]) == rows
        assert connection.recv(1) == b""


def test_an_http_1_0_client_that_asks_for_keep_alive_is_not_left_waiting(orchard_server):
    with orchard_server.socket() as connection:
        connection.sendall(b"GET /health/live HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        assert reply_on(connection)[0].headers["Connection"] == "close"
        assert connection.recv(1) == b""


@needs_proc
def test_five_hundred_connections_wait_for_a_worker_that_is_not_accepting(start_server):
    server = start_server()
    with ExitStack() as stack:
        worker = worker_of(server)
        os.kill(worker, signal.SIGSTOP)
        try:
            connections = [stack.enter_context(server.socket()) for _ in range(500)]
        finally:
            os.kill(worker, signal.SIGCONT)
        connections[-1].sendall(head() + BODY)
        assert reply_on(connections[-1])[0].status == 200


@pytest.mark.parametrize("host", ["api_1:8000", "a" * 70 + ".example", "[::1]:8000", "two..dots"])
def test_any_host_name_reaches_the_same_routes(orchard_server, host):
    with orchard_server.socket() as connection:
        connection.sendall(head().replace(b"Host: x", f"Host: {host}".encode()) + BODY)
        assert reply_on(connection)[1]["prediction"] == "malignant"


def test_sigterm_finishes_requests_in_flight_and_does_not_wait_for_idle_connections(start_server):
    server = start_server("--workers", 2, PACEPTRON_GRACEFUL_TIMEOUT=600)
    with server.socket() as idle, server.socket() as unused, server.socket() as busy:
        idle.sendall(head() + BODY)
        reply_on(idle)
        busy.sendall(head(extra="Expect: 100-continue\r\n"))
        busy.recv(100)
        server.process.terminate()
        eventually(lambda: refuses_connections(server))
        with suppress(ConnectionResetError):
            assert idle.recv(1) == unused.recv(1) == b""
        busy.sendall(BODY)
        reply, answer = reply_on(busy)
        assert (answer["prediction"], reply.headers["Connection"]) == ("malignant", "close")
        assert server.process.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_worker_does_not_outlive_its_master(start_server, number):
    server = start_server(PACEPTRON_GRACEFUL_TIMEOUT=600)
    server.process.send_signal(number)
    server.process.wait(60)
    eventually(lambda: refuses_connections(server))
    assert "Traceback" not in server.stderr.read_text()


@needs_proc
def test_refused_bodies_do_not_pile_up_in_memory(start_server):
    server = start_server(PACEPTRON_API_KEYS="k")
    body = b'{"inputs": [{}], "instances": []}'.ljust(2**22)

    def mebibytes_after(requests, path, key, status):
        for _ in range(requests):
            assert server.post(path, data=body, headers={"X-API-Key": key}).status_code == status
        return mebibytes(server, "VmRSS")

    for case in [
        ("/nowhere", "k", 404),
        ("/model-info", "k", 405),
        ("/predict/none", "k", 404),
        ("/predict/tumor", "wrong", 401),
        ("/predict/tumor", "k", 422),
        ("/v2/models/tumor/infer", "k", 400),
    ]:
        before = mebibytes_after(3, *case)
        assert mebibytes_after(20, *case) < before + 40, case  # of the 80 that were sent
