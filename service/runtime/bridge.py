"""Flask, a WSGI app, on an ASGI server.

The event loop gathers each body before Flask sees it, and hands out each reply afterwards, so a stalled
client holds a socket and some room, but no thread.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import RequestTimeout

from service.api.access import Keys
from service.runtime import wsgi
from service.runtime.admission import REFUSAL, SMALL_REPLY_BYTES, Admission, Busy
from service.settings import Settings

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

PROBES = ("/health/live", "/health/ready")
LINGER_SECONDS = 5


class Late(RequestTimeout):
    description = "The body did not arrive in time. Send it again, or send it in smaller parts."


class Bridge:
    def __init__(self, app: WSGIApplication, settings: Settings) -> None:
        self.app, self.max_bytes, self.timeout = app, settings.max_bytes, settings.body_timeout
        self.keys = Keys(settings)
        self.admission = Admission(settings)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = wsgi.environ_of(scope)
        request = object()  # the holder of this request's share in each room
        try:
            body = await self._gather(environ, receive, request)
            unread = body is None
            # Where the body is not whole, werkzeug then checks what it reads against Content-Length.
            if not unread:
                environ["wsgi.input_terminated"] = True
            reply = await self.admission.run(
                partial(wsgi.call, self.app, environ, body or b""), at_once=scope["path"].endswith(PROBES)
            )
            del body
        finally:
            self.admission.bodies.release(request)
        if unread:
            reply.headers.append((b"connection", b"close"))
        try:
            await self._deliver(reply, send, request)
        finally:
            self.admission.replies.release(request)
        if unread and environ.get(REFUSAL) is not Late:
            await _linger(receive)
        await send({"type": "http.response.body"})

    async def _gather(self, environ: WSGIEnvironment, receive: Receive, request: object) -> bytes | None:
        """The whole body, or None if it is refused. The app then tells the client why."""
        chunked = environ.pop("HTTP_TRANSFER_ENCODING", None)  # which the parser undoes
        declared = int(environ.get("CONTENT_LENGTH", "").lstrip("0") or 0)
        environ["CONTENT_LENGTH"] = str(1 if chunked else declared)
        if not (declared or chunked):
            return b""
        if not self.keys.admit(environ):
            return None
        room, chunks, size, more = self.admission.bodies, [], 0, True
        with suppress(TimeoutError):
            async with asyncio.timeout(self.timeout):
                while (expected := max(size, declared)) <= self.max_bytes:
                    if not room.fits(expected, request):
                        environ[REFUSAL] = Busy
                        return None
                    room.hold(size, request)
                    if not more:
                        return b"".join(chunks)
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise TimeoutError
                    chunks.append(message["body"])
                    size, more = size + len(message["body"]), message["more_body"]
                    if chunked:
                        environ["CONTENT_LENGTH"] = str(size)
                return None
        environ[REFUSAL] = Late
        return None

    async def _deliver(self, reply: wsgi.Reply, send: Send, request: object) -> None:
        """In slices, so that the deadline on an unread reply is one on progress and not on its size."""
        left = sum(map(len, reply.parts))
        self.admission.replies.hold(left, request)
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        while reply.parts:
            self.admission.replies.hold(left, request)
            part = reply.parts.popleft()
            for at in range(0, len(part), SMALL_REPLY_BYTES):
                piece = part[at : at + SMALL_REPLY_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            left -= len(part)


async def _linger(receive: Receive) -> None:
    """Closing on a client that is still sending would reset the connection, and lose it the reply."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
