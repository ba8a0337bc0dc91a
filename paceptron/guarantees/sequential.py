"""Tests of a rate that hold however often they are read.

A gambler bets that events come more often than at the rate p. While they do not, the game is at best fair, and
by Ville's inequality the wealth ever reaches 1 / delta with probability at most delta. Wealth is kept in
logarithms, with an entry for each of `BETS` on the last axis.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from paceptron.arrays import Floats

BETS = 2.0 ** np.arange(2, -6, -1)
BISECTIONS = 30


def log_e_factor(events: ArrayLike, rows: ArrayLike, rate: ArrayLike) -> Floats:
    """What each bet multiplies its wealth by. An event may also be a part of one, from 0 to 1."""
    k, n, p = (np.asarray(value, float)[..., None] for value in (events, rows, rate))
    gain: Floats = BETS * k - n * np.log1p(p * np.expm1(BETS))
    return gain


def e_value(log_wealth: Floats) -> Floats:
    """The mean over the bets. It stops rising far above any threshold, so as not to overflow."""
    wealth: Floats = np.exp(np.minimum(log_wealth, 600)).mean(axis=-1)
    return wealth


def lower(events: ArrayLike, rows: ArrayLike, delta: float) -> Floats:
    """With probability 1 - delta, the mean rate so far is never below this, at any number of rows."""
    refuted = np.zeros(np.broadcast(events, rows).shape)
    for step in 0.5 ** np.arange(1, BISECTIONS + 1):
        refuted += step * (e_value(log_e_factor(events, rows, refuted + step)) >= 1 / delta)
    return refuted


def interval(events: ArrayLike, rows: ArrayLike, delta: float) -> Floats:
    """Lower and upper limits, on the last axis. Each side spends delta.

    >>> interval(30, 1000, 0.05).round(6).tolist()
    [0.015937, 0.049519]
    """
    low, low_of_others = lower(np.stack([events, np.subtract(rows, events)]), rows, delta)
    return np.stack([low, 1 - low_of_others], axis=-1)


def no_evidence(*shape: int) -> Floats:
    return np.full((*shape, len(BETS)), -math.inf)


def log_start_weight(block: ArrayLike) -> Floats:
    """The new money put in before a block, counting from 1. Over all blocks it adds up to 1.

    It is there to catch a late change, by when the earlier money has long been lost.
    """
    here, after = np.sqrt(block), np.sqrt(np.add(block, 1))
    stake: Floats = -np.log(here * after * (here + after))  # 1 / here - 1 / after, without the cancellation
    return stake


def after_block(log_wealth: Floats, block: int, events: ArrayLike, rows: int, rate: ArrayLike) -> Floats:
    """The wealth of any number of tests after one more block."""
    wealth: Floats = np.logaddexp(log_wealth, log_start_weight(block)) + log_e_factor(events, rows, rate)
    return wealth


def after_blocks(log_wealth: Floats, first_block: int, events: Floats, rows: Floats, rate: float) -> Floats:
    """The wealth of one test after each of some blocks, (n_blocks, n_bets): `after_block`, unrolled."""
    gains = log_e_factor(events, rows, rate)
    gained = gains.cumsum(axis=0)
    stakes = log_start_weight(np.arange(first_block, first_block + len(gains)))[:, None] - (gained - gains)
    stakes[0] = np.logaddexp(stakes[0], log_wealth)
    wealth: Floats = gained + np.logaddexp.accumulate(stakes, axis=0)
    return wealth
