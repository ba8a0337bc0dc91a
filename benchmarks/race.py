"""The interleaved run: each round starts every server in turn, on one core, with wrk on another."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.contestants import EMPTY, GROUPS, WORK, Contestant, Running, own_core, started
from benchmarks.questions import Question, ask, await_answer, question

# By contestant, then by figure, such as "tumor single".
Results = dict[str, dict[str, float]]


class Load(NamedTuple):
    rows: int  # in a request
    kinds: int  # different requests
    connections: int


LOADS = {"single": Load(rows=1, kinds=100, connections=16), "batch": Load(rows=1000, kinds=4, connections=4)}


def wrk(
    server: Running,
    questions: Sequence[Question],
    connections: int,
    seconds: int,
    ready: Callable[[], object] = lambda: None,
) -> tuple[float, float]:
    """Requests a second and p99 in milliseconds. Every reply must be one that was checked beforehand."""
    with tempfile.TemporaryDirectory() as folder:
        for number, asked in enumerate(questions, 1):
            Path(folder, f"{number}.request").write_bytes(asked.raw())
            Path(folder, f"{number}.reply").write_bytes(ask(server, asked))
        options = [
            "-t1",
            f"-c{connections}",
            f"-d{seconds}",
            "--timeout=30",
            f"-s{Path(__file__).with_name('load.lua')}",
        ]
        ready()
        output = subprocess.check_output(["wrk", *options, server.url, "--", folder, str(len(questions))])
    found = json.loads(output.splitlines()[-1])
    if found["failed"]:
        raise RuntimeError(f"{found['failed']} requests to {questions[0].path} failed or got a wrong answer.")
    return found["rate"], found["p99"]


def _rates(
    server: Running, contestant: Contestant, models: list[str], seconds: int
) -> Iterator[tuple[str, float]]:
    single, batch = LOADS["single"], LOADS["batch"]
    for model in models:
        questions = [question(model, contestant.forms[0], 1, seed) for seed in range(single.kinds)]
        await_answer(server, questions[0])
        rate, p99 = wrk(server, questions, single.connections, seconds)
        yield f"{model} single", rate
        yield f"{model} p99", p99
    yield f"{models[0]} memory", server.mebibytes()
    for model in models if contestant.name != EMPTY.name else ():
        for form in contestant.forms:
            questions = [question(model, form, batch.rows, seed) for seed in range(batch.kinds)]
            rate, _ = wrk(server, questions, batch.connections, seconds)
            yield f"{model} {'binary' if form == 'binary' else 'json'}", rate * batch.rows


def _lap(contestant: Contestant, core: int, seconds: int) -> Iterator[tuple[str, float]]:
    for group, members in GROUPS.items():
        if models := [model for model in members if model in contestant.models]:
            first = question(models[0], contestant.forms[0], 1)
            began = time.perf_counter()
            with started(contestant, core, group) as server:
                await_answer(server, first)
                yield f"{models[0]} start", time.perf_counter() - began
                yield from _rates(server, contestant, models, seconds)


def race(contestants: Sequence[Contestant], rounds: int, seconds: int) -> Results:
    """The median of each figure over the rounds. Every reading is also saved in rounds.json as it comes."""
    figures: dict[str, dict[str, list[float]]] = {
        contestant.name: defaultdict(list) for contestant in contestants
    }
    with own_core() as core:
        for number in range(rounds):
            for contestant in contestants[:: -1 if number % 2 else 1]:
                print(
                    f"Round {number + 1} of {rounds}: {contestant.name} ({contestant.environment})",
                    file=sys.stderr,
                )
                for figure, value in _lap(contestant, core, seconds):
                    figures[contestant.name][figure].append(value)
                (WORK / "rounds.json").write_text(json.dumps(figures, indent=1))
    return {
        name: {figure: median(values) for figure, values in found.items()} for name, found in figures.items()
    }
