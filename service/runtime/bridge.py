"""Flask, a WSGI app, on gunicorn's ASGI worker.

The event loop gathers each body before Flask sees it, so a stalled client costs a socket and no more.
Quick requests then run on the loop itself, with no hand-over. The others take turns on one thread,
so that they neither hold up the quick ones nor add up in memory.
"""

import asyncio
import gc
import io
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from service.settings import Settings

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Reply = tuple[Message, bytes]

TIMED_OUT = "paceptron.timed_out"  # in the environ of a request whose body did not arrive in time
FEW_BYTES = 4096
SMALL_BYTES = 512 * 1024
LARGE_AT_ONCE = 4
LINGER_SECONDS = 5
LITTER_BYTES = 4 * 2**20


def _environ(scope: Message) -> WSGIEnvironment:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": scope["path"].encode(errors="replace").decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope["headers"]:
        key = name.decode("latin-1").upper().replace("-", "_")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
            key = "HTTP_" + key
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    environ.pop("HTTP_TRANSFER_ENCODING", None)  # gunicorn has undone it
    return environ


def _is_quick(environ: WSGIEnvironment, body: bytes) -> bool:
    """Whether the work is sure to be short: a few kilobytes of JSON, and after them nothing but numbers.

    A small picture or workbook can unpack to a great deal, and an object or an explanation costs far more
    than a list of numbers.
    """
    if not body.startswith(b"{") or "multipart" in environ.get("CONTENT_TYPE", ""):
        return not body
    if len(body) > (FEW_BYTES if environ["QUERY_STRING"] else SMALL_BYTES) or b'"image"' in body[:FEW_BYTES]:
        return False
    head = environ.get("HTTP_INFERENCE_HEADER_CONTENT_LENGTH", "")  # binary tensors follow it
    end = int(head) if head.isdecimal() and len(head) < 10 else len(body)
    return body.find(b'"', FEW_BYTES, end) < 0 and body.find(b"{", FEW_BYTES, end) < 0


class Bridge:
    def __init__(self, app: WSGIApplication, settings: Settings) -> None:
        self.app, self.max_bytes, self.timeout = app, settings.max_bytes, settings.body_timeout
        self.thread = ThreadPoolExecutor(1)  # which starts with its first job, so after the fork
        self.large_bodies = asyncio.Semaphore(LARGE_AT_ONCE)
        self.litter = 0  # bytes of refused bodies since the last garbage collection

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ, chunks = _environ(scope), list[bytes]()
        too_long = int(environ.get("CONTENT_LENGTH", 0)) > self.max_bytes
        more = too_long or await self._gather(environ, receive, chunks, min(SMALL_BYTES, self.max_bytes))
        if more and not too_long and TIMED_OUT not in environ:
            async with self.large_bodies:  # the others wait unread, which holds their senders back
                more = await self._gather(environ, receive, chunks, self.max_bytes)
                await self._answer(environ, chunks, send)
        else:
            await self._answer(environ, chunks, send)
        if more and TIMED_OUT not in environ:
            # Closing on a client that is still sending would reset the connection, and lose it the reply.
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    while (await receive()).get("more_body"):
                        pass

    async def _gather(
        self, environ: WSGIEnvironment, receive: Receive, chunks: list[bytes], limit: int
    ) -> bool:
        """Add to `chunks` until the body ends or is over `limit`. Return whether there is more."""
        size, more, deadline = sum(map(len, chunks)), True, asyncio.get_running_loop().time() + self.timeout
        try:
            while more and size <= limit:
                if chunks:
                    async with asyncio.timeout_at(deadline):
                        message = await receive()
                else:  # Most bodies are here already, and gunicorn bounds this wait itself.
                    message = await receive()
                if message["type"] == "http.disconnect":
                    raise TimeoutError
                chunks.append(message["body"])
                size, more = size + len(message["body"]), message["more_body"]
        except TimeoutError:
            environ[TIMED_OUT] = True
            chunks.clear()
        return more

    async def _answer(self, environ: WSGIEnvironment, chunks: list[bytes], send: Send) -> None:
        body = b"".join(chunks)
        chunks.clear()
        environ["wsgi.input"] = io.BytesIO(body)
        environ.setdefault("CONTENT_LENGTH", str(len(body)))
        if _is_quick(environ, body):
            start, content = self._run(environ)
            # Other waiting requests get to run before any is sent, while the processor's caches are warm.
            await asyncio.sleep(0)
        else:
            start, content = await asyncio.get_running_loop().run_in_executor(self.thread, self._run, environ)
        if start["status"] >= 400:
            self._sweep(len(body))
        await send(start)
        # In slices, so that the deadline on an unread reply is one on progress and not on its size.
        for at in range(0, len(content) or 1, SMALL_BYTES):
            end = at + SMALL_BYTES
            await send(
                {"type": "http.response.body", "body": content[at:end], "more_body": end < len(content)}
            )

    def _sweep(self, size: int) -> None:
        """Flask's and marshmallow's errors make cycles that hold the body. Python counts objects, not bytes."""
        self.litter += size
        if self.litter > LITTER_BYTES:
            self.litter = 0
            gc.collect()

    def _run(self, environ: WSGIEnvironment) -> Reply:
        start: Message = {"type": "http.response.start"}
        parts: list[bytes] = []

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
            return parts.append

        result = self.app(environ, start_response)
        try:
            parts.extend(result)
        finally:
            if hasattr(result, "close"):
                result.close()
        return start, b"".join(parts)
