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

from benchmarks.contestants import GROUPS, OURS, WORK, Contestant, Server, own_core, started
from benchmarks.questions import Question, ask, await_answer, question

# By contestant, then by figure, such as "tumor rate 16" or "tumor json".
Results = dict[str, dict[str, float]]


class Load(NamedTuple):
    rows: int  # in a request
    kinds: int  # different requests
    connections: int


LOADS = {"single": Load(rows=1, kinds=100, connections=16), "batch": Load(rows=1000, kinds=4, connections=4)}


def wrk(
    server: Server,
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


def _single_rows(
    server: Server, contestant: Contestant, model: str, seconds: int
) -> Iterator[tuple[str, float]]:
    questions = [question(model, contestant.forms[0], 1, seed) for seed in range(LOADS["single"].kinds)]
    for count in contestant.connections:
        rate, p99 = wrk(server, questions, count, seconds)
        yield f"{model} rate {count}", rate
        yield f"{model} p99 {count}", p99


def _batches(server: Server, contestant: Contestant, model: str, seconds: int) -> Iterator[tuple[str, float]]:
    batch = LOADS["batch"]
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
                start = time.perf_counter() - began
                for model in models:
                    await_answer(server, question(model, contestant.forms[0], 1))
                    yield from _single_rows(server, contestant, model, seconds)
                if not contestant.only_single_rows:
                    yield f"{models[0]} start", start
                    yield f"{models[0]} memory", server.mebibytes()
                    for model in models:
                        yield from _batches(server, contestant, model, seconds)


def through_gateway(server: Server, rounds: int, seconds: int) -> dict[str, float]:
    """The same loads on the shipped models of a Compose stack that is up already."""
    figures: dict[str, list[float]] = defaultdict(list)
    for model in GROUPS["shipped"] * rounds:
        for measure in _single_rows, _batches:
            for figure, value in measure(server, OURS, model, seconds):
                figures[figure].append(value)
    return {figure: median(values) for figure, values in figures.items()}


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
