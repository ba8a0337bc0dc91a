"""Small tables with a known truth."""

import numpy as np
import pandas as pd

import paceptron


def clouds(rows, gap=6.0, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    yes = rng.random(rows) < share
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(4), columns=["u", "v", "w"])
    return frame.assign(u=(frame.u + gap * yes).round(4), y=np.where(yes, "yes", "no"))


def customers(count=60, rows_each=5):
    """Labels are coin tosses, so only a customer on both sides can make them look learnable."""
    rng, owner = np.random.default_rng(0), np.repeat(np.arange(count), rows_each)
    X = rng.normal(size=(count, 80))[owner] + rng.normal(0, 0.05, (len(owner), 80))
    frame = pd.DataFrame(X.round(3)).add_prefix("x")
    return frame.assign(y=rng.choice(["no", "yes"], count)[owner], customer_id=[f"C{n}" for n in owner])


def mostly_alike(rows, seed=0):
    """Four rows in five are all zeros with a coin toss for a label, so no model's risk is below 0.4."""
    frame = clouds(rows, gap=12, seed=seed)
    frame.loc[frame.index % 5 > 0, ["u", "v", "w"]] = 0.0
    return frame


def saved(frame, name="table.csv"):
    frame.to_csv(name, index=False)
    return name


def train(data, **options):
    return paceptron.train("m", data, "y", **{"algorithm": "classic"} | options)


def train_words(frame, *flags):
    return "train", "m", "--data", saved(frame), "--target", "y", "--algorithm", "classic", *flags
