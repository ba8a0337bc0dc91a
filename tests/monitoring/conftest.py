import os
import shutil
import subprocess
import sys

import pytest

import paceptron
from paceptron.monitoring.database import Database
from paceptron_cli import main
from service.app import create_app
from service.settings import Settings
from tests.monitoring import postgres
from tests.monitoring.clouds import clouds
from tests.server import ROOT

IN_A_NAMESPACE = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(scope="session")
def cluster():
    programs = postgres.find_programs()
    if not programs:
        stop = pytest.fail if os.environ.get("PACEPTRON_TEST_POSTGRES") == "required" else pytest.skip
        stop("PostgreSQL is not installed (apt-get install postgresql)")
    started = postgres.Cluster(programs)
    yield started
    started.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/monitoring.db"
    return request.getfixturevalue("cluster").new_url()


@pytest.fixture
def database(url):
    return Database(url)


@pytest.fixture(scope="session")
def trained_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clouds")
    paceptron.train("clouds", clouds(0, 1500), "y", models=folder, algorithm="classic", delta=0.01)
    return folder


@pytest.fixture
def store(trained_store, tmp_path):
    """A store with the model `clouds`, for one test to change."""
    return shutil.copytree(trained_store, tmp_path / "models")


@pytest.fixture(scope="session")
def model(trained_store):
    return paceptron.load("clouds", models=trained_store)


@pytest.fixture
def disk(tmp_path):
    """A file system of 30 MiB. None for a user who may mount one only in a user namespace."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=30m", "tmpfs", folder]
    if succeeds(mount):
        yield folder
        subprocess.run(["umount", "--lazy", folder], check=True)
    elif succeeds([*IN_A_NAMESPACE, *mount]):
        yield None
    else:
        pytest.skip("this system lets this user mount no small file system, even in a user namespace")


def succeeds(command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


def pytest_pyfunc_call(pyfuncitem):
    """Runs a test whose `disk` is None in a user namespace, where it gets a real one."""
    if pyfuncitem.funcargs.get("disk", True) is not None:
        return None
    folder = pyfuncitem.funcargs["tmp_path"] / "inside"
    command = [*IN_A_NAMESPACE, sys.executable, "-m", "pytest", "--basetemp", folder, pyfuncitem.nodeid]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    return True


@pytest.fixture
def open_client(store, url):
    """Makes a client of an app on the test's store and database, with further settings."""
    apps = []

    def client(**settings):
        apps.append(create_app(Settings(**{"models": store, "database": url} | settings)))
        return apps[-1].test_client()

    yield client
    for app in apps:
        app.extensions["watcher"].stop()


@pytest.fixture
def command(store, url, monkeypatch, capfd):
    """Runs the command beside the service, and returns what it printed."""
    monkeypatch.setenv("PACEPTRON_DATABASE", url)

    def run(*arguments, status=0):
        capfd.readouterr()
        assert main([*map(str, arguments), "--models", str(store)]) == status
        return "".join(
            line for text in capfd.readouterr() for line in text.splitlines(True) if '"event":' not in line
        )

    return run
