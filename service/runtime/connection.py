"""uvicorn's HTTP connection, with the deadlines, limits and error shape that it lacks.

uvicorn takes this class as a setting, but does not promise the attributes used here, so its version is pinned.
tests/service/test_connections.py covers each method.
"""

import asyncio
import time
from collections import deque
from typing import cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from service.api.problems import PROBLEM, problem_body
from service.runtime.bridge import ARRIVED, Bridge
from service.runtime.flow import Gathering, OneAtATime
from service.runtime.heads import (
    MAX_HEAD_BYTES,
    BadHead,
    check_head,
    fault_of,
    head_too_long,
    without_upgrade,
)

# Seconds that a client has, once shutdown begins, to use a connection that it was about to use.
LAST_CALL = 0.5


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
        self.transport.close()  # which waits until the client has taken all that was written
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
