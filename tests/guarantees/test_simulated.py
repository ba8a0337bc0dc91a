"""The quick share of the simulations. A wide delta makes a false promise show in few runs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from tests.simulations import decisions
from tests.simulations.gate import rare_rows_to_promotion, rows_to_promotion
from tests.simulations.promises import POPULATIONS, simulate

DELTA, RUNS = 0.2, 60


def at_most_delta(failures):
    """Whether so many failures are no evidence, at the 0.1% level, of a rate above delta."""
    return binom.sf(np.sum(failures) - 1, len(failures), DELTA) > 0.001


@pytest.mark.parametrize("name", POPULATIONS)
def test_each_promise_holds_and_none_is_vacuous(name):
    population = POPULATIONS[name]
    outcome = simulate(population, RUNS, epsilon=0.1, delta=DELTA)
    assert at_most_delta(outcome.risks > outcome.bounds)
    assert all(map(at_most_delta, outcome.sets_failed))
    assert np.mean(outcome.bounds - outcome.risks) < 0.1
    if population.recall:
        assert at_most_delta(outcome.recalls < population.recall.share)
        assert outcome.risks.mean() < 0.3


def test_the_gate_keeps_out_a_worse_model_however_often_it_is_tried_and_lets_in_an_equal():
    assert np.isfinite(rows_to_promotion(0.03, 0.05, runs=400, delta=DELTA)).mean() <= DELTA
    assert np.isfinite(rows_to_promotion(0.03, 0.03, runs=50)).mean() > 0.9


@pytest.mark.parametrize("name", decisions.CASES)
def test_each_promise_about_a_decision_holds(name):
    population, options = decisions.CASES[name]
    false, shares = decisions.simulate(
        replace(population, new_rows=100_000), replace(options, delta=DELTA), 30
    )
    assert all(map(at_most_delta, false.values()))
    assert shares.mean() > 0.2


def test_the_gate_keeps_out_a_blind_model_and_lets_in_a_twin():
    def promoted(scorer):
        return [
            rare_rows_to_promotion(np.random.default_rng(seed), scorer, None, None) < np.inf
            for seed in range(20)
        ]

    assert sum(promoted("blind")) <= 1
    assert sum(promoted("twin")) >= 18
