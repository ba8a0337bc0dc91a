"""The breast biopsies that come with scikit-learn."""

from sklearn.datasets import load_breast_cancer

from paceptron.inputs.dataset import Dataset
from paceptron.model.schema import ID_COLUMN, LABEL_COLUMN, Feature, Schema
from training.tumor.spellings import ALIASES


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
