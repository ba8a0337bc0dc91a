"""gunicorn's ASGI worker, with the deadlines and the error shape that it lacks.

This leans on methods private to gunicorn 27, which is why that version is pinned.
tests/service/test_connections.py covers each override.
"""

import asyncio
import gc
import sys
from typing import Any
from weakref import WeakSet

from gunicorn.asgi.protocol import ASGIProtocol
from gunicorn.workers import gasgi

from service.api.problems import PROBLEM, problem_body

# Seconds that a client has, once shutdown begins, to use a connection that it was about to use.
LAST_CALL = 0.5


class Connection(ASGIProtocol):  # type: ignore[misc]
    _unread: asyncio.TimerHandle | None = None

    def close_if_idle_for(self, seconds: float) -> None:
        """Close the connection unless a request's head is complete by then."""
        self._cancel_keepalive_timer()
        if self._current_request is None:
            self._keepalive_handle = self.worker.loop.call_later(seconds, self._keepalive_timeout)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.worker.connections.add(self)
        self.close_if_idle_for(self.app.timeout if self.worker.alive else LAST_CALL)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread = self.worker.loop.call_later(self.app.timeout, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._unread:
            self._unread.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.resume_writing()  # or a reply that was waiting for room would go on waiting

    def _will_close(self, request: Any, response_requires_close: bool) -> bool:
        unfinished = self._body_receiver is not None and not self._body_receiver._complete
        return bool(super()._will_close(request, response_requires_close or unfinished))

    def _is_websocket_upgrade(self, request: Any) -> bool:
        return False

    def _send_error_response(self, status: int, message: str, extra_headers: Any = ()) -> None:
        status = 400 if status == 501 else status  # an unknown transfer coding is the caller's mistake
        detail = (
            "The service failed." if status == 500 else f"The request is not valid HTTP/1.1: {message[:200]}"
        )
        body = problem_body(status, detail)
        head = f"HTTP/1.1 {status} {self._get_reason_phrase(status)}\r\nContent-Type: {PROBLEM}\r\n"
        self._safe_write(f"{head}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)


class Worker(gasgi.ASGIWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        gasgi.ASGIProtocol = Connection  # gunicorn has no setting for this
        self.connections: WeakSet[Connection] = WeakSet()
        sys.setswitchinterval(0.001)  # the event loop gets its turn sooner while a long request runs
        gc.set_threshold(20_000)  # a batch makes thousands of lists, and no cycles
        # The master, which has its own copy, takes this for the heartbeat's. Here it is the wait for a body.
        self.cfg.set("timeout", self.app.wsgi().timeout)
        # Once it has freed a block this large, glibc reuses read buffers and does not map each anew.
        bytes(2**22)
        super().init_process()

    def handle_exit_signal(self) -> None:
        super().handle_exit_signal()
        for connection in self.connections:
            connection.close_if_idle_for(LAST_CALL)
