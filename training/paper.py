"""The paper's two experiments."""

from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import Perceptron
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def paper_scores() -> list[tuple[str, float, float, str]]:
    """(data set, published score, our reproduction, its method). The paper gives no split, so these are ours."""
    X, y = load_digits(return_X_y=True)
    half = len(y) // 2
    digits = Perceptron().fit(X[:half], y[:half]).score(X[half:], y[half:])
    X, y = load_breast_cancer(return_X_y=True)
    splits = [
        train_test_split(range(len(y)), test_size=0.4, stratify=y, random_state=seed) for seed in range(20)
    ]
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
