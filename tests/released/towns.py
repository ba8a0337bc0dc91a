"""The table of the model `towns`, which release 1.1.0 (commit 7c8d671) stored in format 2.

Run this file with that release installed to make the fixture again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import paceptron


def towns(seed, rows):
    """`town` has 300 values, of which a model keeps the 100 commonest."""
    rng, weights = np.random.default_rng(seed), 1 / np.arange(1, 301)
    yes, town = rng.random(rows) < 0.5, rng.choice(300, rows, p=weights / weights.sum())
    size = (rng.normal(size=rows) + 3 * yes).round(4)
    return pd.DataFrame({"size": size, "town": [f"town {n}" for n in town], "y": np.where(yes, "yes", "no")})


if __name__ == "__main__":
    store = Path(__file__).parent / "store"
    paceptron.train("towns", towns(0, 1500), "y", models=store, algorithm="classic", delta=0.01)
