import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paceptron.scorers.perceptron import Halfspace


def random_halfspace(rng):
    return Halfspace(rng.normal(size=(7, 3)), rng.normal(size=3), rng.normal(size=(7, 4)), np.array(0.3))


@given(st.integers(0, 2**32))
def test_the_closed_form_is_the_integral_of_the_gradient(seed):
    rng = np.random.default_rng(seed)
    halfspace, z = random_halfspace(rng), rng.normal(size=4)
    path, nudges = (np.arange(400)[:, None] + 0.5) / 400 * z, np.eye(4) * 1e-5
    slopes = [(halfspace.scores(path + d) - halfspace.scores(path - d))[:, 1].mean() / 2e-5 for d in nudges]
    assert halfspace.contributions(z[None], np.array([1]))[1][0] == pytest.approx(z * slopes, abs=1e-4)


@pytest.mark.parametrize("size", [0, 1e-200, 1e-9, 1, 1e3, 1e45])
def test_contributions_add_up_however_near_or_far_the_row(size):
    rng = np.random.default_rng(0)
    halfspace, Z = random_halfspace(rng), rng.normal(size=(200, 4)) * size
    base, shares = halfspace.contributions(Z, np.full(200, 2))
    assert base + shares.sum(axis=1) == pytest.approx(halfspace.scores(Z)[:, 2], abs=1e-9)
