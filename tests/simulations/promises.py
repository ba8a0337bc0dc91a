"""How often each promise of the real trainer fails, and how much it gives away.

python -m tests.simulations.promises [RUNS]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from paceptron.guarantees.promises import Recall
from paceptron.learning.options import Options
from paceptron.learning.recipe import Candidate, Lift, Recipe
from paceptron.learning.trainer import train
from tests.samples import dataset

PLAIN = Recipe([Candidate(step=0.1, passes=3)], folds=2)
MEMORISER = Recipe([Candidate(step=3, passes=10, lift=Lift(200, gamma=0.5))], folds=2)


@dataclass(frozen=True)
class Population:
    draw: Callable  # (rng, rows) to X and y
    table: Callable | None = None  # (rng) to a training table, where that is not a plain sample
    rows: int = 400
    classes: tuple = ("no", "yes")
    recipe: Recipe = PLAIN
    recall: Recall | None = None
    new_rows: int = 20_000  # A model's true risk is its error on so many, which a rare class needs more of.


def two_clouds(rng, rows, gap=2.6, share=0.5):
    y = (rng.random(rows) < share).astype(np.intp)
    return rng.normal(size=(rows, 2)) + np.outer(y, [gap, 0]), y


def long_tail(rng, rows):
    """Two common classes, and twenty with a tenth of the rows between them that nothing tells apart."""
    y = rng.choice(22, rows, p=[0.45] * 2 + [0.005] * 20)
    return rng.normal(size=(rows, 2)) + np.outer(y % 2, [7, 0]), y


def customers(rng, rows):
    """Their place in eight dimensions tells them apart, and says little of their class."""
    X, y = two_clouds(rng, rows, gap=1.5)
    return np.hstack([X, rng.normal(size=(rows, 6))]), y


def visits(rng):
    X, y = customers(rng, 200)
    owner = np.repeat(np.arange(200), 5)
    return replace(dataset(X[owner] + rng.normal(0, 0.02, (1000, 8)), y[owner]), groups=owner)


def copied(rng):
    X, y = customers(rng, 300)
    rows = np.repeat(np.arange(300), rng.integers(1, 6, 300))
    return dataset(X[rows], y[rows])


def blank_forms(rng, rows):
    """Four cases in ten are alike in every feature, on the wrong side for their class."""
    X, y = two_clouds(rng, rows, gap=5)
    blank = rng.random(rows) < 0.4
    X[blank], y[blank] = 0, 1
    return X, y


def three_questions(rng, rows):
    X = rng.integers(2, size=(rows, 3)).astype(float)
    return X, (rng.random(rows) < 0.1 + 0.8 * X[:, 0]).astype(np.intp)


def rare_positives(rng, rows):
    return two_clouds(rng, rows, gap=2.5, share=0.06)


POPULATIONS = {
    "Two plain classes": Population(two_clouds),
    "A long tail of rare classes": Population(long_tail, classes=tuple(f"k{n}" for n in range(22))),
    "Five rows a customer, by group": Population(customers, visits, recipe=MEMORISER),
    "Rows copied up to five times": Population(customers, copied, recipe=MEMORISER),
    "Four rows in ten coincide": Population(blank_forms, rows=600),
    "Only eight possible rows": Population(three_questions),
    "A class of 6%": Population(rare_positives, rows=2500, new_rows=300_000),
    "The same, with a recall of 0.9": Population(
        rare_positives, rows=2500, new_rows=300_000, recall=Recall(1, 0.9)
    ),
}


@dataclass(frozen=True)
class Outcome:
    """A column for each run."""

    risks: np.ndarray
    bounds: np.ndarray
    sets_failed: np.ndarray  # a row for each class
    recalls: np.ndarray
    single_label: np.ndarray


def simulate(population, runs, epsilon=0.05, delta=0.05, seed=0):
    rng = np.random.default_rng(seed)
    X, y = population.draw(rng, population.new_rows)
    found = []
    for run in range(runs):
        if population.table:
            data = population.table(rng)
        else:
            data = dataset(*population.draw(rng, population.rows), population.classes)
        options = Options(run, epsilon=epsilon, delta=delta, recall=population.recall)
        model = train("", data, population.recipe, options).model
        scores, guarantee = model.scores(X), model.report.guarantee
        predicted = model.rule.predicted(scores)
        sets = model.rule.members(model.rule.log_probabilities(scores), predicted)
        misses = [1 - sets[y == index, index].mean() for index in range(len(population.classes))]
        found.append(
            (
                np.mean(predicted != y),
                guarantee.risk_bound,
                np.greater(misses, list(guarantee.epsilon.values())),
                np.mean(predicted[y == 1] == 1),
                np.mean(sets.sum(axis=1) == 1),
            )
        )
    return Outcome(*(np.array(column).T for column in zip(*found, strict=True)))


def main(runs):
    print("| Table | Risk bound false | Mean risk | Mean bound | A set's promise false | Recall false |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, population in POPULATIONS.items():
        outcome = simulate(population, runs)
        recall = f"{np.mean(outcome.recalls < population.recall.share):.1%}" if population.recall else ""
        cells = (
            f"{np.mean(outcome.risks > outcome.bounds):.1%}",
            f"{outcome.risks.mean():.3f}",
            f"{outcome.bounds.mean():.3f}",
            f"{outcome.sets_failed.mean(axis=1).max():.1%}",
        )
        print("|", " | ".join([name, *cells, recall]), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 400)
