"""Short runs of the simulations: alarms are seldom false, and come soon."""

import numpy as np
import pytest

from tests.simulations import monitoring
from tests.simulations.monitoring import DELTA, repeated


@pytest.mark.parametrize("block_rows", [1, 50])
def test_promises_that_only_just_hold_are_seldom_called_broken(block_rows):
    assert 0 < np.mean(repeated(400, monitoring.is_falsely_broken, 2000, block_rows)) <= DELTA


def test_a_late_rise_in_errors_is_caught_soon():
    assert np.median(repeated(20, monitoring.labels_until_broken, 20_000, 0.15)) <= 400


def test_unchanged_traffic_seldom_drifts():
    assert np.mean(repeated(20, monitoring.falsely_drifts, 20)) <= DELTA


def test_a_wrong_unit_is_named_within_100_rows():
    assert max(repeated(15, monitoring.rows_until_scaling_is_named, 10)) <= 100
