"""The rows that the digit recipe adds to the real ones."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import KNeighborsClassifier

from training.digit import recipe as digits

X, y = load_digits(return_X_y=True)
X, y = X[::17], y[::17]


@pytest.fixture
def augment(monkeypatch):
    monkeypatch.setattr(digits, "STROKES", 1200)
    monkeypatch.setattr(digits, "STRANGERS", 100)
    return lambda seed: digits.RECIPE.augment(X, y, np.random.default_rng(seed))


def test_copies_name_their_originals(augment):
    rows, labels, origins = augment(0)
    copies = origins >= 0
    assert set(rows.ravel()) == set(range(17))
    assert (labels[copies] == y[origins[copies]]).all()
    assert (rows[copies] != X[origins[copies]]).any(axis=1).all()
    nearest = pairwise_distances_argmin(rows[copies], X)
    assert np.mean(nearest == origins[copies]) > 0.4  # by chance, 0.01


def test_generated_strokes_alone_teach_real_digits(augment):
    rows, labels, origins = augment(0)
    neighbours = KNeighborsClassifier(3).fit(rows[origins < 0], labels[origins < 0])
    assert neighbours.score(X, y) > 0.6  # by chance, 0.1


def test_the_seed_decides_the_rows(augment):
    assert (augment(0)[0] == augment(0)[0]).all()
    assert (augment(0)[0] != augment(1)[0]).any()
