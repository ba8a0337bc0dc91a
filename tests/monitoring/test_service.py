"""Monitoring on real servers, with the commands beside them, and with a database that fails."""

import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.monitor import Monitor
from paceptron_cli import main
from tests.monitoring.clouds import add, body_of, clouds, flipped, rows_of
from tests.monitoring.postgres import PASSWORD
from tests.server import environment, eventually

SEEDS = itertools.count(100)


def predict(server, frame):
    reply = server.post("/predict/clouds", json={"instances": rows_of(frame)})
    assert reply.status_code == 200
    return reply.json()["predictions"]


def is_warned(server):
    answers = predict(
        server, clouds(next(SEEDS), 2)
    )  # new rows, since the same ones again and again are drift
    return all("guarantee_broken" in str(answer["warnings"]) for answer in answers)


def gauge(server, name):
    lines = server.get("/metrics").text.splitlines()
    return [float(line.split()[-1]) for line in lines if line.startswith(f'paceptron_{name}{{model="clouds"')]


def test_replicas_agree_and_what_was_acknowledged_survives_a_kill(start_server, store, url, command):
    first, second = (start_server("--models", store, PACEPTRON_DATABASE=url) for _ in range(2))
    predict(first, clouds(1, 300))
    predict(second, clouds(2, 200))
    eventually(lambda: first.get("/monitor/clouds").json()["traffic"]["rows"] == 500)
    assert not is_warned(second)

    assert first.post("/feedback/clouds", json=body_of(flipped(clouds(3, 50)))).status_code == 200
    pid = first.process.pid
    for process in pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        os.kill(process, signal.SIGKILL)
    eventually(lambda: is_warned(second))
    assert (gauge(second, "guarantee_broken"), gauge(second, "feedback_rows")) == ([1], [50])
    assert (
        json.loads(command("monitor", "clouds", "--json"))["feedback"]
        == second.get("/monitor/clouds").json()["feedback"]
    )
    assert "BROKEN" in command("monitor", "clouds", "--check", status=1)

    assert "no_alarm" in command("monitor", "clouds", "--reset")
    eventually(lambda: not is_warned(second))
    predict(second, clouds(4, 100).assign(c=1e5))
    assert second.stop() == 0  # with its last counts stored
    assert "drifted: 'c'" in command("monitor", "clouds")


def test_exported_feedback_trains_a_candidate_that_later_feedback_promotes(
    command, database, tmp_path, store
):
    add(database, flipped(clouds(1, 600)))
    command("feedback", "clouds", "-o", tmp_path / "labelled.csv")
    command(
        "train",
        "clouds",
        "--data",
        tmp_path / "labelled.csv",
        "--target",
        "y",
        "--algorithm",
        "classic",
        "--stage",
    )
    add(database, flipped(clouds(2, 100)))
    candidate = json.loads(command("monitor", "clouds", "--json"))["candidate"]
    assert candidate["verdict"] == "no_worse"
    assert 100 <= candidate["rows"] < 500
    command("models", "promote", "clouds")
    assert command("monitor", "clouds").startswith(f"clouds {candidate['version']}: no_alarm")
    assert "1 of 2" in command("feedback", "clouds", "--delete", "case-1-0", "unknown")
    assert "599" in command("feedback", "clouds", "--keep", 100)


def test_predictions_go_on_while_the_database_is_locked(start_server, store, url, database):
    server = start_server("--models", store, PACEPTRON_DATABASE=url)
    add(database, clouds(1, 10))
    with database.writing() as sql:
        sql.run("UPDATE paceptron_feeds SET room = room")
        assert len(predict(server, clouds(2, 70))) == 70
        refused = server.post("/feedback/clouds", json=body_of(clouds(3, 10)))
        assert (refused.status_code, refused.json()["detail"]) == (503, "The monitoring database is locked.")
        assert refused.headers["Retry-After"]
        assert server.get("/monitor/clouds").json()["feedback"]["rows"] == 10
    assert server.post("/feedback/clouds", json=body_of(clouds(3, 10))).json()["added"] == 10
    eventually(lambda: server.get("/monitor/clouds").json()["traffic"]["rows"] == 70)


def test_a_service_outlives_its_postgresql(start_server, store, cluster):
    server = start_server("--models", store, PACEPTRON_DATABASE=cluster.new_url())
    server.post("/feedback/clouds", json=body_of(flipped(clouds(1, 50))))
    eventually(lambda: is_warned(server))
    cluster.stop()
    try:
        eventually(lambda: "paceptron_monitoring_up 0.0" in server.get("/metrics").text.splitlines())
        assert is_warned(server)
        refused = server.post("/feedback/clouds", json=body_of(clouds(2, 10)))
        assert refused.status_code == 503
    finally:
        cluster.start()
    assert server.post("/feedback/clouds", json=body_of(clouds(2, 10))).json()["added"] == 10
    eventually(lambda: "monitoring_resumed" in [line["event"] for line in server.log()])
    assert PASSWORD not in refused.text + server.stdout.read_text() + server.stderr.read_text()


def test_a_full_database_refuses_a_request_whole(tmp_path, model, monkeypatch):
    url, connect = f"sqlite:///{tmp_path}/small.db", sqlite3.connect

    def connect_to_a_small_disk(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 40")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_to_a_small_disk)
    add(Database(url), clouds(1, 10))
    with pytest.raises(Unavailable, match="is full"):
        add(Database(url), clouds(2, 5000))
    assert Monitor(Database(url)).status(model).feedback.stored == 10


def test_a_deleted_case_leaves_the_file(command, url, database):
    add(database, clouds(1, 20).assign(colour=["secret", *["red"] * 19]))
    command("feedback", "clouds", "--delete", "case-1-0")
    assert "secret" not in command("feedback", "clouds", "-o", "-")
    for file in database.files:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert b"secret" not in file.read_bytes()


def test_a_newer_schema_is_refused(command, database):
    with database.writing() as sql:
        sql.run("UPDATE paceptron_schema SET version = 99")
    assert "has schema 99" in command("monitor", "clouds", status=1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("", "There is no monitoring database at"),
        ("off", "Monitoring is off"),
        (f"mysql://me:{PASSWORD}@localhost/db", "must be sqlite:///PATH"),
        (f"postgresql://me:{PASSWORD}%zz@/db?host=/nowhere", "cannot be reached"),
    ],
)
def test_the_command_says_why_it_has_no_database(setting, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PACEPTRON_DATABASE", setting)
    assert main(["monitor", "tumor"]) == 1
    error = capsys.readouterr().err
    assert message in error
    assert PASSWORD not in error
    assert not list(tmp_path.iterdir())


def test_making_the_app_opens_nothing(tmp_path):
    script = (
        "import sys, threading; from service.app import create_app; create_app();"
        "assert threading.active_count() == 1; assert not {'sqlite3', 'psycopg'} & set(sys.modules)"
    )
    variables = environment(PACEPTRON_DATABASE="sqlite:///here.db")
    subprocess.run([sys.executable, "-c", script], env=variables, cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())
