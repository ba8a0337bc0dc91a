"""One worker on one core, sent three times what it can answer by clients that do not wait for each other."""

import asyncio
import re
import resource
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import mean, median
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.contestants import OURS, Running, own_core, started
from benchmarks.questions import PROBE, Question, ask, await_answer, question, table
from benchmarks.race import wrk
from benchmarks.stress import seconds

TIMES_CAPACITY = 3
SECONDS = 12
PATIENCE = 60  # seconds, after which a request counts as unanswered
LENGTH = re.compile(rb"content-length: (\d+)")


class Flood:
    """Requests at a fixed rate, each on an idle connection, or on a new one if none is idle."""

    def __init__(self, server: Running, asked: Question) -> None:
        self._address, self._request = urlsplit(server.url), asked.raw()
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.statuses = Counter[int | None]()  # None for no reply
        self.answered_in_time = 0

    async def run(self, rate: float) -> None:
        began = time.monotonic()
        async with asyncio.TaskGroup() as requests:
            for number in range(round(rate * SECONDS)):
                await asyncio.sleep(began + number / rate - time.monotonic())
                requests.create_task(self._count(began + SECONDS))
        for _, writer in self._idle:
            writer.close()

    async def _count(self, end: float) -> None:
        try:
            status = await asyncio.wait_for(self._exchange(), PATIENCE)
        except (OSError, EOFError):
            status = None
        self.statuses[status] += 1
        if status == 200 and time.monotonic() <= end:
            self.answered_in_time += 1

    async def _exchange(self) -> int:
        if self._idle:
            reader, writer = self._idle.pop()
        else:
            reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        writer.write(self._request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        await reader.readexactly(int(LENGTH.findall(head)[0]))
        if b"connection: close" in head:
            writer.close()
        else:
            self._idle.append((reader, writer))
        return int(head.split()[1])


def _watch(server: Running) -> tuple[list[float], list[float]]:
    """The milliseconds that probes take, each on a new connection, and the server's memory meanwhile."""
    probes, memory, end = [], [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        probes.append(1000 * seconds(partial(ask, server, PROBE)))
        memory.append(server.mebibytes())
        time.sleep(0.1)
    return probes, memory


class Round(NamedTuple):
    statuses: Counter[int | None]
    share_of_peak: float
    probes: list[float]
    memory: list[float]


def _round(core: int, asked: Question) -> Round:
    """One flood of a fresh server. The machine's speed wanders, so the peak is taken both before and after."""
    with started(OURS, core) as server, ThreadPoolExecutor(1) as watcher:
        await_answer(server, asked)
        before, _ = wrk(server, [asked], 4, 4)
        flood, watching = Flood(server, asked), watcher.submit(_watch, server)
        asyncio.run(flood.run(TIMES_CAPACITY * before))
        probes, memory = watching.result()
        after, _ = wrk(server, [asked], 4, 4)
    return Round(flood.statuses, flood.answered_in_time / SECONDS / mean([before, after]), probes, memory)


def _case(core: int, asked: Question, count: int) -> list[str]:
    rounds = [_round(core, asked) for _ in range(count)]
    statuses = sum((each.statuses for each in rounds), Counter[int | None]())
    shares = [each.share_of_peak for each in rounds]
    probes = [probe for each in rounds for probe in each.probes]
    early = max(max(each.memory[: len(each.memory) // 2]) for each in rounds)
    late = max(max(each.memory[len(each.memory) // 2 :]) for each in rounds)
    answered, refused = statuses[200], statuses[503]
    return [
        f"{answered:,} / {refused:,} / {statuses.total() - answered - refused:,}",
        f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})",
        f"{median(probes):.0f} / {max(probes):.0f}",
        f"{early:.0f} / {late:.0f}",
    ]


def overload(rounds: int) -> list[list[str]]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    cases = {
        "1,000 tumour rows as CSV": table(1000),
        "1,000 digit rows as JSON": question("digit", "rows", 1000),
        "1,000 tumour rows as JSON": question("tumor", "rows", 1000),
    }
    heading = [
        "Requests",
        "Answered / 503 / neither",
        "Answers a second, of the peak",
        "Probes, median / slowest, ms",
        "Memory, first / second half, MiB",
    ]
    with own_core() as core:
        return [heading, *([name, *_case(core, asked, rounds)] for name, asked in cases.items())]
