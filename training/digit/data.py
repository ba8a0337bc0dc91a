"""The handwritten digits that come with scikit-learn."""

from sklearn.datasets import load_digits

from paceptron.inputs.dataset import Dataset
from paceptron.model.schema import LABEL_COLUMN, Feature, Schema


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
