"""The servers under test: what each needs, and how it starts on one core."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "bench"
COMMAND = WORK / "paceptron" / "bin" / "paceptron"
# Servers are started once for each group, so that no other group's model is in their start-up or memory.
GROUPS = {
    "shipped": ("tumor", "digit"),
    "imported": ("boosted",),
    "lightgbm": ("lightgbm",),
    "python": ("python",),
    "slow": ("slow",),
}
RACED = ("tumor", "digit", "boosted", "lightgbm", "python")
CONNECTIONS = (1, 4, 16, 64)

SKLEARN, LIGHTGBM, PANDAS = (f"{name}=={version(name)}" for name in ("scikit-learn", "lightgbm", "pandas"))
FASTAPI = ["fastapi==0.168.4", "uvicorn[standard]", "orjson"]
# Each server gets an environment of its own, so that none shares a library's memory with the benchmark itself.
# A peer's has only what its model needs, since scikit-learn and LightGBM import pandas wherever they find it.
ENVIRONMENTS = {
    "paceptron": [str(ROOT), SKLEARN, LIGHTGBM, PANDAS],
    "flask": [*(f"{name}=={version(name)}" for name in ("flask", "gunicorn", "marshmallow")), SKLEARN],
    "fastapi": [*FASTAPI, SKLEARN, LIGHTGBM],
    "fastapi-lightgbm": [*FASTAPI, LIGHTGBM],
    "fastapi-pandas": [*FASTAPI, SKLEARN, PANDAS],
    "mlserver": ["mlserver==1.7.1", "mlserver-sklearn==1.7.1", SKLEARN],
    "mlserver-lightgbm": ["mlserver==1.7.1", "mlserver-lightgbm==1.7.1", LIGHTGBM],
    "kserve": ["kserve==0.21.0", SKLEARN],
    "bentoml": ["bentoml==1.4.40", SKLEARN],
}
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "BENTOML_HOME": str(WORK / "bentoml-home"),
    "MLSERVER_HTTP_PORT": "{port}",
    "MLSERVER_GRPC_PORT": "0",
    "PACEPTRON_ALLOW_PYTHON": "true",
    "PACEPTRON_DATABASE": "{database}",
}
UVICORN = "uvicorn --factory --port {port} --no-access-log --log-level warning fastapi_app:"


@dataclass(frozen=True)
class Contestant:
    name: str
    environment: str
    command: str
    forms: tuple[str, ...] = ("rows",)  # of request; see benchmarks.questions
    peer: bool = True  # whether it predicts with the model's own library
    models: tuple[str, ...] = ("tumor", "digit", "boosted")
    connections: tuple[int, ...] = CONNECTIONS  # for single rows
    only_single_rows: bool = False
    settings: dict[str, str] = field(default_factory=dict)


def _mlserver_batching(environment: str, models: tuple[str, ...]) -> Iterator[Contestant]:
    """A start for each load, whose batch is full as soon as every connection has asked, so that none waits longer."""
    for count in CONNECTIONS[1:]:
        yield Contestant(
            "MLServer, adaptive batching",
            environment,
            "mlserver start .",
            ("tensor",),
            models=models,
            connections=(count,),
            only_single_rows=True,
            settings={"MLSERVER_MODEL_MAX_BATCH_SIZE": str(count), "MLSERVER_MODEL_MAX_BATCH_TIME": "0.02"},
        )


OURS = Contestant(
    "Paceptron",
    "paceptron",
    "paceptron serve --port {port}",
    ("paceptron", "binary"),
    peer=False,
    models=RACED,
)
USUAL = Contestant(
    "Usual Flask service", "flask", "gunicorn --no-control-socket -b 127.0.0.1:{port} usual_flask:app"
)
CONTESTANTS = (
    OURS,
    USUAL,
    Contestant(
        "FastAPI", "fastapi", UVICORN + "on_pipeline", models=("tumor", "digit", "boosted", "lightgbm")
    ),
    Contestant("FastAPI", "fastapi-pandas", UVICORN + "on_table", models=("python",)),
    Contestant(
        "FastAPI with the raw booster", "fastapi-lightgbm", UVICORN + "on_booster", models=("lightgbm",)
    ),
    Contestant("MLServer", "mlserver", "mlserver start .", ("tensor",)),
    Contestant("MLServer", "mlserver-lightgbm", "mlserver start .", ("tensor",), models=("lightgbm",)),
    *_mlserver_batching("mlserver", ("tumor", "digit", "boosted")),
    *_mlserver_batching("mlserver-lightgbm", ("lightgbm",)),
    Contestant(
        "KServe",
        "kserve",
        "python kserve_app.py --http_port {port} --enable_grpc false --enable_latency_logging false",
        ("tensor", "binary"),
    ),
    Contestant("BentoML", "bentoml", "bentoml serve bentoml_app:Pipelines --host 127.0.0.1 --port {port}"),
    Contestant(
        "BentoML, adaptive batching",
        "bentoml",
        "bentoml serve bentoml_app:Batching --host 127.0.0.1 --port {port}",
        connections=CONNECTIONS[1:],
        only_single_rows=True,
    ),
    Contestant("FastAPI with numpy", "fastapi", UVICORN + "on_numpy", peer=False, models=("tumor",)),
)


def entered_for(models: Collection[str]) -> list[Contestant]:
    """The contestants that serve any of `models`, each with only those."""
    narrowed = (replace(c, models=tuple(m for m in c.models if m in models)) for c in CONTESTANTS)
    return [contestant for contestant in narrowed if contestant.models]


def install(environments: set[str]) -> None:
    """Install what is missing, and Paceptron as it now is."""
    for name in sorted(environments):
        home, wanted = WORK / name, ENVIRONMENTS[name]
        stamp = home / "installed.json"
        if name == "paceptron" or not stamp.exists() or json.loads(stamp.read_text()) != wanted:
            print(f"Installing {name}", file=sys.stderr)
            if not (home / "bin" / "pip").exists():
                # The pip that comes with Python 3.11 finds no set of versions for MLServer.
                subprocess.run([sys.executable, "-m", "venv", "--upgrade-deps", home], check=True)
            subprocess.run([home / "bin" / "pip", "install", "--quiet", *wanted], check=True)
            stamp.write_text(json.dumps(wanted))


@dataclass(frozen=True)
class Server:
    url: str


@dataclass(frozen=True)
class Running(Server):
    process: subprocess.Popen[bytes]

    def mebibytes(self) -> float:
        """The proportional set size of the server and all its descendants, in which a shared page counts once."""
        total, family = 0, [self.process.pid]
        for pid in family:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                family += map(int, children.read_text().split())
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        return total / 1024


@contextmanager
def started(
    contestant: Contestant, core: int | None, group: str = "shipped", **changes: str
) -> Iterator[Running]:
    """Launch a server, held to `core` if one is given. It may not answer yet."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program, *arguments = shlex.split(contestant.command.format(port=port))
    pin = [] if core is None else ["taskset", "--cpu-list", str(core)]
    scratch = tempfile.TemporaryDirectory(dir=WORK)
    database = f"sqlite:///{scratch.name}/paceptron.db"
    settings = {name: value.format(port=port, database=database) for name, value in SETTINGS.items()}
    with (WORK / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [*pin, str(WORK / contestant.environment / "bin" / program), *arguments],
            cwd=WORK / group,
            env=os.environ | settings | contestant.settings | changes,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield Running(f"http://127.0.0.1:{port}", process)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(15)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        scratch.cleanup()


@contextmanager
def own_core() -> Iterator[int]:
    """A core for a server, while this process and its load keep to another."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        sys.exit("The benchmark needs two cores: one for the server, and one for its clients.")
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield min(allowed)
    finally:
        os.sched_setaffinity(0, allowed)
