"""A model that was fitted on most of the rows gives a sign, and fresh rows raise no alarm."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from paceptron.learning.importing.memorised import signs_of_fitting

X, y = make_classification(1000, 16, n_informative=8, flip_y=0.1, random_state=0)
FITTED = 800
NEIGHBOURS = KNeighborsClassifier()
LIGHTGBM = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1)
XGBOOST = XGBClassifier(n_estimators=10, n_jobs=1)
MODELS = [
    (NEIGHBOURS, "800 of these 1,000 rows are stored in the model as neighbours"),
    (make_pipeline(RobustScaler(), SVC()), "support vectors"),
    (make_pipeline(StandardScaler(), GaussianNB()), "variances in 16 columns"),
    (make_pipeline(MinMaxScaler(), GaussianNB()), "32 of 32 extremes"),
    (DecisionTreeClassifier(random_state=0), "leaves"),
    (RandomForestClassifier(10, random_state=0), "leaves"),
    (GradientBoostingClassifier(n_estimators=15, max_features=4, random_state=0), "leaves"),
    (HistGradientBoostingClassifier(max_iter=10), "leaves"),
    (LIGHTGBM, "leaves"),
    (XGBOOST, "split values"),
    (CatBoostClassifier(10, verbose=0, thread_count=1, allow_writing_files=False), "leaves"),
    (GridSearchCV(NEIGHBOURS, {"n_neighbors": [3]}, cv=2), "neighbours"),
    (CalibratedClassifierCV(NEIGHBOURS, cv=2), "neighbours"),
    (FixedThresholdClassifier(NEIGHBOURS), "neighbours"),
    (VotingClassifier([("bayes", GaussianNB()), ("near", NEIGHBOURS)]), "neighbours"),
    (make_sampling_pipeline(RandomUnderSampler(random_state=0), RobustScaler(), NEIGHBOURS), "neighbours"),
]
NAMES = [type(model).__name__ for model, _ in MODELS]


@pytest.mark.parametrize(("model", "sign"), MODELS, ids=NAMES)
def test_the_whole_table_gives_a_sign_and_its_test_split_none(model, sign):
    fitted = clone(model).fit(X[:FITTED], y[:FITTED])
    assert sign in " ".join(signs_of_fitting(fitted, X))
    assert signs_of_fitting(fitted, X[FITTED:]) == []


@pytest.mark.parametrize("model", [model for model, _ in MODELS[:11]], ids=NAMES[:11])
def test_fresh_rows_that_match_by_chance_give_no_sign(model):
    repeated = np.random.default_rng(0).integers(len(X), size=len(X))
    for rows, labels in [(X.round(1), y), (X[:, :4].round(), y), (X[repeated], y[repeated])]:
        assert signs_of_fitting(clone(model).fit(rows[:400], labels[:400]), rows[400:]) == []


def test_a_scaler_fitted_before_the_split_gives_no_sign():
    scaler = StandardScaler().fit(X)
    model = make_pipeline(scaler, GaussianNB().fit(scaler.transform(X[:FITTED]), y[:FITTED]))
    assert signs_of_fitting(model, X[FITTED:]) == []


def test_boosters_give_signs_without_their_wrappers():
    assert signs_of_fitting(clone(LIGHTGBM).fit(X[:FITTED], y[:FITTED]).booster_, X)
    assert signs_of_fitting(clone(XGBOOST).fit(X[:FITTED], y[:FITTED]).get_booster(), X)


def test_a_scaler_is_found_inside_a_column_transformer():
    table = pd.DataFrame(X).add_prefix("x").assign(colour=np.where(y, "red", "blue"))
    columns = make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), table.columns[:-1]))
    model = make_pipeline(columns, LogisticRegression()).fit(table[:FITTED], y[:FITTED])
    assert "scaler" in signs_of_fitting(model, table)[0]
    assert signs_of_fitting(model, table[FITTED:]) == []


def test_a_vocabulary_gives_a_sign():
    texts = [
        " ".join(f"w{word}" for word in words) for words in np.random.default_rng(0).zipf(1.5, (1000, 12))
    ]
    model = make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(texts[:FITTED], y[:FITTED])
    assert "words" in signs_of_fitting(model, texts)[0]
    assert signs_of_fitting(model, texts[FITTED:]) == []


def test_a_step_that_works_in_place_leaves_the_rows_alone():
    model, rows = make_pipeline(StandardScaler(copy=False), GaussianNB()).fit(X.copy(), y), X.copy()
    signs_of_fitting(model, rows)
    assert np.array_equal(rows, X)


@pytest.mark.parametrize("model", [None, print, {"a": 1}, SVC(), KNeighborsClassifier().fit(X, y)])
@pytest.mark.parametrize("rows", [None, [], ["text"], X[:0], X[:1], X[:, :2]])
def test_what_cannot_be_read_gives_no_sign(model, rows):
    assert signs_of_fitting(model, rows) == []
