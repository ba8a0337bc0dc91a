"""Requests of every form for a long time, half of them with bytes changed or cut off, from four clients."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from benchmarks.contestants import GROUPS, OURS, Running, started
from benchmarks.models import rows_and_labels
from benchmarks.questions import PROBE, Question, ask, await_answer, photo, question, send, table

FEEDBACK_SHARE = 0.05


def _good_questions() -> list[Question]:
    good = [
        question(model, form, count)
        for model in GROUPS["shipped"]
        for form in ("paceptron", "binary")
        for count in (1, 1, 50)
    ]
    good += [question("tumor", "rows", 3000), table(200), photo(400, 300), PROBE]
    good += [Question(path, b"", {}) for path in ("/metrics", "/monitor/tumor")]
    return [*good, Question("/predict/tumor?explain=true", good[0].body, {})]


def _feedback(rng: random.Random) -> Question:
    """New cases, labelled as the model would, so that its promise stands and its answers do not change."""
    X, labels = rows_and_labels("tumor")
    cases = [
        {"id": rng.randbytes(8).hex(), "features": X[row].tolist(), "label": str(labels[row])}
        for row in rng.sample(range(len(X)), 10)
    ]
    return Question(
        "/feedback/tumor", json.dumps({"cases": cases}).encode(), {"Content-Type": "application/json"}
    )


def _spoilt(asked: Question, rng: random.Random) -> Question:
    at = rng.randrange(len(asked.body))
    body = asked.body[:at] + rng.randbytes(2) + rng.choice([b"", asked.body[at + 2 :]])
    return replace(asked, path=asked.path + rng.choice(["", "", "", f"/{rng.random()}"]), body=body)


def _client(server: Running, good: list[Question], end: float, seed: int) -> Counter[int]:
    rng, statuses = random.Random(seed), Counter[int]()
    while time.monotonic() < end:
        asked = _feedback(rng) if rng.random() < FEEDBACK_SHARE else rng.choice(good)
        if asked.body and rng.random() < 0.5:
            reply, _ = send(server, _spoilt(asked, rng))
            statuses[reply.status] += 1
        else:
            ask(server, asked)
            statuses[200] += 1
    return statuses


def soak(minutes: int) -> list[list[str]]:
    good, memory = _good_questions(), []
    with started(OURS, None) as server, ThreadPoolExecutor(4) as clients:
        await_answer(server, PROBE)
        end = time.monotonic() + 60 * minutes
        counts = clients.map(partial(_client, server, good, end), range(4))
        while time.monotonic() < end:
            time.sleep(2)
            memory.append(server.mebibytes())
        statuses = sum(counts, Counter[int]())
        cases = json.loads(ask(server, Question("/monitor/tumor", b"", {})))["feedback"]["rows"]
    replies = "; ".join(f"{count:,} had status {status}" for status, count in sorted(statuses.items()))
    half = len(memory) // 2
    return [
        [f"Soak of {minutes} minutes", "Result"],
        ["Replies", replies],
        ["Labelled cases counted", f"{cases:,}"],
        ["Most memory, first / second half, MiB", f"{max(memory[:half]):.0f} / {max(memory[half:]):.0f}"],
    ]
