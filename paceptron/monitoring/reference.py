"""What a version's held-out rows looked like, which its traffic is compared with."""

from dataclasses import dataclass

from paceptron.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Reference:
    """`edges` and `categories` define the events, in the order that `paceptron.monitoring.events` gives."""

    edges: Floats  # (n_number_features, n_edges), rising, padded with NaN
    categories: Floats  # (n_category_features, n_categories), codes, padded with NaN
    shares: Floats  # (n_events,), among the held-out rows
    low: Floats  # (n_events,): with probability 1 - delta / 2, every true share is within its limits
    high: Floats
    rows: Indices  # a scalar: how many were held out
    delta: Floats  # a scalar
