"""Our scores beside the usual classifiers on the same splits."""

from collections import defaultdict

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from paceptron.learning.fitting import Progress
from paceptron.learning.options import Options
from paceptron.learning.recipe import Recipe
from paceptron.learning.trainer import train
from paceptron.model.rows import Dataset


def compare(data: Dataset, recipe: Recipe | None, splits: int, progress: Progress) -> dict[str, list[float]]:
    """Each classifier's figures on the splits with seeds 0, 1, and so on. The others get our scaling."""
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(splits):
        progress(f"split {seed + 1} of {splits}")
        trained = train("", data, recipe, Options(seed, trees=recipe is None, stratified=recipe is not None))
        model, fitted, counted = trained.model, trained.sides.train, trained.sides.counted
        figures["paceptron"].append(model.report.test_score)
        if recipe is None:  # the shipped models are perceptrons, and have no other candidate
            figures["perceptrons alone"].append(train("", data, None, Options(seed)).model.report.test_score)
        figures["classic perceptron"].append(model.info["baseline"]["test_score"])
        Z = model.encoder(data.X)
        # Boosting stops early on a large table by default, which needs two rows of every class.
        stops_early = False if 1 in np.bincount(data.y[fitted]) else "auto"
        others = {
            "logistic regression": LogisticRegression(max_iter=5000),
            "k-NN": KNeighborsClassifier(min(5, len(fitted))),
            "RBF SVM": SVC(),
            "boosted trees": HistGradientBoostingClassifier(random_state=seed, early_stopping=stops_early),
        }
        for name, classifier in others.items():
            # OpenMP's threads cost many times what they save on a busy machine.
            with threadpool_limits(1, "openmp"):
                classifier.fit(Z[fitted], data.y[fitted])
                figures[name].append(float(classifier.score(Z[counted], data.y[counted])))
        sets = model.predict(data.X[counted]).sets
        figures["paceptron's calibration error"].append(model.report.calibration_error)
        figures["paceptron's single-label sets"].append(float(np.mean([len(labels) == 1 for labels in sets])))
    return figures
