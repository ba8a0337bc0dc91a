import os
import shutil

import pytest

import paceptron
from paceptron.monitoring.database import Database
from tests.monitoring import postgres
from tests.monitoring.clouds import clouds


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
