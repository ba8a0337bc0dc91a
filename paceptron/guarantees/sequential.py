"""E-processes and confidence sequences for a rate: tests and limits that hold however often they are read.

The e-process is a mixture of likelihood ratios (Robbins, 1970; Howard, Ramdas, McAuliffe and Sekhon, 2021). Each is a
bet that events come more often than at the rate p. While they do not, it is a supermartingale, and by Ville's
inequality it ever reaches 1 / delta with probability at most delta. `log_e` is the logarithm of each ratio so far,
with an entry for each of `BETS` on the last axis.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from paceptron.arrays import Floats

BETS = 2.0 ** np.arange(2, -6, -1)
BISECTIONS = 30


def log_e_factor(events: ArrayLike, rows: ArrayLike, rate: ArrayLike) -> Floats:
    """The log of what these rows multiply each ratio by. An event may also be a part of one, from 0 to 1."""
    k, n, p = (np.asarray(value, float)[..., None] for value in (events, rows, rate))
    gain: Floats = BETS * k - n * np.log1p(p * np.expm1(BETS))
    return gain


def e_value(log_e: Floats) -> Floats:
    """The e-value, which is the mean of the ratios over the bets. It is capped far above any threshold."""
    result: Floats = np.exp(np.minimum(log_e, 600)).mean(axis=-1)
    return result


def lower(events: ArrayLike, rows: ArrayLike, delta: float) -> Floats:
    """The lower confidence sequence: with probability 1 - delta, the mean rate so far is never below it."""
    refuted = np.zeros(np.broadcast(events, rows).shape)
    for step in 0.5 ** np.arange(1, BISECTIONS + 1):
        refuted += step * (e_value(log_e_factor(events, rows, refuted + step)) >= 1 / delta)
    return refuted


def interval(events: ArrayLike, rows: ArrayLike, delta: float) -> Floats:
    """A confidence sequence: lower and upper limits, on the last axis. Each side spends delta.

    >>> interval(30, 1000, 0.05).round(6).tolist()
    [0.015937, 0.049519]
    """
    low, low_of_others = lower(np.stack([events, np.subtract(rows, events)]), rows, delta)
    return np.stack([low, 1 - low_of_others], axis=-1)


def no_evidence(*shape: int) -> Floats:
    """The `log_e` of tests that have seen no block yet, so that none of their e-processes has started."""
    return np.full((*shape, len(BETS)), -math.inf)


def log_start_weight(block: ArrayLike) -> Floats:
    """The log of the weight of a fresh e-process that starts at this block, from 1. The weights add up to 1.

    A late change is caught by those that start near it, since the earlier ones have fallen to nothing by then.
    This is the e-detector of Shin, Ramdas and Rinaldo (2023), weighted so that it bounds the chance of any alarm.
    """
    here, after = np.sqrt(block), np.sqrt(np.add(block, 1))
    weight: Floats = -np.log(here * after * (here + after))  # 1 / here - 1 / after, without the cancellation
    return weight


def after_block(log_e: Floats, block: int, events: ArrayLike, rows: int, rate: ArrayLike) -> Floats:
    """The `log_e` of any number of tests after one more block."""
    result: Floats = np.logaddexp(log_e, log_start_weight(block)) + log_e_factor(events, rows, rate)
    return result


def after_blocks(log_e: Floats, first_block: int, events: Floats, rows: Floats, rate: float) -> Floats:
    """The `log_e` of one test after each of some blocks, (n_blocks, n_bets): `after_block`, unrolled."""
    gains = log_e_factor(events, rows, rate)
    gained = gains.cumsum(axis=0)
    weights = log_start_weight(np.arange(first_block, first_block + len(gains)))[:, None] - (gained - gains)
    weights[0] = np.logaddexp(weights[0], log_e)
    result: Floats = gained + np.logaddexp.accumulate(weights, axis=0)
    return result
