"""Our scores beside the usual classifiers on the same splits."""

from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from paceptron.inputs.dataset import Dataset
from paceptron.learning.fitting import Progress
from paceptron.learning.recipe import Recipe
from paceptron.learning.splitting import split
from paceptron.learning.trainer import Options, train


def compare(data: Dataset, recipe: Recipe | None, splits: int, progress: Progress) -> dict[str, list[float]]:
    """Each figure on the splits with seeds 0, 1, ... The other classifiers get our scaling and their defaults."""
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(splits):
        progress(f"split {seed + 1} of {splits}")
        sides = split(data.X, data.y, seed)
        model = train("", data, recipe, Options(seed)).model
        figures["paceptron"].append(model.report.test_score)
        figures["classic perceptron"].append(model.info["baseline"]["test_score"])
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
        figures["paceptron's calibration error"].append(model.report.calibration_error)
        figures["paceptron's single-label sets"].append(float(np.mean([len(labels) == 1 for labels in sets])))
    return figures
