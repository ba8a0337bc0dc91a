"""Flask, a WSGI app, on an ASGI server.

The event loop gathers each body before Flask sees it, and hands out each reply afterwards, so a stalled
client holds a socket and some of a byte budget, but no thread.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import RequestTimeout

from service.runtime import wsgi
from service.runtime.admission import REFUSAL, SMALL_REPLY_BYTES, Admission, Busy, placer
from service.runtime.grouping import Groups, Passes
from service.runtime.keys import Keys
from service.settings import Settings
from service.telemetry import log

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# A key of a scope's state, for the time at which the connection had received the whole body.
ARRIVED = "arrived"
WHOLE = "wsgi.input_terminated"  # where it is false, werkzeug checks what it reads against Content-Length
PROBES = ("/health/live", "/health/ready")
LINGER_SECONDS = 5


class Late(RequestTimeout):
    description = "The body did not arrive in time. Send it again, or send it in smaller parts."


class Bridge:
    def __init__(self, app: WSGIApplication, settings: Settings) -> None:
        self.app, self.max_bytes, self.timeout = app, settings.max_bytes, settings.body_timeout
        self.keys = Keys(settings)
        self.admission = Admission(settings, placer.get())
        passes = Passes.of(app)
        self.groups = passes and Groups(passes, self.admission)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = wsgi.environ_of(scope)
        reply = await self._answer(scope, environ, receive)
        refusal = environ.get(REFUSAL)
        still_coming = not environ[WHOLE] and ARRIVED not in scope["state"]
        # A client that is refused as busy will be back, and connecting again would add to the load.
        if still_coming and (refusal is not Busy or "HTTP_EXPECT" in environ):
            reply.headers.append((b"connection", b"close"))
        if not still_coming and len(reply.parts) == 1 and len(reply.parts[0]) <= SMALL_REPLY_BYTES:
            await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
            await send({"type": "http.response.body", "body": reply.parts[0]})
            return
        await self._deliver(reply, send)
        if still_coming and refusal is not Late:
            await _linger(scope, receive)
        await send({"type": "http.response.body"})

    async def _answer(self, scope: Message, environ: WSGIEnvironment, receive: Receive) -> wsgi.Reply:
        request, body = object(), None
        try:
            # Most bodies come with their heads, and a timer is a good part of a small request's cost.
            async with nullcontext() if ARRIVED in scope["state"] else asyncio.timeout(self.timeout):
                body = await self._gather(environ, receive, request)
        except TimeoutError:
            environ[REFUSAL] = Late
        environ[WHOLE] = body is not None
        environ[log.ARRIVED_AT] = scope["state"].get(ARRIVED) or time.perf_counter()
        try:
            if self.groups and body and (place := self.groups.join(environ, body)) and (reply := await place):
                return reply
            if self.groups and environ.get(REFUSAL) is Busy:
                return self.groups.refuse(environ)
            job = partial(wsgi.call, self.app, environ, body or b"")
            # A refusal that waited for its turn would hold a body which no budget counts.
            at_once = REFUSAL in environ or scope["path"].endswith(PROBES)
            return await self.admission.run(job, environ, body or b"", at_once)
        finally:
            self.admission.bodies.release(request)

    async def _gather(self, environ: WSGIEnvironment, receive: Receive, request: object) -> bytes | None:
        """The whole body, or None if the request has no key, is too long or is over the byte budget."""
        # The HTTP parser has already undone the chunking.
        chunked = environ.pop("HTTP_TRANSFER_ENCODING", None)
        length = int(environ.get("CONTENT_LENGTH", "").lstrip("0") or 0)
        environ["CONTENT_LENGTH"] = str(length)
        if not (length or chunked):
            return b""
        if not self.keys.admit(environ):
            return None
        budget, chunks, received, more = self.admission.bodies, list[bytes](), 0, True
        while length <= self.max_bytes:
            if not (
                budget.fits(length, request) if received else self.admission.has_room_for(length, request)
            ):
                environ[REFUSAL] = Busy
                return None
            if received:  # only what has come, so a sender that stalls early holds nothing
                budget.hold(received, request)
            if not more:
                return b"".join(chunks)
            message = await receive()
            if message["type"] == "http.disconnect":
                raise TimeoutError
            chunks.append(message["body"])
            received, more = received + len(message["body"]), message["more_body"]
            if chunked:
                length, environ["CONTENT_LENGTH"] = received, str(received)
        return None

    async def _deliver(self, reply: wsgi.Reply, send: Send) -> None:
        """Send the reply in slices, so that the deadline on an unread one is on its progress and not on its size."""
        budget, left = self.admission.replies, sum(map(len, reply.parts))
        try:
            budget.hold(left, reply)
            await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
            while reply.parts:
                part = reply.parts.popleft()
                for at in range(0, len(part), SMALL_REPLY_BYTES):
                    piece = part[at : at + SMALL_REPLY_BYTES]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                left -= len(part)
                budget.hold(left, reply)
        finally:
            budget.release(reply)


async def _linger(scope: Message, receive: Receive) -> None:
    """Read on for a while, since closing on a client that is still sending would reset it and lose the reply."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while ARRIVED not in scope["state"] and (await receive()).get("more_body"):
                pass
