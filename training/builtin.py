"""The two data sets that come with scikit-learn."""

from sklearn.datasets import load_breast_cancer, load_digits

from paceptron.learning.dataset import Dataset
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, Feature, Schema
from training.tumor.spellings import ALIASES


def digit() -> Dataset:
    data = load_digits()
    features = tuple(Feature(name, minimum=0, maximum=16) for name in data.feature_names)
    layout = (*data.feature_names, LABEL_COLUMN)
    return Dataset(
        Schema(features, tuple(range(10)), layouts=(layout,), takes_pictures=True),
        data.data,
        data.target,
        "Handwritten digits by 13 writers, as 8x8 grids of ink: the test part of UCI's Optical Recognition "
        "of Handwritten Digits, by E. Alpaydin and C. Kaynak.",
    )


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
