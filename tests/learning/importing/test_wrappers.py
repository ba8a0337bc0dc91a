"""Pipelines inside wrappers, and the classifiers that we convert ourselves, against their own answers."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from lightgbm import LGBMClassifier
from sklearn import ensemble, linear_model, model_selection, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from paceptron import InvalidInput, Unsupported

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:X does not have valid feature names")
NUMBERS = ["age", "income"]


def clients(rows, seed, n_classes=2):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(18, 80, rows), "income": rng.normal(5e4, 15e3, rows).round(2)})
    frame["plan"] = rng.choice(["basic", "max", "plus"], rows)
    lean = (frame.age - 49) / 12 - (frame.income - 5e4) / 11e3 + (frame.plan == "max") + rng.normal(size=rows)
    frame.loc[rng.random(rows) < 0.05, "income"] = np.nan
    return frame, np.digitize(lean, [1.5, -1][: n_classes - 1][::-1])


def columns(scaler=None):
    numbers = make_pipeline(SimpleImputer(), scaler or preprocessing.StandardScaler())
    return make_column_transformer(
        (numbers, NUMBERS), (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["plan"])
    )


def piped(classifier, scaler=None):
    return make_pipeline(columns(scaler), classifier)


def logistic():
    return linear_model.LogisticRegression()


def lightgbm():
    return LGBMClassifier(n_estimators=8, verbose=-1, n_jobs=1)


def forest():
    return ensemble.RandomForestClassifier(5, max_depth=4, random_state=0)


def members():
    return [("linear", piped(logistic())), ("forest", piped(forest())), ("booster", piped(lightgbm()))]


OF_ANY_CLASSES = {
    "sigmoid": lambda: CalibratedClassifierCV(piped(svm.LinearSVC()), cv=2),
    "isotonic": lambda: CalibratedClassifierCV(piped(logistic()), method="isotonic", cv=2),
    "temperature": lambda: CalibratedClassifierCV(piped(forest()), method="temperature", cv=2),
    "calibrated lightgbm": lambda: CalibratedClassifierCV(piped(lightgbm()), cv=2),
    "calibrated xgboost": lambda: CalibratedClassifierCV(
        piped(XGBClassifier(n_estimators=5, n_jobs=1)), cv=2
    ),
    "search": lambda: model_selection.GridSearchCV(
        piped(logistic()), {"logisticregression__C": [0.1, 1]}, cv=2
    ),
    "sampler": lambda: with_samplers(columns(), SMOTE(random_state=0), forest()),
    "soft vote": lambda: ensemble.VotingClassifier(members(), voting="soft", weights=[1, 2, 3]),
    "hard vote": lambda: ensemble.VotingClassifier(members()),
    "stack": lambda: ensemble.StackingClassifier(members(), cv=2),
    "bag": lambda: piped(ensemble.BaggingClassifier(logistic(), 3, max_features=0.8, random_state=0)),
    "adaboost": lambda: piped(ensemble.AdaBoostClassifier(n_estimators=8, random_state=0)),
    "one against the rest": lambda: piped(OneVsRestClassifier(logistic())),
    "gradient boosting": lambda: piped(ensemble.GradientBoostingClassifier(n_estimators=8, random_state=0)),
    "support vectors": lambda: piped(svm.SVC()),
    "huber": lambda: piped(linear_model.SGDClassifier(loss="modified_huber", random_state=0)),
    "naive bayes": lambda: piped(GaussianNB()),
    "clipped": lambda: piped(logistic(), preprocessing.MaxAbsScaler(clip=True)),
}
OF_TWO_CLASSES = {
    "fixed threshold": lambda: model_selection.FixedThresholdClassifier(piped(lightgbm()), threshold=0.2),
    "threshold of the first": lambda: model_selection.FixedThresholdClassifier(
        piped(logistic()), threshold=0.9, pos_label=0
    ),
    "tuned threshold": lambda: model_selection.TunedThresholdClassifierCV(piped(logistic()), cv=2),
}


@pytest.mark.parametrize(
    ("kind", "n_classes"),
    [*((kind, n) for kind in OF_ANY_CLASSES for n in (2, 3)), *((kind, 2) for kind in OF_TWO_CLASSES)],
)
def test_it_answers_as_it_did_even_on_unusual_rows(bring_in, kind, n_classes):
    theirs = (OF_ANY_CLASSES | OF_TWO_CLASSES)[kind]().fit(*clients(400, 0, n_classes))
    model, (new, _) = bring_in(theirs, *clients(200, 1, n_classes)), clients(200, 2)
    new.loc[:20, "plan"], new.loc[20:40, "age"] = "unheard of", 150
    assert model.predict(new).predictions == theirs.predict(new).tolist()
    if hasattr(theirs, "predict_proba"):
        np.testing.assert_allclose(model.probabilities(new), theirs.predict_proba(new), atol=1e-5)


def test_an_unknown_number_is_refused_where_the_encoder_would_raise(bring_in):
    def decades(rows, seed):
        frame, labels = clients(rows, seed)
        return frame[["age"]] // 10, labels

    theirs = make_pipeline(preprocessing.OneHotEncoder(), logistic()).fit(*decades(400, 0))
    model = bring_in(theirs, *decades(200, 1))
    assert model.predict({"age": 7}).predictions == theirs.predict(pd.DataFrame({"age": [7]})).tolist()
    with pytest.raises(InvalidInput):
        model.predict({"age": 2.5})


class Doubled(preprocessing.StandardScaler):
    def transform(self, X):
        return 2 * super().transform(X)


@pytest.mark.parametrize("step", [KNNImputer(), Doubled()], ids=lambda step: type(step).__name__)
def test_a_step_inside_a_wrapper_is_refused_by_name(bring_in, step):
    (rows, labels), (held, held_labels) = clients(300, 0), clients(200, 1)
    theirs = CalibratedClassifierCV(make_pipeline(step, lightgbm()), cv=2).fit(rows[NUMBERS], labels)
    with pytest.raises(Unsupported, match=rf"\({type(step).__name__}\) cannot be converted.*runtime.*python"):
        bring_in(theirs, held[NUMBERS], held_labels)
