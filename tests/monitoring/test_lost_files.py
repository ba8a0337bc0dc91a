"""An SQLite file that is deleted or replaced while it is in use."""

import itertools
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from paceptron.monitoring.cached_outcomes import CachedOutcomes
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Unavailable
from paceptron.monitoring.monitor import Monitor
from tests.monitoring.clouds import add, body_of, clouds, flipped
from tests.server import eventually


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cases.db"


def delete(file, ends=("", "-wal", "-shm")):
    for end in ends:
        Path(f"{file}{end}").unlink()


def ids_in(file):
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {case for (case,) in connection.execute("SELECT id FROM paceptron_cases")}


def test_whichever_files_are_deleted_what_is_acknowledged_is_on_disk(start_server, store, file):
    """Two replicas stand for two workers, since a test can choose between them."""
    servers = [start_server("--models", store, PACEPTRON_DATABASE=f"sqlite:///{file}") for _ in range(2)]
    kept, seeds = set(), iter(range(10_000))

    def is_acknowledged(server):
        frame = clouds(next(seeds), 5)
        status = server.post("/feedback/clouds", json=body_of(frame)).status_code
        assert status in (200, 503)
        kept.update(frame.id if status == 200 else ())
        return status == 200

    assert all(map(is_acknowledged, servers))
    for ends in ["", "-wal", "-shm"], [""], ["", "-wal"], ["-wal"], ["-shm"], ["-wal", "-shm"]:
        delete(file, ends)
        if "" in ends:
            kept.clear()
        eventually(lambda: all(map(is_acknowledged, servers)))
        assert ids_in(file) == kept, ends


def test_a_wal_that_is_deleted_under_load_loses_nothing(start_server, store, file):
    server = start_server("--models", store, "--workers", 3, PACEPTRON_DATABASE=f"sqlite:///{file}")
    (case,), numbers, kept, done = body_of(clouds(1, 1))["cases"], itertools.count(), set(), threading.Event()

    def load():
        while not done.is_set():
            one = case | {"id": f"case-{next(numbers)}"}
            if server.post("/feedback/clouds", json={"cases": [one]}).status_code == 200:
                kept.add(one["id"])

    def wait_for_more():
        enough = len(kept) + 40
        eventually(lambda: len(kept) > enough)

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(load) for _ in range(8)]
        try:
            for ends in ["-wal"], ["-wal", "-shm"]:
                wait_for_more()
                delete(file, ends)
            wait_for_more()
        finally:
            done.set()
    for client in clients:
        client.result()
    assert kept <= ids_in(file)


def test_a_write_whose_file_goes_meanwhile_is_not_acknowledged(file):
    database = Database(f"sqlite:///{file}")
    with pytest.raises(Unavailable, match="deleted or replaced"), database.writing():
        delete(file)
    add(database, clouds(1, 5))
    assert ids_in(file) == set(clouds(1, 5).id)


def test_a_file_moved_into_place_takes_over_and_the_one_moved_away_is_whole(file, tmp_path):
    database, old, other, new = Database(f"sqlite:///{file}"), clouds(1, 50), clouds(2, 5), clouds(3, 5)
    add(Database(f"sqlite:///{tmp_path}/other.db"), other)
    add(database, old)
    shutil.move(file, tmp_path / "old.db")
    shutil.move(tmp_path / "other.db", file)
    add(database, new)
    assert ids_in(file) == {*other.id, *new.id}
    assert ids_in(tmp_path / "old.db") == set(old.id)


def test_a_verdict_is_not_carried_over_to_a_new_file(file, model):
    database = Database(f"sqlite:///{file}")
    monitor = Monitor(database)
    for frame, verdict in [(flipped(clouds(1, 50)), "broken"), (clouds(1, 50), "no_alarm")] * 2:
        add(database, frame)
        assert monitor.status(model).status == verdict
        delete(file)


def test_what_was_scored_in_one_file_is_not_stored_in_the_next(file, model, monkeypatch):
    database, share = Database(f"sqlite:///{file}"), CachedOutcomes.share

    def share_too_late(board, database):
        delete(file)
        add(database, clouds(1, 50))
        share(board, database)

    add(database, flipped(clouds(1, 50)))
    with monkeypatch.context() as patch:
        patch.setattr(CachedOutcomes, "share", share_too_late)
        assert Monitor(database).status(model).status == "broken"
    assert Monitor(database).status(model).status == "no_alarm"
