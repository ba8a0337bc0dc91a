"""False alarms and delays under each way in which labels come: `python -m tests.simulations.labelling [RUNS]`.

A version whose promises are all true answers 2,000 rows a day, of which one in ten is positive. The status is read
after every request. In further runs the missed cases double from the eleventh day, with the same answers.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from paceptron.guarantees.certify import HeldOut, certify
from paceptron.guarantees.independence import Sample
from paceptron.guarantees.outcomes import THIS_VERSION, outcomes_of, promises_of, wrong
from paceptron.guarantees.promises import Promises
from paceptron.guarantees.sampling import mix_of
from paceptron.monitoring.days import Day
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.testable import TrafficMixes, assess
from paceptron.monitoring.verdict import PromiseTests
from tests.simulations.gate import any_model

SHARE, GAP, HELD_OUT, ROWS_A_DAY = 0.1, 2.5, 4000, 2000
SOUND_DAYS, CHANGE_DAY, LAST_DAY, LATE = 30, 10, 100, 7


def answered(rng, rule, rows):
    y = (rng.random(rows) < SHARE).astype(np.intp)
    scores = np.outer(
        GAP * (GAP * y + rng.normal(size=rows)) - GAP**2 / 2 + np.log(SHARE / (1 - SHARE)), [0, 1]
    )
    return (scores, y) if rule is None else outcomes_of(rule, scores, y)


@cache
def sound_version(seed, max_error):
    """The first version, each on held-out rows of its own, whose promises all hold on 200,000 fresh rows."""
    rng, model = np.random.default_rng([seed, 1]), any_model()
    while True:
        held_out = HeldOut(
            *answered(rng, None, HELD_OUT), model.schema.classes, [Sample(np.arange(HELD_OUT), "")]
        )
        certificate = certify(held_out, 1.0, Promises(max_error=max_error))
        model = replace(
            model, rule=certificate.rule, report=replace(model.report, **vars(certificate.measurements))
        )
        truth = answered(rng, model.rule, 200_000)
        parts = ((promise, truth[promise.concerns(truth)]) for promise in promises_of(model))
        if all(promise.fails(own).sum() <= promise.limit * len(own) for promise, own in parts):
            return model


def flagged(day):
    return day["predicted"] == 1


def audited(rng, day):
    return rng.random(len(day)) < 0.05


@dataclass(frozen=True)
class Way:
    requests: (
        Callable  # (rng, a day's outcomes) to the rows of each request, with the days after which it comes
    )
    is_dated: bool = False
    delay: int = 0
    max_error: float | None = None


def late_rest(rng, day):
    return [(flagged(day), 0), (~flagged(day), LATE)]


WAYS = {
    "Every row, at once": Way(lambda rng, day: [(day["label"] >= 0, 0)]),
    "Only flagged rows": Way(lambda rng, day: [(flagged(day), 0)]),
    "Flagged rows, and a 5% audit of the rest": Way(lambda rng, day: [(flagged(day) | audited(rng, day), 0)]),
    "Rows for review, and a 5% audit of the rest": Way(
        lambda rng, day: [(day["review"] | audited(rng, day), 0)], max_error=0.02
    ),
    "Flagged rows at once, the rest a week late": Way(late_rest),
    "The same, with times": Way(late_rest, is_dated=True),
    "The same, with times and a label delay": Way(late_rest, is_dated=True, delay=LATE),
    "A day's labels in two files by outcome, with times and a delay of a day": Way(
        lambda rng, day: [(day["label"] == 1, 1), (day["label"] == 0, 1)], is_dated=True, delay=1
    ),
    "Errors at once, the rest a week late, with times and a label delay": Way(
        lambda rng, day: [(wrong(day), 0), (~wrong(day), LATE)], is_dated=True, delay=LATE
    ),
}


def with_misses_doubled(rng, day):
    """More of the rows that are not flagged are positive, each like one of those that were."""
    missed, cleared = (np.flatnonzero(~flagged(day) & (day["label"] == label)) for label in (1, 0))
    day[rng.choice(cleared, len(missed), replace=False)] = day[missed]
    return day


def day_of_alarm(seed, way, last_day, change_day=np.inf):
    """The day on which the status is first `broken`, or infinity."""
    rng, model = np.random.default_rng(seed), sound_version(seed, way.max_error)
    tests, drift, days, due, block = PromiseTests.none(model), Drift.none(model), [], {}, 0
    for today in range(1, last_day + 1):
        day = answered(rng, model.rule, ROWS_A_DAY)
        day = with_misses_doubled(rng, day) if today > change_day else day
        day["day"], day["is_dated"], day["answered_by"] = today * way.is_dated, way.is_dated, THIS_VERSION
        days.append(Day(today, model.version, mix_of(day, np.ones(len(day)), 2).tolist(), {}))
        drift.rows += len(day)
        drift.answers[:2] += np.bincount(day["predicted"], minlength=2)
        for rows, wait in way.requests(rng, day):
            due.setdefault(today + wait, []).append(day[rows])
        for request in due.pop(today, ()):
            request["block"] = block = block + 1
            tests = tests.after(request)
            now = tests.through(today - way.delay - 1 if way.delay else np.inf)
            if now.broken and any(
                one.broken for one in assess(model, now, TrafficMixes(model, drift, days)).findings
            ):
                return today
    return np.inf


def main(runs):
    print(
        "| How labels come | False `broken` | Doubled misses caught | Median days |\n| --- | --- | --- | --- |"
    )
    for name, way in WAYS.items():
        false = np.isfinite([day_of_alarm(seed, way, SOUND_DAYS) for seed in range(runs)])
        delays = (
            np.array([day_of_alarm(seed, way, LAST_DAY, CHANGE_DAY) for seed in range(runs // 4)])
            - CHANGE_DAY
        )
        caught = delays[np.isfinite(delays) & (delays > 0)]
        median = f"{np.median(caught):.0f}" if len(caught) else ""
        print(f"| {name} | {false.mean():.1%} | {len(caught)} of {len(delays)} | {median} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
