"""XGBoost's and LightGBM's classifiers, whose graphs must give the libraries' own probabilities."""

import json
import pickle
import re
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRFClassifier

from paceptron.errors import Unsupported
from paceptron.learning.importing.boosters import is_booster
from paceptron.learning.importing.pipelines import draft_of_estimator
from paceptron.learning.importing.raw_boosters import as_classifier, from_file
from paceptron.model.schema import UNSEEN
from paceptron.scorers.graph import INPUT, open_session

N_ROWS = 400
SEEDS = range(3)
SMALL_GROUPS = {"min_data_per_group": 3, "cat_smooth": 1, "min_child_samples": 3}


def xgb(kind=XGBClassifier, **settings):
    return kind(**{"n_estimators": 8, "max_depth": 4, "n_jobs": 1} | settings)


def lgbm(**settings):
    return LGBMClassifier(**{"n_estimators": 8, "num_leaves": 10, "n_jobs": 1, "verbose": -1} | settings)


def labels(rng, signal, n_classes):
    noisy = signal + rng.normal(scale=0.5, size=len(signal))
    return np.digitize(noisy, np.quantile(noisy, np.arange(1, n_classes) / n_classes))


def numbers(seed, n_classes=2):
    """Columns of fractions, whole numbers, mostly zeros and large values. Two have missing values."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N_ROWS, 5))
    X[:, 1] = rng.integers(-2, 4, N_ROWS)
    X[:, 2] *= rng.random(N_ROWS) < 0.5
    X[:, [0, 2]] = np.where(rng.random((N_ROWS, 2)) < 0.15, np.nan, X[:, [0, 2]])
    signal = np.nan_to_num(np.sin(2 * X), nan=1) @ rng.choice([-1, 1], 5) + (X[:, 2] == 0)
    X[:, 3] = 1e6 + X[:, 3]
    return X, labels(rng, signal, n_classes)


def table(seed, n_classes=2):
    """Numbers beside categories that are few, many, whole numbers and ordered. Some of each are missing."""
    rng = np.random.default_rng(seed)
    kinds = {
        "colour": pd.CategoricalDtype(["red", "green", "blue"]),
        "home town": pd.CategoricalDtype([f"town {index}" for index in rng.permutation(70)]),
        "plan": pd.CategoricalDtype([30, -1, 10, 2, 500]),
        "size": pd.CategoricalDtype(["small", "medium", "large", "huge"], ordered=True),
    }
    frame = pd.DataFrame({"age": rng.normal(size=N_ROWS)})
    signal = frame["age"].to_numpy()
    for name, kind in kinds.items():
        codes = rng.integers(-1, len(kind.categories), N_ROWS)
        frame[name] = pd.Categorical.from_codes(codes, dtype=kind)
        signal = signal + rng.normal(size=len(kind.categories) + 1)[codes]
    frame["is new"] = rng.integers(0, 2, N_ROWS)
    return frame, labels(rng, signal, n_classes)


def awkward_rows(model, X):
    """The rows, then copies with values on and beside each threshold, missing, zero, tiny and huge."""
    if isinstance(model, LGBMClassifier):
        found = re.findall(r"^threshold=(.*)", model.booster_.model_to_string(), re.MULTILINE)
    else:
        found = re.findall(r'"split_conditions":\[(.*?)\]', model.get_booster().save_raw("json").decode())
    cuts = np.array(" ".join(found).replace(",", " ").split(), float).clip(-1e30, 1e30)
    rounded = cuts.astype(np.float32)
    below = np.nextafter(rounded, -np.inf)
    near = [cuts, np.nextafter(cuts, np.inf), rounded, below, (below.astype(float) + rounded) / 2]
    special = [np.nan, 0, 1, -1, -0.5, 2.5, 1e-36, -1e-36, 1e-50, 1e30, -1e30]
    values = np.unique(np.concatenate([*near, special]))
    rng = np.random.default_rng(0)
    rows = [X]
    for column in range(X.shape[1]):
        changed = np.concatenate([values, np.repeat(special, 20)])
        rows.append(X[rng.integers(len(X), size=len(changed))])
        rows[-1][:, column] = changed
    return np.vstack(rows)


def graph_scores(model, X):
    draft = draft_of_estimator(model)
    session = open_session(draft.finish(draft.outputs.scores))
    columns = []
    for source, (_, values) in zip(draft.sources, pd.DataFrame(X).items(), strict=True):
        if source.codes:
            values = [np.nan if pd.isna(value) else source.codes.get(value, UNSEEN) for value in values]
        columns.append(np.array(values, float))
    return session.run(None, {INPUT: np.column_stack(columns)})[0]


def assert_same_answers(model, X):
    np.testing.assert_allclose(graph_scores(model, X), model.predict_proba(X), rtol=0, atol=1e-5)


def described(value):
    return (
        ",".join(f"{name}={setting}" for name, setting in value.items()) if isinstance(value, dict) else None
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("make", "n_classes", "settings"),
    [
        (xgb, 2, {}),
        (xgb, 4, {}),
        (xgb, 3, {"objective": "multi:softmax"}),
        (xgb, 2, {"objective": "multi:softmax", "num_class": 2}),
        (xgb, 2, {"objective": "binary:logitraw"}),
        (xgb, 2, {"objective": "binary:hinge"}),
        (xgb, 2, {"objective": "reg:logistic", "base_score": 0.03}),
        (xgb, 3, {"base_score": [0.1, 0.7, 0.2]}),
        (xgb, 2, {"missing": 0}),
        (xgb, 3, {"missing": -1.0}),
        (xgb, 3, {"booster": "dart", "rate_drop": 0.4}),
        (xgb, 3, {"num_parallel_tree": 3, "subsample": 0.6}),
        (xgb, 2, {"tree_method": "exact", "gamma": 4}),
        (xgb, 3, {"tree_method": "exact", "gamma": 25}),
        (xgb, 2, {"tree_method": "approx", "grow_policy": "lossguide", "max_leaves": 9, "max_depth": 0}),
        (xgb, 2, {"min_child_weight": 1000}),
        (xgb, 3, {"kind": XGBRFClassifier}),
        (lgbm, 2, {}),
        (lgbm, 4, {}),
        (lgbm, 2, {"objective": "multiclass", "num_class": 2}),
        (lgbm, 2, {"sigmoid": 0.7}),
        (lgbm, 3, {"objective": "multiclassova", "sigmoid": 1.5}),
        (lgbm, 2, {"objective": "cross_entropy"}),
        (lgbm, 2, {"zero_as_missing": True}),
        (lgbm, 3, {"use_missing": False}),
        (lgbm, 3, {"boosting_type": "dart", "drop_rate": 0.5}),
        (lgbm, 2, {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (lgbm, 3, {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (lgbm, 2, {"min_child_samples": 1000}),
        (lgbm, 3, {"min_split_gain": 30}),
    ],
    ids=described,
)
def test_a_graph_gives_the_librarys_probabilities(make, n_classes, settings, seed):
    X, y = numbers(seed, n_classes)
    model = make(random_state=seed, **settings).fit(X, y)
    assert is_booster(model)
    assert_same_answers(model, awkward_rows(model, X))


def stopped_early(**settings):
    X, y = numbers(0, 3)
    model = xgb(n_estimators=50, learning_rate=1, early_stopping_rounds=3, **settings)
    model.fit(X[:200], y[:200], eval_set=[(X[200:], y[200:])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    return model, X


@pytest.mark.parametrize("settings", [{}, {"num_parallel_tree": 2}, {"booster": "dart"}], ids=described)
def test_xgboost_stops_early_as_a_classifier_but_not_as_a_booster(settings):
    model, X = stopped_early(**settings)
    booster = model.get_booster()
    assert_same_answers(model, X)
    np.testing.assert_allclose(graph_scores(as_classifier(booster), X), booster.inplace_predict(X), atol=1e-5)


def test_the_file_of_an_xgboost_classifier_stops_early_too(tmp_path):
    model, X = stopped_early()
    model.save_model(tmp_path / "model.json")
    loaded = from_file((tmp_path / "model.json").read_bytes())
    np.testing.assert_allclose(loaded.predict_proba(X), model.predict_proba(X), atol=1e-6)
    assert_same_answers(loaded, X)


def test_lightgbm_stops_at_its_best_iteration():
    X, y = numbers(0)
    booster = lightgbm.train(
        {"objective": "binary", "learning_rate": 1, "verbose": -1, "early_stopping_round": 3},
        lightgbm.Dataset(X[:200], y[:200]),
        valid_sets=[lightgbm.Dataset(X[200:], y[200:])],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    np.testing.assert_allclose(graph_scores(as_classifier(booster), X)[:, 1], booster.predict(X), atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (xgb, {"enable_categorical": True, "max_cat_to_onehot": 1}),
        (xgb, {"enable_categorical": True, "max_cat_to_onehot": 100}),
        (lgbm, SMALL_GROUPS),
        (lgbm, SMALL_GROUPS | {"max_cat_to_onehot": 100, "zero_as_missing": True}),
    ],
    ids=described,
)
def test_pandas_categories_keep_their_meaning_and_unseen_ones_are_missing(make, settings, n_classes, seed):
    frame, y = table(seed, n_classes)
    model = make(**settings).fit(frame, y)
    assert [source.as_category for source in draft_of_estimator(model).sources] == [0, 1, 1, 1, 1, 0]
    assert_same_answers(model, frame)
    for name, unseen in ("colour", "pink"), ("home town", "Rome"), ("plan", 10.5), ("size", "tiny"):
        missing = frame.assign(**{name: pd.Categorical([None] * N_ROWS, dtype=frame[name].dtype)})
        scores = graph_scores(model, frame.assign(**{name: unseen}))
        np.testing.assert_allclose(scores, model.predict_proba(missing), rtol=0, atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_categories_may_be_codes_in_an_array(seed):
    frame, y = table(seed)
    X = np.column_stack([frame["age"], frame["colour"].cat.codes + 1, frame["home town"].cat.codes + 1])
    for model in (
        xgb(enable_categorical=True, feature_types=["q", "c", "c"]).fit(X, y),
        lgbm(**SMALL_GROUPS).fit(X, y, categorical_feature=[1, 2]),
    ):
        assert_same_answers(model, awkward_rows(model, X))


def test_lightgbm_may_have_declared_categories_beside_those_of_pandas():
    frame, y = table(0)
    frame = frame.assign(plan=frame["plan"].cat.codes + 1)
    model = lgbm(**SMALL_GROUPS).fit(frame, y, categorical_feature=["colour", "home town", "plan"])
    assert_same_answers(model, frame)


@pytest.mark.parametrize("make", [xgb, lgbm])
@pytest.mark.parametrize(
    "encoder",
    [
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    ],
    ids=["ordinal", "sparse", "dense"],
)
def test_a_booster_may_end_a_pipeline(make, encoder):
    frame, y = table(0, 3)
    frame = frame[["colour", "home town", "age", "is new"]].astype({"colour": object, "home town": object})
    columns = make_column_transformer((encoder, ["colour", "home town"]), remainder="passthrough")
    step, options = make(), {}
    if isinstance(encoder, OrdinalEncoder) and make is xgb:
        step = xgb(enable_categorical=True, feature_types=["c", "c", "q", "q"])
    elif isinstance(encoder, OrdinalEncoder):
        step, options = lgbm(**SMALL_GROUPS), {"lgbmclassifier__categorical_feature": [0, 1]}
    model = make_pipeline(columns, step).fit(frame, y, **options)
    assert_same_answers(model, pd.concat([frame, frame.assign(colour="pink"), frame.assign(age=0.0)]))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_histogram_boosting_splits_on_many_categories(n_classes):
    frame, y = table(0, n_classes)
    frame = pd.concat([frame] * 4)
    assert_same_answers(HistGradientBoostingClassifier(max_iter=5).fit(frame, np.tile(y, 4)), frame)


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (xgb(), 2),
        (lgbm(sigmoid=0.5), 2),
        (lgbm(objective="multiclassova"), 3),
        (lgbm(boosting_type="rf", subsample=0.6, subsample_freq=1), 3),
    ],
)
def test_a_booster_may_be_calibrated(model, n_classes):
    X, y = numbers(0, n_classes)
    assert_same_answers(CalibratedClassifierCV(model, cv=2).fit(X, y), X)


class Cautious(XGBClassifier):
    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.9


def squared_error(y, margins):
    return margins - y, np.ones(len(y))


@pytest.mark.parametrize(
    ("model", "n_classes", "cause"),
    [
        (xgb(booster="gblinear", max_depth=None), 2, "gblinear"),
        (xgb(multi_strategy="multi_output_tree"), 3, "multi_output_tree"),
        (xgb(objective="count:poisson"), 2, "objective is count:poisson"),
        (xgb(Cautious), 2, "its `predict` is code"),
        (xgb(n_estimators=0), 2, "no trees"),
        (lgbm(linear_tree=True), 2, "linear_tree"),
        (lgbm(objective=squared_error), 2, "objective is custom"),
        (lgbm(pred_early_stop=True), 2, "pred_early_stop"),
        (lgbm(), 1, "one class"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_graph_cannot_hold_is_refused(model, n_classes, cause):
    with pytest.raises(Unsupported, match=cause):
        draft_of_estimator(model.fit(*numbers(0, n_classes)))


def test_several_targets_are_refused():
    X, y = numbers(0)
    model = xgb().fit(X, np.column_stack([y, 1 - y]))
    with pytest.raises(Unsupported, match="several targets"):
        draft_of_estimator(model)
    with pytest.raises(ValueError, match="several targets"):
        as_classifier(model.get_booster())


def test_categories_that_cannot_be_known_are_refused():
    frame, y = table(0)
    older = json.loads(xgb(enable_categorical=True).fit(frame, y).get_booster().save_raw("json"))
    del older["learner"]["gradient_booster"]["model"]["cats"]
    with pytest.raises(Unsupported, match=r"XGBoost stores from 3\.1 on"):
        draft_of_estimator(as_classifier(xgboost.Booster(model_file=bytearray(json.dumps(older).encode()))))

    accented = frame.assign(colour=frame["colour"].cat.rename_categories({"red": "rosé"}))
    with pytest.raises(Unsupported, match="not ASCII"):
        draft_of_estimator(xgb(enable_categorical=True).fit(accented, y))
    assert_same_answers(lgbm().fit(accented, y), accented)

    alike = pd.DataFrame({"stars": pd.Categorical(y + 4, ordered=True), "is new": frame["is new"]})
    with pytest.raises(Unsupported, match="which of its columns"):
        draft_of_estimator(lgbm().fit(alike, y))


def saved(kind):
    """A file's content, with its rows and the probabilities that its owner gets for them."""
    frame, y = table(0, 3)
    if kind == "text":
        model = lgbm(**SMALL_GROUPS).fit(frame, y)
        return model.booster_.model_to_string().encode(), frame, model.predict_proba(frame)
    model = xgb(enable_categorical=True).fit(frame, y)
    return bytes(model.get_booster().save_raw(kind)), frame, model.predict_proba(frame)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("text", lambda content: content.replace(b"\n", b"\r\n")),
        ("json", lambda content: json.dumps(json.loads(content), indent=2).encode()),
        ("ubj", bytes),
    ],
)
def test_a_librarys_own_file_is_a_classifier(kind, change):
    content, frame, expected = saved(kind)
    model = pickle.loads(pickle.dumps(from_file(change(content))))
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.feature_names_in_[2] == ("home_town" if kind == "text" else "home town")
    np.testing.assert_array_equal(model.predict(frame), expected.argmax(axis=1))
    np.testing.assert_allclose(graph_scores(model, frame), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "pattern", "replacement", "cause"),
    [
        ("text", rb"(?s)Tree=5.*", b"", "its end is missing"),
        ("text", rb"leaf_value=.*\n", b"", "cannot read it"),
        ("text", rb"left_child=\d", b"left_child=0", "do not form a tree"),
        ("json", rb'"split_indices":\[\d', b'"split_indices":[9', "a column that it does not have"),
        ("json", rb'"offsets":\[0,\d', b'"offsets":[0,999', "a category that it does not have"),
        ("ubj", rb"(?s)split_conditions.*", b"", "cannot read it"),
    ],
)
def test_a_damaged_file_is_refused(kind, pattern, replacement, cause):
    with pytest.raises(ValueError, match=cause):
        from_file(re.sub(pattern, replacement, saved(kind)[0], count=1))


