"""Small tables with a known truth."""

import numpy as np
import pandas as pd

import paceptron


def clouds(rows, gap=6.0, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    yes = rng.random(rows) < share
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(4), columns=["u", "v", "w"])
    return frame.assign(u=(frame.u + gap * yes).round(4), y=np.where(yes, "yes", "no"))


def saved(frame, name="table.csv"):
    frame.to_csv(name, index=False)
    return name


def train(data, **options):
    return paceptron.train("m", data, "y", **{"algorithm": "classic"} | options)


def train_words(frame, *flags):
    return "train", "m", "--data", saved(frame), "--target", "y", "--algorithm", "classic", *flags
