"""How often the promises about a decision fail: precision, recall, automatic errors and the tables of trade-offs.

python -m tests.simulations.decisions [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from paceptron.guarantees.outcomes import outcomes_of, promises_of, wrong
from paceptron.guarantees.promises import Cutoff, Recall
from paceptron.learning.options import Options
from paceptron.learning.trainer import train
from tests.samples import dataset
from tests.simulations.promises import PLAIN, Population, customers, two_clouds, visits


def very_rare(rng, rows):
    return two_clouds(rng, rows, gap=3, share=0.015)


def mislabelled(rng, rows):
    """Classes that are easy to tell apart, but 3% of whose labels are flipped, however sure the row."""
    X, y = two_clouds(rng, rows, gap=3.5)
    return X, y ^ (rng.random(rows) < 0.03)


RARE = Population(very_rare, rows=12_000, new_rows=1_000_000)
CASES = {
    "A class of 1.5%, threshold 0.1, limit 0.005": (RARE, Options(threshold=Cutoff(1, 0.1), max_error=0.005)),
    "The same, with a recall of 0.8 for the threshold": (
        RARE,
        Options(recall=Recall(1, 0.8), max_error=0.005),
    ),
    "Five rows a customer, by group, limit 0.25": (
        Population(customers, visits, new_rows=200_000),
        Options(max_error=0.25),
    ),
    "120 held-out rows, limit 0.1": (
        Population(two_clouds, rows=300, new_rows=200_000),
        Options(held_out=0.4, max_error=0.1),
    ),
    "2,000 held-out rows, limit 0.05": (
        Population(two_clouds, rows=5000, new_rows=200_000),
        Options(held_out=0.4, max_error=0.05),
    ),
    "6,000 held-out rows, 3% of labels flipped, limit 0.05": (
        Population(mislabelled, rows=15_000, new_rows=200_000),
        Options(held_out=0.4, max_error=0.05),
    ),
}


def rate(failed):
    return failed.mean() if len(failed) else 0


def false_promises(model, X, y):
    """Whether each promise is false of the population, by name, and the share of it that is answered automatically."""
    scores, guarantee, tables = model.scores(X), model.report.guarantee, model.report.trade_offs
    outcomes = outcomes_of(model.rule, scores, y)
    errors, false = wrong(outcomes), {}
    for promise in promises_of(model):
        if promise.kind in ("precision", "automatic"):
            false[promise.kind, promise.index, promise.review] = (
                rate(errors[promise.concerns(outcomes)]) > promise.limit
            )
    for index, least in enumerate(guarantee.recall_bound.values()):
        false["recall", index] = 1 - rate(errors[y == index]) < least

    at = model.schema.classes.index(tables.label)
    log_p = model.rule.log_probabilities(scores)
    p, own, confidences = np.exp(log_p[:, at]), y == at, model.rule.confidences(log_p, outcomes["predicted"])
    false["thresholds",] = any(
        1 - rate(~own[p >= line.threshold]) < line.precision_bound
        or rate(p[own] >= line.threshold) < line.recall_bound
        for line in tables.thresholds
    )
    false["limits",] = any(
        rate(errors[confidences >= line.confidence]) > line.max_error
        for line in tables.limits
        if line.confidence is not None
    )
    return false, 1 - outcomes["review"].mean()


def simulate(population, options, runs, seed=0):
    """For each kind of promise, whether its most often false one was so in each run; and the automatic shares."""
    rng, found = np.random.default_rng(seed), []
    X, y = population.draw(rng, population.new_rows)
    for run in range(runs):
        data = population.table(rng) if population.table else dataset(*population.draw(rng, population.rows))
        found.append(false_promises(train("", data, PLAIN, replace(options, seed=run)).model, X, y))
    worst = {}
    for key in found[0][0]:
        failures = np.array([false[key] for false, _ in found])
        worst[key[0]] = max(worst.get(key[0], failures), failures, key=np.sum)
    return worst, np.array([share for _, share in found])


def main(runs):
    print(
        "| Table | Precision | Recall bound | Limit | Automatic share | A threshold's line | A limit's line |"
    )
    print("| --- " * 7 + "|")
    for name, (population, options) in CASES.items():
        false, shares = simulate(population, options, runs)
        columns = [
            *map(false.get, ["precision", "recall", "automatic"]),
            shares,
            false["thresholds"],
            false["limits"],
        ]
        print("|", " | ".join([name, *(f"{column.mean():.1%}" for column in columns)]), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 400)
