"""The shipped tumour model: the breast biopsies that come with scikit-learn, and the recipe for them."""

from sklearn.datasets import load_breast_cancer

from paceptron.learning.recipe import Candidate, Recipe
from paceptron.model.rows import Dataset
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, Feature, Schema

# Each measurement, with the short forms in R's dslabs and mclust and in "Machine Learning with R".
_MEASUREMENTS = {
    "radius": (),
    "texture": (),
    "perimeter": (),
    "area": (),
    "smoothness": (),
    "compactness": (),
    "concavity": (),
    "concave_points": ("concave_pts", "nconcave", "points"),
    "symmetry": (),
    "fractal_dimension": ("fractal_dim", "dimension"),
}

# scikit-learn's name for each statistic, with its other forms. The numbered ones are the UCI repository's,
# and the `x.` is what R puts in front when it writes out the dslabs list.
_STATISTICS = {
    "mean_{}": ("{}_mean", "{}1", "x.{}_mean"),
    "{}_error": ("{}_se", "{}2", "x.{}_se", "se_{}"),
    "worst_{}": ("{}_worst", "{}3", "x.{}_worst", "{}_extreme"),
}

ALIASES: dict[str, tuple[str, ...]] = {
    name.format(measurement): tuple(form.format(word) for word in (measurement, *short) for form in forms)
    for name, forms in _STATISTICS.items()
    for measurement, short in _MEASUREMENTS.items()
}

RECIPE = Recipe([Candidate(step, passes=50) for step in (0.001, 0.003, 0.01)], repeats=4)


def tumor() -> Dataset:
    data = load_breast_cancer()
    names = [str(name).replace(" ", "_") for name in data.feature_names]
    schema = Schema(
        tuple(Feature(name, ALIASES[name], minimum=0) for name in names),
        tuple(map(str, data.target_names)),
        class_aliases={"M": "malignant", "B": "benign"},
        layouts=((ID_COLUMN, LABEL_COLUMN, *names),),
    )
    return Dataset(
        schema,
        data.data,
        data.target,
        "Cell nuclei measured in 569 breast biopsies: Breast Cancer Wisconsin (Diagnostic), "
        "by W. Wolberg, W. Street and O. Mangasarian.",
        notice="This is not a medical device. Do not use it to diagnose or treat anyone.",
    )
