import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from paceptron_cli import main
from tests.samples import write_orchard
from tests.server import COMMAND, Client, Server, environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make an unreadable name, and one that differs between workers if they hold a date."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The shipped models on a real gunicorn, or the deployment that PACEPTRON_TEST_URL names."""
    if url := os.environ.get("PACEPTRON_TEST_URL"):
        yield Client(url)
        return
    started = Server(tmp_path_factory.mktemp("server"), "--workers", 2)
    yield started
    started.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts `paceptron serve` with further arguments and environment variables, for one test."""
    started = []

    def start(*arguments, **options):
        started.append(Server(tmp_path_factory.mktemp("server"), *arguments, **options))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture(scope="session")
def paceptron(tmp_path_factory):
    """Runs the command, by default in an empty folder. Takes `env` and the options of `subprocess.run`."""

    def run(*arguments, env=None, **options):
        defaults = {
            "cwd": tmp_path_factory.mktemp("cwd"),
            "capture_output": True,
            "text": True,
            "timeout": 600,
        }
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=environment(**env or {}), **defaults | options)

    return run


@pytest.fixture(scope="session")
def orchard_store(tmp_path_factory, paceptron):
    """A store with `orchard`, a model that the command trained on the table `orchard.csv` beside it."""
    folder = tmp_path_factory.mktemp("orchard")
    table = write_orchard(folder / "orchard.csv")
    run = paceptron("train", "orchard", "--data", table, "--target", "fruit", "--models", folder / "store")
    assert run.returncode == 0, run.stderr
    return folder / "store"


@pytest.fixture(scope="session")
def orchard_server(tmp_path_factory, orchard_store):
    started = Server(tmp_path_factory.mktemp("server"), "--models", orchard_store)
    yield started
    started.stop()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. Gives what it printed, if it exits with `status`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PACEPTRON_MODELS", raising=False)

    def run(*arguments, status=0):
        try:
            exited = main(list(map(str, arguments)))
        except SystemExit as leaving:
            exited = leaving.code
        printed = capsys.readouterr()
        assert exited == status, printed.out + printed.err
        return printed.out + printed.err

    return run
