import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from paceptron.model.decision import Rule


@given(st.integers(0, 2**32), st.integers(2, 12), st.sampled_from([1e-3, 1, 1e3, 1e40]))
def test_one_row_and_many_get_the_decisions_of_the_definition(seed, n_classes, size):
    rng, classes = np.random.default_rng(seed), tuple(range(n_classes))
    scores, thresholds = rng.normal(size=(5, n_classes)) * size, -rng.exponential(2, n_classes)
    thresholds[0] = np.inf  # as for a class with no held-out row
    rule = Rule(np.array(0.7), thresholds)
    together = list(zip(*rule.decide(scores, classes), strict=True))
    for row, p in enumerate(softmax(scores / 0.7, axis=1)):
        members = tuple(c for c in classes if c == p.argmax() or p[c] >= np.exp(thresholds[c]))
        (alone,) = zip(*rule.decide(scores[[row]], classes), strict=True)
        assert alone == (p.argmax(), pytest.approx(p.max()), members) == together[row]
