"""uvicorn's HTTP connection, with the deadlines, limits and error shape that it lacks.

uvicorn takes this class as a setting, but does not promise the attributes used here, so its version is pinned.
tests/service/runtime/test_connections.py covers each method.
"""

import asyncio
import time
from collections import deque
from collections.abc import Sized
from typing import cast

import httptools
from httptools import HttpParserError, HttpRequestParser
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from service.runtime.bridge import ARRIVED, Bridge
from service.runtime.problems import PROBLEM, problem_body

Headers = list[tuple[bytes, bytes]]  # with names in lower case

MAX_TARGET_BYTES = 8190
MAX_HEAD_BYTES = 64 * 1024

GATHERED_BYTES = 16 * 1024

# Seconds that a client has, once shutdown begins, to use a connection that it was about to use.
LAST_CALL = 0.5


class BadHead(Exception):
    def __init__(self, status: int, cause: str) -> None:
        self.status, self.cause = status, cause


def head_too_long() -> BadHead:
    return BadHead(431, f"Its headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")


def fault_of(error: HttpParserError) -> BadHead:
    if isinstance(error.__context__, BadHead):  # from one of the parser's callbacks
        return error.__context__
    advice = " Percent-encode spaces and letters outside ASCII." if "url" in str(error) else ""
    return BadHead(400, f"{error}.{advice}")


def check_head(parser: HttpRequestParser, target: bytes, headers: Headers) -> None:
    if len(target) > MAX_TARGET_BYTES:
        raise BadHead(414, f"Its path and query are over the limit of {MAX_TARGET_BYTES:,} bytes.")
    size = hosts = 0
    for name, value in headers:
        size += len(name) + len(value)
        if name == b"host":
            hosts += 1
        elif name == b"transfer-encoding" and value.lower() != b"chunked":
            raise BadHead(400, "Transfer-Encoding can only be chunked. To compress, use Content-Encoding.")
    if size > MAX_HEAD_BYTES:
        raise head_too_long()
    if hosts != 1 and parser.get_http_version() != "1.0":
        raise BadHead(400, f"Expected one Host header, got {hosts}.")
    if parser.get_method() == b"CONNECT":
        raise BadHead(400, "This service is not a proxy.")


def without_upgrade(parser: HttpRequestParser, target: bytes, headers: Headers) -> bytes:
    """The same head with no offer of another protocol."""
    first = b"%s %s HTTP/%s" % (parser.get_method(), target, parser.get_http_version().encode())
    kept = [b"%s: %s" % header for header in headers if header[0] != b"upgrade"]
    return b"\r\n".join([first, *kept, b"", b""])


class OneAtATime(FlowControl):
    """Reads no more while pipelined requests wait, or they would pile up faster than they are answered."""

    def __init__(self, transport: asyncio.Transport, pipeline: Sized) -> None:
        super().__init__(transport)
        self._pipeline = pipeline

    def resume_reading(self) -> None:
        if not self._pipeline:
            super().resume_reading()


class Gathering(asyncio.Transport):
    """Joins the small writes of one turn of the loop. uvicorn would send a head and its body as two packets."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._transport, self._loop = transport, loop
        self._gathered = b""

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if not self._gathered:
            self._loop.call_soon(self.flush)
        self._gathered += data
        if len(self._gathered) >= GATHERED_BYTES:
            self.flush()

    def flush(self) -> None:
        data, self._gathered = self._gathered, b""
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def abort(self) -> None:
        self._transport.abort()

    def is_closing(self) -> bool:
        return self._transport.is_closing()


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport, self.flow = Gathering(transport, self.loop), OneAtATime(transport, self.pipeline)
        bridge = cast(Bridge, self.config.app)
        bridge.admission.turns.stand_back()
        self._timeout = bridge.timeout
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._head_bytes = 0  # received since the last complete head or piece of a body
        self._deadlines: dict[str, asyncio.TimerHandle] = {}
        self._expect("head", self._timeout)

    def connection_lost(self, exc: Exception | None) -> None:
        for cycle in self._unanswered:  # uvicorn tells only the last of them
            cycle.disconnected = True
        self._unanswered.clear()
        self.pipeline.clear()
        super().connection_lost(exc)
        self._stop_expecting("head")
        self._stop_expecting("reading")

    def _expect(self, what: str, seconds: float) -> None:
        """Drop the connection unless the client does its part in time. A deadline that is running stands."""
        if what not in self._deadlines:
            self._deadlines[what] = self.loop.call_later(seconds, self.transport.abort)

    def _stop_expecting(self, what: str) -> None:
        if deadline := self._deadlines.pop(what, None):
            deadline.cancel()

    def _close(self) -> None:
        self.transport.close()  # closing waits until the client has taken all that was written
        self._expect("reading", self._timeout)

    def data_received(self, data: bytes) -> None:
        if self.timeout_keep_alive_task:
            self.timeout_keep_alive_task.cancel()
        self._head_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError as error:
            self._refuse(fault_of(error))
            return
        if self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(head_too_long())
        elif not self._unanswered:
            self._expect("head", self._timeout)

    def _parse(self, data: bytes) -> None:
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 with its first POST, and the parser then leaves out the body.
                data = without_upgrade(self.parser, self.url, self.headers) + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)

    def _refuse(self, fault: BadHead) -> None:
        if not (self._unanswered and self._unanswered[0].response_started):
            body = problem_body(fault.status, f"The request is not valid HTTP/1.1: {fault.cause}")
            head = f"Content-Type: {PROBLEM}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[fault.status] + head.encode() + body)
        self._close()

    def on_headers_complete(self) -> None:
        check_head(self.parser, self.url, self.headers)
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            self._stop_expecting("head")
            super().on_headers_complete()
            self._unanswered.append(self.cycle)
            self.headers = []  # or trailers would pass for headers

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self.scope["state"][ARRIVED] = time.perf_counter()
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered.popleft().body = bytearray()  # or an idle connection keeps a body that was refused
        cast(Gathering, self.transport).flush()
        super().on_response_complete()
        if self.transport.is_closing():
            self._close()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has sent a whole request and closed its side still gets the answer."""
        if self._unanswered and not self.cycle.more_body:
            self.cycle.keep_alive = False
        else:
            self._close()
        return True

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect("reading", self._timeout)

    def resume_writing(self) -> None:
        super().resume_writing()
        if not self.transport.is_closing():
            self._stop_expecting("reading")

    def timeout_keep_alive_handler(self) -> None:
        self._close()

    def shutdown(self) -> None:
        self.server_state.lame_duck = True  # for any connection that was being accepted
        self.retire(LAST_CALL)  # the next reply is the last
        self.loop.call_later(LAST_CALL, super().shutdown)