def test_other_things_are_left_alone_and_a_missing_library_is_named(monkeypatch):
    content = saved("text")[0]
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.setitem(sys.modules, "xgboost", None)
    for other in b"", b"tree\nbush\n", b'{"learner": "me"}', pickle.dumps({"learner": {}}):
        assert from_file(other) is None
    scaler = StandardScaler()
    assert as_classifier(scaler) is scaler
    assert not is_booster(scaler)
    with pytest.raises(ModuleNotFoundError) as caught:
        from_file(content)
    assert caught.value.name == "lightgbm"


def trained(objective, X, y):
    settings = {"objective": objective} | ({"num_class": 3} if objective.startswith("multi") else {})
    if ":" in objective:
        return xgboost.train(settings, xgboost.DMatrix(X, y), 5)
    return lightgbm.train(settings | {"verbose": -1}, lightgbm.Dataset(X, y), 5)


@pytest.mark.parametrize(
    "objective",
    ["binary", "multiclass", "binary:logistic", "binary:logitraw", "binary:hinge", "multi:softmax"],
)
def test_a_raw_booster_may_end_a_pipeline(objective):
    X, y = numbers(0, 3 if objective.startswith("multi") else 2)
    scaler = StandardScaler().fit(X)
    step = as_classifier(trained(objective, scaler.transform(X), y))
    assert step.n_features_in_ == 5
    assert not hasattr(step, "feature_names_in_")
    assert step.predict(sparse.csr_matrix(X)).shape == y.shape
    model = make_pipeline(scaler, step)
    assert np.mean(model.predict(X) == y) > 0.6
    assert_same_answers(model, np.nan_to_num(X) + 0.001)


@pytest.mark.parametrize("objective", ["regression", "reg:squarederror"])
def test_a_regressor_is_no_classifier(objective):
    with pytest.raises(ValueError, match=f"objective is {objective}"):
        as_classifier(trained(objective, *numbers(0)))
