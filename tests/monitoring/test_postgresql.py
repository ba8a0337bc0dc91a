"""A PostgreSQL that is frozen, slow, in another encoding, or wrongly named."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from paceptron.errors import InvalidInput
from paceptron.monitoring import postgresql
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Silent, Unavailable
from paceptron.monitoring.export import csv_parts
from paceptron.monitoring.monitor import Monitor
from tests.monitoring.clouds import add, body_of, clouds
from tests.monitoring.postgres import PASSWORD
from tests.server import eventually
from tests.service.raw import needs_proc


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(postgresql, "QUIET_SECONDS", 0.1)
    monkeypatch.setattr(postgresql, "IDLE_QUIET_SECONDS", 1.0)


@needs_proc
def test_a_frozen_server_gets_a_queue_of_feedback_refused_until_it_thaws(start_server, store, cluster):
    server = start_server("--models", store, PACEPTRON_DATABASE=cluster.new_url())
    body = body_of(clouds(1, 10))

    def send(_=None):
        return server.post("/feedback/clouds", json=body, timeout=30)

    assert send().status_code == 200
    with cluster.frozen(), ThreadPoolExecutor(40) as clients:
        for reply in clients.map(
            send, range(40)
        ):  # One after another, their deadlines would take over a minute.
            assert reply.status_code == 503
            assert "does not answer" in reply.json()["detail"]
        assert "paceptron_monitoring_up 0.0" in server.get("/metrics").text
    eventually(lambda: send().status_code == 200)
    eventually(lambda: "paceptron_monitoring_up 1.0" in server.get("/metrics").text)


def test_a_write_is_given_up_when_only_its_own_process_freezes(cluster, hasty):
    def write():
        with Database(cluster.new_url()).writing() as sql:
            ((process,),) = sql.run("SELECT pg_backend_pid()")
            with cluster.frozen(process):
                rows = [(str(row), bytes(10_000)) for row in range(1000)]  # more than a socket holds
                sql.run_each("INSERT INTO paceptron_layouts VALUES (?, ?)", rows)

    with pytest.raises(Silent):
        write()


def test_a_server_that_is_at_work_may_be_quiet_for_longer(cluster, hasty):
    with Database(cluster.new_url()).reading() as sql:
        assert sql.run("SELECT 7 FROM pg_sleep(2)") == [(7,)]


@pytest.mark.parametrize(("encoding", "held"), [("SQL_ASCII", "é東京"), ("LATIN1", "é")])
def test_other_encodings(cluster, model, encoding, held):
    database = Database(cluster.new_database(encoding))
    add(database, clouds(1, 1).assign(id=held, colour="赤"))
    assert Monitor(database).status(model).feedback.rows == 1
    _, line = "".join(csv_parts(database, model)).splitlines()
    assert line.startswith(f"{held},")
    assert "赤" in line
    if "東京" not in held:
        with pytest.raises(InvalidInput, match="encoding cannot hold"):
            add(database, clouds(2, 1).assign(id="東京"))
        assert database.write_trouble is None


def test_a_failure_to_connect_names_its_cause_and_nothing_of_the_url(cluster):
    cluster.run("CREATE ROLE guarded LOGIN PASSWORD 'another'")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            # No resolver is asked about a name with spaces.
            f"postgresql://tests:{PASSWORD}@no%20such%20place/postgres": "host's name is not known",
            f"postgresql://tests:{PASSWORD}@127.0.0.1:{closed.getsockname()[1]}/postgres": "port is wrong",
            cluster.url(user="guarded"): "password is wrong",
            cluster.url(user="stranger"): "user is wrong",
            cluster.url(database="misspelt"): "no database of that name",
            f"postgresql://tests:{PASSWORD}%ff@/postgres?host={cluster.folder}": "not well formed",
        }
        for url, cause in causes.items():
            with pytest.raises(Unavailable, match=cause) as raised:
                add(Database(url), clouds(1, 1))
            private = PASSWORD, "place", "127.0.0.1", "guarded", "stranger", "misspelt", str(cluster.folder)
            assert [word for word in private if word in str(raised.value)] == []
