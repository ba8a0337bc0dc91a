"""The promises, checked by simulation where the truth is known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom, norm

from paceptron.guarantees import bounds
from paceptron.learning.options import Options
from paceptron.learning.recipe import Candidate, Recipe
from paceptron.learning.trainer import train
from tests.samples import dataset

PROBABILITIES = st.floats(0.001, 0.5)


def at_most_delta(failures, delta):
    """Whether so many failures are no evidence, at the 0.1% level, of a rate above delta."""
    return binom.sf(np.sum(failures) - 1, len(failures), delta) > 0.001


def test_reference_values():
    assert bounds.risk_bound(4, 143, 0.05) == pytest.approx(0.06286, abs=5e-6)
    assert bounds.risk_bound(5, 5, 0.05) == 1
    assert bounds.rows_needed(0.05, 0.05) == 59


@pytest.mark.parametrize(("risk", "rows", "delta"), [(0.03, 228, 0.05), (0.3, 50, 0.1), (0.01, 719, 0.05)])
def test_the_risk_bound_fails_no_more_often_than_delta_and_is_nearly_that_tight(risk, rows, delta):
    errors = np.random.default_rng(0).binomial(rows, risk, 20_000)
    limits = np.array([bounds.risk_bound(k, rows, delta) for k in range(errors.max() + 1)])[errors]
    assert delta / 3 < np.mean(limits < risk) <= delta


@pytest.mark.parametrize("rows", [20, 59, 143, 1000])
def test_a_threshold_misses_more_than_epsilon_no_more_often_than_delta(rows):
    # Scores are uniform, so the share of future rows below a threshold is the threshold.
    samples = np.random.default_rng(0).random((1500, rows))
    missed, promised = np.array([bounds.set_threshold(scores, 0.05, 0.05) for scores in samples]).T
    assert at_most_delta(missed > promised, 0.05)
    assert np.mean(missed > promised) > 0.01
    assert (promised[0] == 0.05) == (rows >= 59)


@given(PROBABILITIES, PROBABILITIES)
def test_the_rows_said_to_be_needed_are_just_enough(epsilon, delta):
    rows = bounds.rows_needed(epsilon, delta)
    assert bounds.set_threshold(np.zeros(rows), epsilon, delta)[1] <= epsilon + 1e-12
    assert bounds.set_threshold(np.zeros(rows - 1), epsilon, delta)[1] > epsilon - 1e-12


@given(st.integers(1, 1000), PROBABILITIES, PROBABILITIES)
def test_the_sample_sizes_satisfy_the_vc_inequalities_behind_them(d, epsilon, delta):
    def log_growth(m):  # Sauer's lemma, on a double sample
        return d * math.log(2 * math.e * m / d)

    m = bounds.realizable_sample_size(d, epsilon, delta)
    assert math.log(2) + log_growth(m) - epsilon * m / 2 * math.log(2) <= math.log(delta)
    m = bounds.agnostic_sample_size(d, epsilon, delta)
    assert math.log(4) + log_growth(m) - epsilon**2 * m / 32 <= math.log(delta)


@pytest.mark.parametrize("copies", [1, 3])
def test_the_whole_training_keeps_its_promises(copies):
    """Two Gaussians on a line, where a model's true risk and miss rates have closed forms."""
    rng, means, options = (
        np.random.default_rng(0),
        np.array([-1.3, 1.3]),
        Options(epsilon=0.1, delta=0.1, held_out=0.4),
    )
    recipe, line = Recipe([Candidate(step=0.1, passes=3)], folds=2), np.linspace(-8, 8, 4001)
    mass = norm.pdf(line, means[:, None]) * (line[1] - line[0])
    risks, limits, misses, single, gaps = [], [], [], [], []
    for _ in range(250):
        y = rng.integers(2, size=400)
        X = rng.normal(means[y])[:, None]
        model = train("", dataset(X.repeat(copies, axis=0), y.repeat(copies)), recipe, options).model
        answers = model.predict(line[:, None])
        predicted = np.equal(answers.predictions, "yes").astype(int)
        sets = np.array([["no" in labels, "yes" in labels] for labels in answers.sets])
        risks.append(np.mean([mass[c] @ (predicted != c) for c in (0, 1)]))
        limits.append(model.report.guarantee.risk_bound)
        misses.append([mass[c] @ ~sets[:, c] for c in (0, 1)])
        single.append(mass.mean(axis=0) @ (sets.sum(axis=1) == 1))
        truth = mass[predicted, np.arange(len(line))] / mass.sum(axis=0)
        gaps.append(mass.mean(axis=0) @ np.abs(answers.confidences - truth))
    assert at_most_delta(np.greater(risks, limits), 0.1)
    assert all(at_most_delta(missed > 0.1, 0.1) for missed in np.transpose(misses))
    assert np.mean(limits) < np.mean(risks) + 0.05
    assert np.mean(single) > 0.8
    assert np.mean(gaps) < 0.025


@given(st.integers(0, 10**7), st.floats(0, 1), st.floats(1e-9, 1 - 1e-6))
def test_the_limit_is_scipys(rows, share, delta):
    errors = round(share**4 * rows)
    expected = 1.0 if errors == rows else beta.isf(delta, errors + 1, rows - errors)
    assert bounds.risk_bound(errors, rows, delta) == pytest.approx(expected, rel=1e-6, abs=1e-12)


@given(st.integers(1, 20_000), st.floats(1e-4, 0.999), st.floats(1e-9, 0.999))
def test_the_misses_allowed_are_scipys(rows, epsilon, delta):
    chances = binom.cdf(np.arange(rows), rows, epsilon)
    least, most = (np.count_nonzero(chances <= delta * slack) - 1 for slack in (1 - 1e-9, 1 + 1e-9))
    assert least <= bounds.misses_allowed(rows, epsilon, delta) <= most
