"""A pickled model in a process of its own, where it may be slow, print, crash or not be thread-safe."""

import json
import os
import subprocess
import sys
import threading
import weakref
from importlib import metadata
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, NotLoadable

SETTING = "PACEPTRON_ALLOW_PYTHON"
HOST = Path(__file__).with_name("host.py")
LOADING_SECONDS = 120
# Workers already use every core, and a library's idle threads would spin against them.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def is_allowed() -> bool:
    return os.environ.get(SETTING, "").lower() == "true"


def python_version() -> str:
    """The part of Python's version on which a pickled function's bytecode depends."""
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _end(process: "subprocess.Popen[bytes]", owner: int, *channels: Connection) -> None:
    for channel in channels:
        channel.close()
    if os.getpid() == owner:  # a forked copy leaves the process to its parent
        process.kill()
        process.wait()


class _Process:
    def __init__(self) -> None:
        self.owner = os.getpid()
        (self._channel, theirs), (lifeline, held) = Pipe(), Pipe(duplex=False)
        descriptors = theirs.fileno(), lifeline.fileno()
        # The model gets none of the service's keys. What it prints may hold feature values, and so goes nowhere.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PACEPTRON_")}
        with theirs, lifeline:
            process = subprocess.Popen(
                [sys.executable, "-P", HOST, *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",  # so that a model which needs a file of its author's fails at import, and not later
                env=ONE_THREAD | environment,
                pass_fds=descriptors,
                start_new_session=True,  # so that it outlasts a Ctrl-C for the requests in flight
            )
        self.end = weakref.finalize(self, _end, process, self.owner, self._channel, held)

    @property
    def is_ready(self) -> bool:
        """Between calls there is nothing to read, unless the process has ended."""
        return self.owner == os.getpid() and self.end.alive and not self._channel.poll()

    def ask(self, seconds: float, *parts: bytes) -> dict[str, Any]:
        """The reply to a message. After any interruption the process is ended, as its reply would come too late."""
        reply = None
        try:
            for part in parts:
                self._channel.send_bytes(part)
            if not self._channel.poll(seconds):
                return {"failure": f"it gave no answer in {seconds:.0f} seconds"}
            reply = self._channel.recv_bytes()
            return dict(json.loads(reply))
        except (EOFError, OSError):
            return {"failure": "its process ended, as it does on a crash or for lack of memory"}
        finally:
            if reply is None:
                self.end()


class Hosted:
    """It is asked one thing at a time. Its process starts with the first, and again after a crash or a fork."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled
        self._process: _Process | None = None
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[type["Hosted"], tuple[bytes]]:
        return Hosted, (self.pickled,)

    def outputs(self, request: object, X: Floats, seconds: float) -> list[dict[str, Any]]:
        with self._turn:
            if not (self._process and self._process.is_ready):
                process = _Process()
                if failure := process.ask(LOADING_SECONDS, self.pickled).get("failure"):
                    process.end()
                    raise NotLoadable(f"The model's code does not load in a new process ({failure}).")
                self._process = process
            reply = self._process.ask(seconds, json.dumps(request).encode(), X.tobytes())
        if "failure" in reply:
            raise InvalidInput(f"The model's own code fails on these rows ({reply['failure']}).")
        return list(reply["outputs"])

    def close(self) -> None:
        with self._turn:
            if self._process:
                self._process.end()
