"""Running the app on gunicorn, with a worker for each CPU that the process may use."""

import gc
import math
import os
import shutil
import socket
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from paceptron.errors import SettingError
from service.settings import Settings

BACKLOG = 2048  # connections that wait to be accepted


class Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: object, options: dict[str, Any]) -> None:
        self.app, self.options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        return self.app


def _listen(host: str, port: int) -> socket.socket:
    """A listening socket. It is bound here, since gunicorn would retry for seconds and then give no advice."""
    try:
        return socket.create_server(
            (host.strip("[]"), port),
            backlog=BACKLOG,
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).split(" (")[0]
        raise SettingError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None


def _create_app(settings: Settings) -> WSGIApplication:
    from service.app import create_app  # imports numpy and prometheus_client, which read the environment

    return create_app(settings)


def serve(settings: Settings, factory: Callable[[Settings], WSGIApplication] = _create_app) -> None:
    """Load the models, then fork the workers, and run until SIGTERM or SIGINT."""
    master = os.getpid()
    scratch = tempfile.mkdtemp(
        prefix="paceptron-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    )
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
    for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ.setdefault(variable, "1")  # the workers already fill the CPUs
    warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on a picture's odd metadata
    try:
        gc.disable()
        # These import numpy, which reads the environment.
        from service.runtime.bridge import Bridge
        from service.runtime.worker import Worker

        app = Bridge(factory(settings), settings)
        gc.freeze()  # so that collections in a worker neither scan nor copy what it shares with the others
        gc.enable()
        listener = _listen(settings.host, settings.port)
        host = f"[{settings.host.strip('[]')}]" if ":" in settings.host else settings.host
        workers = settings.workers or usable_cpus()
        greeting = f"Paceptron is at http://{host}:{listener.getsockname()[1]} (workers: {workers})"
        options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "worker_class": Worker,
            "backlog": BACKLOG,
            "keepalive": settings.keepalive,
            "graceful_timeout": settings.graceful_timeout,
            "worker_tmp_dir": scratch,
            "control_socket_disable": True,  # it needs a writable home
            "loglevel": "warning",
            "when_ready": lambda _: print(greeting, file=sys.stderr, flush=True),
        }
        Gunicorn(app, options).run()
    finally:
        if os.getpid() == master:  # a worker also leaves through here
            shutil.rmtree(scratch, ignore_errors=True)


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _quotas(root: Path) -> Iterator[float]:
    """The CPU quota of our cgroup and of each above it, in version 1 or 2."""
    for membership in _words(root / "proc/self/cgroup"):
        controllers, _, group = membership.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        own = Path(group.lstrip("/"))
        for level in own, *own.parents:
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            match _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(
                folder / "cpu.cfs_period_us"
            ):
                case [quota, period] if quota.isdecimal():
                    yield int(quota) / int(period)


def usable_cpus(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([allowed, *_quotas(root)]))
