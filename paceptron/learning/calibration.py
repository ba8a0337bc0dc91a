"""From scores to statements: the temperature behind `confidence`, and the envelope behind `warnings`."""

import numpy as np
from scipy.optimize import minimize_scalar

from paceptron.arrays import Floats, Indices
from paceptron.model.answers import Envelope
from paceptron.model.decision import log_softmax

# The share of training rows that the envelope holds, and the variance added in every direction so that it
# has some width where the rows have none.
ENVELOPE_SHARE = 0.99
ENVELOPE_RIDGE = 0.003


def fit_temperature(scores: Floats, y: Indices, n_rows: int) -> float:
    """Temperature scaling (Guo et al., 2017): the divisor of out-of-fold `scores` with the least log loss.

    As in Platt scaling, the targets stop short of certainty, by one error in `n_rows + 2`. Without that,
    rows that are all classified rightly would drive every confidence to 1.
    """
    doubt = 1 / (n_rows + 2)
    wrong = scores.copy()
    wrong[np.arange(len(y)), y] = -np.inf
    rows, runner_up = np.arange(len(y)), wrong.argmax(axis=1)

    def loss(log_temperature: float) -> float:
        log_p = log_softmax(scores / np.exp(log_temperature))
        return -float(np.mean((1 - doubt) * log_p[rows, y] + doubt * log_p[rows, runner_up]))

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 12), method="bounded").x))


def brier_score(logits: Floats, y: Indices) -> float:
    """The Brier score (Brier, 1950): the mean squared error of the probabilities. It is less noisy than accuracy."""
    residuals = np.exp(log_softmax(logits))
    residuals[np.arange(len(y)), y] -= 1
    return float((residuals**2).sum(axis=1).mean())


def fit_envelope(Z: Floats) -> Envelope:
    """A Mahalanobis envelope (Mahalanobis, 1936): an ellipsoid that holds nearly all the scaled training rows.

    Its size comes from leave-one-out distances, since a row is nearer to a mean and covariance that it helped to
    fit.
    """
    middle = Z.mean(axis=0)
    centred = Z - middle
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    known = slice(len(Z) // 2)  # A table with few rows and many columns shows only its main directions.
    whitening = axes[known].T / np.sqrt(spreads[known] ** 2 / len(Z) + ENVELOPE_RIDGE)
    squares = ((centred @ whitening) ** 2).sum(axis=1)
    left_out = squares / np.maximum(1 - squares / len(Z), 1e-9)  # by the Sherman-Morrison formula
    limit = max(float(np.quantile(left_out, ENVELOPE_SHARE, method="higher")), 1.0)
    return Envelope(middle, np.ascontiguousarray(whitening / np.sqrt(limit)))
