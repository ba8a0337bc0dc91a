"""The record of predictions at one and at ten million rows: writing, looking up, and expiring beside feedback."""

import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import md5

import numpy as np
import orjson

from benchmarks.contestants import WORK
from benchmarks.stress import seconds
from paceptron.monitoring import labelled_cases, record
from paceptron.monitoring.cases import Cases, labelled
from paceptron.monitoring.database import Database
from paceptron.monitoring.record import ROWS_A_STEP, Prediction, Record
from service.runtime.recorder import PAUSE_SECONDS

SIZES = 1_000_000, 10_000_000
NAMES = tuple(f"x{column}" for column in range(10))
FEATURES = orjson.dumps(np.random.default_rng(0).normal(size=len(NAMES)).round(4).tolist())
ANSWER = orjson.dumps(
    {"prediction": "no", "confidence": 0.987654321, "prediction_set": ["no"], "warnings": []}
)
DAYS, FILLING_ROWS, EXPIRING_ROWS = 30, 100_000, 100_000


def _id(number: int) -> str:
    """In no order, which is the hardest for the index."""
    return md5(str(number).encode()).hexdigest()


def _write(database: Database, start: int, rows: int, moment: float) -> None:
    made = [
        Prediction("m", _id(n), moment, "v", None, NAMES, FEATURES, ANSWER)
        for n in range(start, start + rows)
    ]
    record.write(database, made, DAYS, 2 * max(SIZES))


def _look_up(database: Database, number: int) -> None:
    with database.reading() as sql:
        if len(Record.read(sql).of_id(sql, "m", _id(number))) != 1:
            raise RuntimeError("A row is missing from the record.")


def _feedback(database: Database, done: threading.Event) -> list[float]:
    times: list[float] = []
    while not done.wait(0.01):
        case = Cases(NAMES, [str(len(times))], [labelled("no", FEATURES)])
        times.append(seconds(partial(labelled_cases.add, database, "m", case, 10**6)))
    return times


def _expire(database: Database) -> None:
    while record.expire(database, DAYS):
        time.sleep(PAUSE_SECONDS)


def _figures(size: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=WORK) as folder, ThreadPoolExecutor(1) as sender:
        database, done = Database(f"sqlite:///{folder}/record.db"), threading.Event()
        for start in range(0, size, FILLING_ROWS):
            _write(database, start, FILLING_ROWS, time.time() if start >= EXPIRING_ROWS else 0)
        yield f"{database.files[0].stat().st_size / 2**20:,.0f}"
        starts = range(size, size + 10 * ROWS_A_STEP, ROWS_A_STEP)
        steps = [seconds(partial(_write, database, start, ROWS_A_STEP, time.time())) for start in starts]
        yield f"{ROWS_A_STEP / np.median(steps):,.0f}"
        numbers = np.random.default_rng(0).integers(EXPIRING_ROWS, size, 1000).tolist()
        lookups = 1000 * np.array([seconds(partial(_look_up, database, number)) for number in numbers])
        yield f"{np.median(lookups):.2f} / {lookups.max():.1f}"
        waits = sender.submit(_feedback, Database(f"sqlite:///{folder}/record.db"), done)
        try:
            yield f"{EXPIRING_ROWS / seconds(partial(_expire, database)):,.0f}"
        finally:
            done.set()
        yield f"{1000 * max(waits.result()):,.0f}"


def at_scale() -> list[list[str]]:
    heading = ["Rows", "File, MiB", "Written a second", "Lookup, median / slowest, ms", "Expired a second"]
    return [[*heading, "Slowest feedback meanwhile, ms"], *([f"{size:,}", *_figures(size)] for size in SIZES)]
