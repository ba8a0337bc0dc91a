"""The recipes that docs/operations.md prints, run outside their container."""

import itertools
import os
import re
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paceptron.monitoring.database import Database
from paceptron.monitoring.labelled_cases import LabelledCases
from paceptron.monitoring.monitor import Monitor
from tests.monitoring.clouds import add, clouds, flipped
from tests.server import ROOT, environment

CONTAINER = "docker compose run --rm -T --entrypoint python models"


class Place:
    """An empty database, with the recipes for its kind."""

    def __init__(self, folder, name, cluster):
        page = (ROOT / "docs/operations.md").read_text()
        section = page.split("\n### PostgreSQL\n" if cluster else "\n### SQLite\n")[1]
        self.recipes = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
        self.folder, self.volume = folder, folder / name
        self.volume.mkdir()
        url = cluster.new_database() if cluster else f"sqlite:///{self.volume}/paceptron.db"
        programs = f"{cluster.programs}{os.pathsep}" if cluster else ""
        self.database = Database(url)
        self.environment = environment(PACEPTRON_DATABASE=url, PATH=programs + os.environ["PATH"])

    def _run(self, recipe):
        script = recipe.replace("/database/", f"{self.volume}/").replace(
            CONTAINER, shlex.quote(sys.executable)
        )
        assert "docker" not in script.split()
        subprocess.run(script, shell=True, cwd=self.folder, env=self.environment, check=True, timeout=60)

    def back_up(self):
        self._run(self.recipes[0])

    def restore(self):
        self._run(self.recipes[1])

    def counts(self):
        """The number of cases, by each of three tables."""
        with self.database.reading() as sql:
            ((cases,),) = sql.run("SELECT COUNT(*) FROM paceptron_cases")
            ((paged,),) = sql.run("SELECT SUM(cases) FROM paceptron_pages")
            return cases, paged, LabelledCases.read(sql, "clouds").cases


@pytest.fixture(params=["sqlite", "postgresql"])
def places(request, tmp_path):
    cluster = request.getfixturevalue("cluster") if request.param == "postgresql" else None
    return [Place(tmp_path, name, cluster) for name in ("live", "new")]


def test_a_backup_under_writes_is_one_snapshot(places, model):
    (live, new), done, small = places, threading.Event(), clouds(2, 3)
    add(live.database, clouds(1, 10_000))

    def write():
        for request in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            add(live.database, small.assign(id=small.id + f"-{request}"))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            live.back_up()
        finally:
            done.set()
    writer.result()
    new.restore()
    (cases,) = set(new.counts())
    assert 10_000 < cases <= live.counts()[0]
    add(new.database, clouds(3, 5))
    assert Monitor(new.database).status(model).feedback.stored == cases + 5


def test_after_a_restore_in_place_the_verdict_is_of_the_stored_cases(places, model):
    live = places[0]
    monitor = Monitor(live.database)
    add(live.database, clouds(1, 50))
    live.back_up()
    add(live.database, flipped(clouds(2, 50)))
    assert monitor.status(model).status == "broken"
    live.restore()
    add(live.database, clouds(2, 50))  # which brings every counter back to where it was
    assert monitor.status(model) == Monitor(live.database).status(model)
    assert monitor.status(model).status == "no_alarm"


def test_a_backup_that_is_cut_short_or_empty_replaces_nothing(places, tmp_path):
    live = places[0]
    add(live.database, clouds(1, 2000))
    live.back_up()
    (backup,) = tmp_path.glob("backup.*")
    for size in backup.stat().st_size - 1000, backup.stat().st_size // 2, 0:
        os.truncate(backup, size)
        with pytest.raises(subprocess.CalledProcessError):
            live.restore()
    assert live.counts() == (2000, 2000, 2000)
