"""An imported scikit-learn model answers as the estimator does."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from paceptron import InvalidInput
from tests.learning.customers import NUMBERS, TEXTS, THREE, customers, usual_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LOGISTIC = linear_model.LogisticRegression()
FOREST = ensemble.RandomForestClassifier(10, random_state=0)
BOOSTED = ensemble.HistGradientBoostingClassifier(max_iter=15)
CLASSIFIERS = [
    LOGISTIC,
    linear_model.RidgeClassifier(),
    linear_model.Perceptron(),
    svm.LinearSVC(),
    svm.SVC(),
    svm.SVC(decision_function_shape="ovo"),
    MLPClassifier(8, solver="lbfgs", max_iter=30, random_state=0),
    DecisionTreeClassifier(random_state=0),
    FOREST,
    ensemble.ExtraTreesClassifier(10, random_state=0),
    ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    BOOSTED,
    KNeighborsClassifier(),
    GaussianNB(),
    CalibratedClassifierCV(svm.LinearSVC(), cv=2),
    ensemble.VotingClassifier([("a", LOGISTIC), ("b", FOREST)], voting="soft", weights=[2, 1]),
    ensemble.VotingClassifier([("a", LOGISTIC), ("b", FOREST), ("c", GaussianNB())]),
]


def kind(estimator):
    return type(estimator).__name__


def assert_faithful(model, estimator, rows, given=None):
    theirs = estimator.predict(rows if given is None else given)
    assert list(map(str, model.predict(rows).predictions)) == list(map(str, theirs))
    assert model.report.conversion.different_predictions == 0
    assert (model.report.conversion.largest_probability_difference or 0) < 1e-4


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=kind)
def test_a_classifier_behind_the_usual_pipeline(bring_in, classifier):
    theirs = usual_pipeline(classifier).fit(*customers(300, 0))
    model = bring_in(theirs, *customers(200, 1))
    assert_faithful(model, theirs, customers(300, 2)[0])
    assert model.report.test_score > 0.7


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=kind)
def test_a_classifier_alone_on_an_array(bring_in, classifier):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=600)
    rows = pd.DataFrame(rng.normal(np.eye(4)[y] * 3), columns=list("abcd"))
    theirs = clone(classifier).fit(rows[:200].to_numpy(), 10 * y[:200])
    model = bring_in(theirs, rows[200:400], 10 * y[200:400])
    assert (model.info["features"], model.info["classes"]) == (list("abcd"), [0, 10, 20, 30])
    assert_faithful(model, theirs, rows[400:].to_numpy())


@pytest.mark.parametrize("classifier", [LOGISTIC, svm.SVC(), FOREST], ids=kind)
@pytest.mark.parametrize(
    ("classes", "served"),
    [((False, True), ["False", "True"]), ((-1.0, 1.0), [-1, 1]), (("007", "1", "é"), ["007", "1", "é"])],
)
def test_labels_keep_their_kind(bring_in, classifier, classes, served):
    theirs = usual_pipeline(classifier).fit(*customers(300, 0, classes))
    model = bring_in(theirs, *customers(200, 1, classes))
    rows = customers(100, 2)[0]
    assert model.predict(rows).predictions == [served[classes.index(label)] for label in theirs.predict(rows)]


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", drop="first"),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=20),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-5, encoded_missing_value=9),
        preprocessing.TargetEncoder(),
        make_pipeline(
            SimpleImputer(strategy="constant", add_indicator=True),
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            StandardScaler(),
        ),
    ],
    ids=kind,
)
def test_an_encoder_treats_gaps_and_unknown_categories_as_it_did(bring_in, encoder):
    theirs = usual_pipeline(LOGISTIC, encoder, texts=[*TEXTS, "floor"]).fit(*customers(300, 0, THREE))
    rows = customers(200, 2)[0]
    rows.loc[::5, "city"], rows.loc[::7, "floor"] = "Atlantis", 9
    assert_faithful(bring_in(theirs, *customers(200, 1, THREE)), theirs, rows)


@pytest.mark.parametrize(
    "step",
    [
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
        preprocessing.PowerTransformer(),
        preprocessing.PolynomialFeatures(),
        preprocessing.KBinsDiscretizer(3, strategy="uniform"),
        FunctionTransformer(np.log1p),
        make_union(PCA(2), SelectKBest(k=1)).set_params(transformer_weights={"pca": 0.1}),
        SimpleImputer(missing_values=0, add_indicator=True),
    ],
    ids=kind,
)
def test_a_step_on_numbers(bring_in, step):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), step), NUMBERS), ("drop", TEXTS), remainder="passthrough"
    )
    theirs = make_pipeline(columns, clone(LOGISTIC)).fit(*customers(300, 0))
    model = bring_in(theirs, *customers(200, 1))
    assert model.info["features"] == [*NUMBERS, "floor"]
    assert_faithful(model, theirs, customers(100, 2)[0])


@pytest.mark.parametrize(
    ("gap", "marker"), [(None, np.nan), (None, None), ("?", "?"), ("?", np.nan), (pd.NA, pd.NA)]
)
def test_a_gap_in_text_however_it_is_written(bring_in, gap, marker):
    def written(rows, labels):
        return rows.assign(plan=rows.plan.astype(object).where(rows.plan.notna(), gap)), labels

    encoder = make_pipeline(SimpleImputer(missing_values=marker, strategy="most_frequent"), OneHotEncoder())
    theirs = usual_pipeline(LOGISTIC, encoder).fit(*written(*customers(300, 0)))
    assert_faithful(bring_in(theirs, *written(*customers(200, 1))), theirs, written(*customers(100, 2))[0])


def test_a_search_with_selectors_and_pandas_output(bring_in):
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")),
        remainder="passthrough",
    )
    pipeline = make_pipeline(columns, clone(BOOSTED)).set_output(transform="pandas")
    theirs = GridSearchCV(pipeline, {"histgradientboostingclassifier__max_depth": [2, 3]}, cv=2)
    theirs.fit(*customers(400, 0))
    assert_faithful(bring_in(theirs, *customers(200, 1)), theirs, customers(300, 2)[0])


def test_a_pipeline_on_an_array_of_objects(bring_in):
    rows, labels = customers(300, 0)
    theirs = usual_pipeline(FOREST, numbers=[0, 2], texts=[1, 3]).fit(rows.to_numpy(), labels)
    held_out, labels = customers(200, 1)
    model = bring_in(theirs, held_out.assign(note="x"), labels, ignore="note")
    new = customers(100, 2)[0]
    assert_faithful(model, theirs, new[new.columns[::-1]], new.to_numpy())


def test_boosted_trees_that_split_on_categories(bring_in):
    rows, labels = customers(600, 0, THREE)
    theirs = clone(BOOSTED).fit(rows.astype(dict.fromkeys(TEXTS, "category")), labels)
    new = customers(300, 2)[0]
    new.loc[::5, "city"] = "Atlantis"
    assert_faithful(bring_in(theirs, *customers(200, 1, THREE)), theirs, new)


def test_only_a_category_that_the_estimator_lacks_is_warned_of(bring_in):
    theirs = usual_pipeline(LOGISTIC, OneHotEncoder()).fit(*customers(300, 0))
    rows, labels = customers(200, 1)
    model = bring_in(theirs, rows.replace({"city": {"Pune": "Atlantis"}}), labels)
    assert model.report.conversion.rows == (rows.city != "Pune").sum() < 200
    new = rows.dropna()[:2].assign(city=["Pune", "Atlantis"])
    warned = {row for row, found in model.predict(new).warnings.items() if "unseen_category" in str(found)}
    assert warned == {1}


def test_a_gap_is_taken_only_where_the_estimator_takes_one(bring_in):
    columns = make_column_transformer((SimpleImputer(), ["spend"]), (StandardScaler(), ["floor"]))
    theirs = make_pipeline(columns, clone(LOGISTIC)).fit(*customers(300, 0))
    rows, labels = customers(200, 1)
    model = bring_in(theirs, rows, labels)
    assert {f["name"]: f["nullable"] for f in model.info["schema"]} == {"floor": False, "spend": True}
    with pytest.raises(InvalidInput, match="row 4, floor"):
        bring_in(theirs, rows.assign(floor=rows.floor.mask(rows.index == 3)), labels)


def test_a_row_that_a_step_has_no_result_for_is_refused(bring_in):
    columns = make_column_transformer((FunctionTransformer(np.log), ["Age (years)"]))
    model = bring_in(make_pipeline(columns, clone(LOGISTIC)).fit(*customers(300, 0)), *customers(200, 1))
    with pytest.raises(InvalidInput, match="cannot score"):
        model.predict([[-1]])
