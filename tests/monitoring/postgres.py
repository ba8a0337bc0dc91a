"""A PostgreSQL cluster of the tests' own, on a socket in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

PASSWORD = "hush-hush"


def find_programs():
    """The folder of `initdb`, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Cluster:
    def __init__(self, programs):
        self.programs, self.schemas = programs, 0
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="pg-"))  # short, as a socket's path must be
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=tests", "--encoding=UTF8", "--locale=C")
        (self.folder / "data/pg_hba.conf").write_text(
            "local all guarded scram-sha-256\nlocal all all trust\n"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True, timeout=120)

    def start(self):
        options = f"-c listen_addresses='' -c fsync=off -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    @contextmanager
    def frozen(self, *only):
        """With all of its processes stopped, or only those with these ids."""
        master = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        stopped = list(only or [master])
        try:
            _signal(stopped, signal.SIGSTOP)
            if not only:
                stopped += map(int, Path(f"/proc/{master}/task/{master}/children").read_text().split())
                _signal(stopped, signal.SIGSTOP)
            yield
        finally:
            _signal(stopped, signal.SIGCONT)

    def url(self, database="postgres", user="tests"):
        return f"postgresql://{user}:{PASSWORD}@/{database}?host={self.folder}"

    def run(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, encoding="UTF8"):
        self.schemas += 1
        self.run(f"CREATE DATABASE test_{self.schemas} TEMPLATE template0 ENCODING '{encoding}'")
        return self.url(f"test_{self.schemas}")

    def new_url(self):
        """With an empty schema of its own, which is far quicker to make than a database."""
        self.schemas += 1
        self.run(f"CREATE SCHEMA test_{self.schemas}")
        return f"{self.url()}&options=-csearch_path%3Dtest_{self.schemas}"


def _signal(processes, number):
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)
