"""A gunicorn worker that runs uvicorn."""

import asyncio
import gc
import os
import signal
import sys
from types import FrameType

import uvicorn
from gunicorn.workers import base

from service.runtime.connection import Connection


class Worker(base.Worker):  # type: ignore[misc]
    def run(self) -> None:
        sys.setswitchinterval(0.0003)  # the event loop gets its turn sooner while a long request runs
        gc.set_threshold(20_000)  # a batch makes thousands of lists, and no cycles
        # Once it has freed a block this large, glibc reuses smaller ones and does not map each anew.
        bytes(2**23)
        config = uvicorn.Config(
            self.wsgi,
            interface="asgi3",
            http=Connection,
            loop="uvloop",
            ws="none",
            lifespan="off",
            backlog=self.cfg.backlog,
            timeout_keep_alive=self.cfg.keepalive,
            callback_notify=self._heartbeat,
            timeout_notify=0,  # at each tick of uvicorn's clock, which is once a second
            proxy_headers=False,
            server_header=False,
            access_log=False,
            log_config=None,
            log_level="error",  # a client's mistake must not write to a stream that may block
        )
        uvicorn.Server(config).run(self.sockets)

    def handle_quit(self, sig: int, frame: FrameType | None) -> None:
        """Exit between two callbacks. Within a request, uvicorn would take the exit for that request's failure."""
        try:
            asyncio.get_running_loop().call_soon_threadsafe(super().handle_quit, sig, frame)
        except RuntimeError:  # no loop is running
            super().handle_quit(sig, frame)

    async def _heartbeat(self) -> None:
        self.notify()
        if not self.alive or os.getppid() != self.ppid:  # told to stop while starting, or the master is dead
            signal.raise_signal(signal.SIGTERM)
