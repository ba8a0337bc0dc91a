"""Rows and small models that many tests use."""

import csv

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

from paceptron.learning.options import Options
from paceptron.learning.recipe import Candidate, Recipe
from paceptron.learning.trainer import train, with_theory
from paceptron.model.rows import Dataset
from paceptron.model.schema import Feature, Schema
from paceptron.store import Store, publishing

DIGITS, TUMORS = load_digits(), load_breast_cancer()
ZERO, MALIGNANT = DIGITS.data[0].tolist(), TUMORS.data[0].tolist()
TUMOR_NAMES = [name.replace(" ", "_") for name in TUMORS.feature_names]
QUICK = Recipe([Candidate(step=0.1, passes=5)], folds=2)


def dataset(X, y, classes=("no", "yes")):
    return Dataset(Schema(tuple(Feature(f"x{n}") for n in range(X.shape[1])), classes), X, y, "Made-up rows.")


def publish_toy(folder, classes=("no", "yes"), name="toy"):
    """Store a model whose answer is its second class where x0 > 0. Return the version."""
    X = np.random.default_rng(0).normal(size=(100, 2))
    data = dataset(X, (X[:, 0] > 0).astype(np.intp), classes)
    trained = with_theory(train(name, data, QUICK, Options()), data, Options())
    return publishing.publish(Store(folder), trained.model, trained.pickled())


def write_orchard(path, rows=400):
    """A table with an id, numbers with gaps, a category with gaps, and awkward names."""
    rng = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "Weight (g)", "a.b", "Meta", "skin", "fruit"])
        for number in range(rows):
            kind = number % 3
            weight = "" if number % 17 == 0 else round(rng.normal(100 + 60 * kind, 12), 1)
            skin = "" if number % 19 == 0 else rng.choice(["red", "green", "fuzzy"][kind // 2 : kind + 2])
            noise = rng.normal(kind, 0.5, 2).round(3)
            table.writerow([f"{number:03}", weight, *noise, skin, ["007", "pêra", "=kiwi"][kind]])
    return path
