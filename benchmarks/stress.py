"""Paceptron alone: beside a heavy neighbour or a slow model, at ten times the rows, and with monitoring on and off."""

import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import median
from threading import Barrier

import numpy as np

from benchmarks.contestants import COMMAND, OURS, WORK, Running, own_core, started
from benchmarks.questions import PROBE, Question, ask, await_answer, photo, question, send, table
from benchmarks.race import LOADS, wrk

SLOW_CLIENTS = 8


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _repeat(server: Running, asked: Question, until: float, pause: float = 0) -> list[float]:
    times = []
    while time.monotonic() < until:
        times.append(seconds(partial(ask, server, asked)))
        if pause:
            time.sleep(pause)
    return times


def _neighbours(server: Running) -> Iterator[list[str]]:
    heavy = {
        "50,000 tumour rows as JSON": question("tumor", "rows", 50_000),
        "50,000 tumour rows as CSV": table(50_000),
        "50,000 digit rows as JSON": question("digit", "rows", 50_000),
        "12-megapixel photos": photo(4000, 3000),
    }
    for name, asked in heavy.items():
        until = time.monotonic() + 5
        with ThreadPoolExecutor(3) as clients:
            # The neighbour's replies go unchecked, since parsing them here would hold up the other two clients.
            questions = (
                Question(asked.path, asked.body, asked.headers),
                question("tumor", "paceptron", 1),
                PROBE,
            )
            _, *light = clients.map(partial(_repeat, server, until=until), questions)
        times = 1000 * np.concatenate(light)
        yield [
            f"Single rows and probes beside {name}",
            f"all {len(times):,} answered; p99 {np.percentile(times, 99):.0f} ms, slowest {times.max():.0f} ms",
        ]


def _growth(server: Running) -> Iterator[list[str]]:
    for name, make in ("JSON", partial(question, "tumor", "rows")), ("CSV", table):
        pair = list(map(make, (5000, 50_000)))
        small, large = np.median(
            [[seconds(partial(send, server, q)) for q in pair] for _ in range(9)], axis=0
        )
        yield [
            f"5,000 and 50,000 rows as {name}",
            f"{small:.3f} s and {large:.3f} s: {large / small:.1f} times",
        ]
    times, file = [], WORK / "rows.csv"
    for copies in 10, 100:
        file.write_bytes(table(10_000).body * copies)
        command = [COMMAND, "predict", "tumor", file, "-o", WORK / "answers.csv"]
        times.append(seconds(partial(subprocess.run, command, check=True, capture_output=True)))
    yield [
        "100,000 and 1,000,000 rows offline",
        f"{times[0]:.1f} s and {times[1]:.1f} s: {times[1] / times[0]:.1f} times",
    ]
    script = [COMMAND.with_name("python"), "offline.py", file, WORK / "answers.csv"]
    usual = seconds(partial(subprocess.run, script, check=True, cwd=WORK / "shipped"))
    file.unlink()
    yield ["The same million with pandas and scikit-learn", f"{usual:.1f} s"]


def stress() -> list[list[str]]:
    with started(OURS, None) as server:
        await_answer(server, PROBE)
        return [["Case", "Result"], *_neighbours(server), *_growth(server)]


def beside_a_slow_model(rounds: int, duration: int) -> list[list[str]]:
    """Latency on one worker while its slow Python model is idle and busy by turns. The two share one core."""
    light = {"Probes": PROBE, "Single tumour rows": question("tumor", "paceptron", 1)}
    slow = question("slow", "paceptron", 1)
    times: dict[tuple[str, int], list[float]] = {
        (name, count): [] for name in light for count in (0, SLOW_CLIENTS)
    }
    with (
        own_core() as core,
        started(OURS, core, "slow") as server,
        ThreadPoolExecutor(SLOW_CLIENTS + len(light)) as clients,
    ):
        for asked in slow, *light.values():
            await_answer(server, asked)
        for count in (0, SLOW_CLIENTS) * rounds:
            client = partial(clients.submit, _repeat, server, until=time.monotonic() + duration)
            # The light clients pause, so that what they wait for is not each other.
            running = {name: client(asked, pause=0.01) for name, asked in light.items()}
            busy = [client(slow) for _ in range(count)]
            for name, future in [*running.items(), *(("The slow model", future) for future in busy)]:
                times.setdefault((name, count), []).extend(future.result())
    heading = ["Requests", "Clients of the slow model", "Answered", "Median, ms", "p99, ms", "Slowest, ms"]
    return [
        heading,
        *(
            [
                name,
                str(count),
                f"{len(taken):,}",
                *(f"{1000 * t:,.1f}" for t in np.percentile(taken, [50, 99, 100])),
            ]
            for (name, count), taken in times.items()
        ),
    ]


def monitoring() -> list[list[str]]:
    single, batch = LOADS["single"], LOADS["batch"]
    rows, batches = (
        [question("tumor", "paceptron", load.rows, n) for n in range(load.kinds)] for load in (single, batch)
    )
    with_ids = [
        replace(asked, body=asked.body[:-1] + b',"id":"%s"}' % secrets.token_hex(16).encode())
        for asked in rows * 20
    ]
    off = {"PACEPTRON_DATABASE": "off"}
    return [
        ["Tumour requests", "With", "Rows a second lost"],
        ["Single rows", "Monitoring", _lost(rows, single.connections, {}, off)],
        ["JSON batches", "Monitoring", _lost(batches, batch.connections, {}, off)],
        [
            "Single rows with ids",
            "The record too",
            _lost(with_ids, single.connections, {"PACEPTRON_RECORD_DAYS": "1"}, {}),
        ],
    ]


def _lost(questions: list[Question], connections: int, on: dict[str, str], off: dict[str, str]) -> str:
    """Two servers share one core at the same time, so that the machine's changes of speed fall on both."""
    with own_core() as core, started(OURS, core, **on) as one, started(OURS, core, **off) as other:
        for server in one, other:
            await_answer(server, PROBE)
        with ThreadPoolExecutor(2) as clients:
            measure = partial(
                wrk, questions=questions, connections=connections, seconds=5, ready=Barrier(2).wait
            )
            rounds = [[rate for rate, _ in clients.map(measure, (one, other))] for _ in range(3)]
    return f"{median(1 - with_it / without for with_it, without in rounds):.1%}"
