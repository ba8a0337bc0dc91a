"""The quick share of the simulations. A wide delta makes a false promise show in few runs."""

import numpy as np
import pytest
from scipy.stats import binom

from tests.simulations.gate import rows_to_promotion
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
