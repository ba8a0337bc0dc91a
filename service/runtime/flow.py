"""How a connection's bytes flow: when it reads on, and when it writes."""

import asyncio
from collections.abc import Sized

from uvicorn.protocols.http.flow_control import FlowControl

GATHERED_BYTES = 16 * 1024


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
            self._loop.call_soon(self._flush)
        self._gathered += data
        if len(self._gathered) >= GATHERED_BYTES:
            self._flush()

    def _flush(self) -> None:
        data, self._gathered = self._gathered, b""
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def abort(self) -> None:
        self._transport.abort()

    def is_closing(self) -> bool:
        return self._transport.is_closing()
