"""A database that release 7c8d671 wrote opens whole. `tests/released/record_database.py` made the fixtures."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict

import numpy as np
import psycopg
import pytest

import paceptron
from paceptron.guarantees.outcomes import COUNTED, OUTCOME, THIS_VERSION, UNKNOWN_VERSION
from paceptron.monitoring import labelled_cases, location
from paceptron.monitoring.database import Database
from paceptron.monitoring.monitor import Monitor
from paceptron.monitoring.verdict import PromiseTests
from tests.released.test_release import assert_holds
from tests.server import ROOT, environment

FIXTURES = ROOT / "tests/released/schema-1"
STATUSES = json.loads((FIXTURES / "statuses.json").read_text())
# It is killed as it is about to run the migration's last statement.
KILLED = """
import os, sys
from paceptron.monitoring import database
run = database.Transaction.run
database.Transaction.run = lambda *call: os.kill(os.getpid(), 9) if "SET version" in call[1] else run(*call)
database.Database(sys.argv[1]).try_writing()
"""


def connected(url):
    file = location.sqlite_file(url)
    return closing(sqlite3.connect(file) if file else psycopg.connect(url, autocommit=True))


@pytest.fixture
def released(url):
    with connected(url) as connection:
        if location.sqlite_file(url):
            connection.executescript((FIXTURES / "sqlite.sql").read_text())
        else:
            connection.execute((FIXTURES / "postgresql.sql").read_text())
    return url


def assert_as_released(url):
    for name, then in STATUSES.items():
        now = asdict(Monitor(Database(url)).status(paceptron.load(name, version=then["version"])))
        assert_holds(now, then | {"assumptions": now["assumptions"]})


def test_released_cases_keep_their_verdicts_and_their_ids(released):
    assert_as_released(released)
    assert labelled_cases.delete(Database(released), "tumor", ["7", "8.0"]) == 2
    assert Monitor(Database(released)).status(paceptron.load("tumor")).status == "no_alarm"


def test_replicas_may_start_it_at_once(released):
    with ThreadPoolExecutor(4) as replicas:
        list(replicas.map(assert_as_released, [released] * 4))


def test_one_that_is_killed_leaves_the_database_as_it_was(released):
    assert subprocess.run([sys.executable, "-c", KILLED, released], env=environment()).returncode == -9
    with connected(released) as connection:
        assert connection.execute("SELECT version FROM paceptron_schema").fetchall() == [(1,)]
        assert connection.execute("SELECT outcomes FROM paceptron_outcomes").fetchall()
    assert_as_released(released)


def test_evidence_that_only_just_sufficed_for_the_release_still_does():
    def first_alarm(answered_by):
        outcomes, tests = np.zeros(10, OUTCOME), PromiseTests.none(paceptron.load("tumor"))
        outcomes["use"], outcomes["in_set"], outcomes["answered_by"] = COUNTED, True, answered_by
        outcomes["label"][0] = 1
        for block in range(1, 1000):
            outcomes["block"] = block
            if (tests := tests.after(outcomes)).errors.broken:
                return block
        return None

    assert first_alarm(UNKNOWN_VERSION) < first_alarm(THIS_VERSION)
