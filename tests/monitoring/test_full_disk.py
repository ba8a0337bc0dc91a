"""A disk that is really full, under the database and under the store."""

import errno
import itertools
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from paceptron.errors import StoreError
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import DiskFull
from paceptron.store import Store
from tests.monitoring.clouds import add, body_of, clouds
from tests.samples import publish_toy
from tests.server import eventually
from tests.service.raw import needs_proc

SEEDS = itertools.count()


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as file, pytest.raises(OSError) as raised:  # noqa: PT011
        all(file.write(bytes(2**16)) for _ in range(1000))
    assert raised.value.errno == errno.ENOSPC


def bulky(rows):
    """Long ids in no order, so that a delete changes pages all over the index."""
    frame = clouds(next(SEEDS), rows)
    return frame.assign(id=(frame.c.astype(str).str[::-1] + frame.id).str.ljust(190, "x"))


def send(server, rows=1000):
    return server.post("/feedback/clouds", json=body_of(bulky(rows)))


def is_up(server):
    return "paceptron_monitoring_up 1.0" in server.get("/metrics").text


def events(server):
    return [line["event"] for line in server.log() if line["event"].startswith("monitoring_")]


def test_feedback_fills_the_disk_and_keep_makes_room(start_server, store, disk, paceptron):
    setting = {"PACEPTRON_DATABASE": f"sqlite:///{disk}/cases.db"}
    server, stored = start_server("--models", store, **setting), 0
    while (reply := send(server, 500)).status_code == 200:
        stored += 500
    assert (reply.status_code, is_up(server)) == (503, False)
    assert "is full" in reply.json()["detail"]
    eventually(lambda: events(server))
    assert (send(server, 1).status_code, is_up(server)) == (503, False)

    run = paceptron("feedback", "clouds", "--keep", 1000, "--models", store, env=setting)
    assert run.stdout == f"Cases deleted: {stored - 1000:,}.\n", run.stderr
    eventually(lambda: is_up(server) and len(events(server)) > 1)
    assert events(server) == ["monitoring_failed", "monitoring_resumed"]
    assert send(server, 5000).json()["added"] == 5000


@pytest.mark.parametrize("shrinks", [True, False])
def test_room_can_be_made_again_and_again_when_something_else_fills_the_disk(disk, shrinks):
    """Nothing has the database open meanwhile, so even reading it needs room."""
    url = f"sqlite:///{disk}/cases.db"
    if not shrinks:
        with closing(sqlite3.connect(disk / "cases.db")) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    for _ in range(26):
        add(Database(url), bulky(1000))
    for most, deleted in (13_000, 13_000), (1000, 13_000):
        fill(disk)
        with pytest.raises(DiskFull):
            add(Database(url), bulky(1000))
        assert labelled_cases.keep_newest(Database(url), "clouds", most) == deleted
        assert add(Database(url), bulky(1000)).added == 1000


@needs_proc
def test_a_limit_on_a_files_size_is_reported_until_it_is_lifted(start_server, store, tmp_path):
    """This needs no right to mount."""
    server = start_server("--models", store, PACEPTRON_DATABASE=f"sqlite:///{tmp_path}/cases.db")
    assert send(server).status_code == 200
    master = server.process.pid
    worker = int(Path(f"/proc/{master}/task/{master}/children").read_text())
    before = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (2**17, before[1]))
    refused = send(server)
    assert (refused.status_code, is_up(server)) == (503, False)
    assert "cannot be written" in refused.json()["detail"]
    resource.prlimit(worker, resource.RLIMIT_FSIZE, before)
    eventually(lambda: is_up(server) and len(events(server)) > 1)
    assert events(server) == ["monitoring_failed", "monitoring_resumed"]


def test_a_full_store_says_so_and_keeps_its_live_version(disk):
    live = publish_toy(disk)
    fill(disk)
    with pytest.raises(StoreError, match="No space left on device"):
        publish_toy(disk, ("no", "other"))
    assert Store(disk).load("toy").version == live
