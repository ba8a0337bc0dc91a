"""The sequential tests, against plain arithmetic and against streams whose true rate is known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paceptron.guarantees import sequential

BETS = [4, 2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32]


def plain_wealth(blocks, rate):
    """The mean wealth after each block, with no logarithms."""
    wealth, means = [0.0] * len(BETS), []
    for number, (events, rows) in enumerate(blocks, 1):
        stake = 1 / math.sqrt(number) - 1 / math.sqrt(number + 1)
        gains = [math.exp(bet * events) / (1 - rate + rate * math.exp(bet)) ** rows for bet in BETS]
        wealth = [(had + stake) * gain for had, gain in zip(wealth, gains, strict=True)]
        means.append(sum(wealth) / len(BETS))
    return means


BLOCK = st.integers(1, 10).flatmap(lambda rows: st.tuples(st.integers(0, rows), st.just(rows)))


@given(st.lists(BLOCK, min_size=2, max_size=8), st.floats(0.01, 0.99))
def test_both_recursions_match_plain_arithmetic(blocks, rate):
    events, rows = np.array(blocks, float).T
    first = sequential.after_block(sequential.no_evidence(), 1, events[0], rows[0], rate)
    rest = sequential.after_blocks(first, 2, events[1:], rows[1:], rate)
    assert sequential.e_value(np.vstack([first, rest])) == pytest.approx(plain_wealth(blocks, rate))


@pytest.mark.parametrize(
    ("events", "rows", "limits"),
    [(0, 0, [0, 1]), (3, 100, [0.001862, 0.110758]), (300, 10**4, [0.024998, 0.035588])],
)
def test_limits(events, rows, limits):
    assert sequential.interval(events, rows, 0.05) == pytest.approx(limits, abs=1e-6)


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.9])
def test_a_limit_read_after_every_row_seldom_fails(rate):
    """Exactly, by following the chance of each count among the streams that have not yet failed."""
    alive = np.ones(1)
    for rows in range(1, 1500):
        alive = np.convolve(alive, [1 - rate, rate])
        alive[sequential.e_value(sequential.log_e_factor(np.arange(rows + 1), rows, rate)) >= 20] = 0
    assert 0.01 < 1 - alive.sum() <= 0.05


def test_a_huge_count_does_not_overflow():
    wealth = sequential.after_block(sequential.no_evidence(), 10**12, 10**9, 10**9, 0.01)
    assert 1e100 < sequential.e_value(wealth) < math.inf
    assert sequential.interval(10**8, 10**9, 1e-9) == pytest.approx([0.1, 0.1], abs=0.002)
