"""The paper's two scores, and ours beside the usual classifiers on the same splits."""

from collections import defaultdict

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paceptron.learning.dataset import Dataset
from paceptron.learning.fitting import Progress
from paceptron.learning.recipe import Recipe
from paceptron.learning.splitting import split
from paceptron.learning.trainer import Options, train


def paper_scores() -> list[tuple[str, float, float, str]]:
    """(data set, published score, our reproduction, its method). The paper gives no split, so these are ours."""
    X, y = load_digits(return_X_y=True)
    half = len(y) // 2
    digits = Perceptron().fit(X[:half], y[:half]).score(X[half:], y[half:])
    X, y = load_breast_cancer(return_X_y=True)
    splits = [(sides.train, sides.test) for sides in (split(X, y, seed) for seed in range(20))]
    tumors = cross_val_score(make_pipeline(StandardScaler(), Perceptron()), X, y, cv=splits).mean()
    return [
        ("digit", 0.90, float(digits), "Perceptron() on raw pixels, first half against second"),
        (
            "tumor",
            0.96,
            float(tumors),
            "Perceptron() on standardised features, mean of 20 stratified 60:40 splits",
        ),
    ]


def compare(data: Dataset, recipe: Recipe | None, splits: int, progress: Progress) -> dict[str, list[float]]:
    """Each figure on the splits with seeds 0, 1, ... The other classifiers get our scaling and their defaults."""
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(splits):
        progress(f"split {seed + 1} of {splits}")
        sides = split(data.X, data.y, seed)
        model = train("", data, recipe, Options(seed)).model
        figures["paceptron"].append(model.report["test_score"])
        figures["classic perceptron"].append(model.report["baseline"]["test_score"])
        Z = model.encoder(data.X)
        others = {
            "logistic regression": LogisticRegression(max_iter=5000),
            "k-NN": KNeighborsClassifier(min(5, len(sides.train))),
            "RBF SVM": SVC(),
        }
        for name, classifier in others.items():
            classifier.fit(Z[sides.train], data.y[sides.train])
            figures[name].append(float(classifier.score(Z[sides.test], data.y[sides.test])))
        sets = model.predict(data.X[sides.test]).sets
        figures["paceptron's calibration error"].append(model.report["calibration_error"])
        figures["paceptron's single-label sets"].append(float(np.mean([len(labels) == 1 for labels in sets])))
    return figures
