import json
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.linear_model import Perceptron

from paceptron.errors import InvalidInput
from paceptron.learning import fitting
from paceptron.learning.options import Options
from paceptron.learning.recipe import Candidate, Lift, Recipe
from paceptron.learning.splitting import split
from paceptron.learning.trainer import train
from paceptron.model.schema import Feature, Schema
from paceptron.store import Store, artifact
from tests.samples import QUICK, TUMORS, dataset
from training import builtin


def test_retraining_gives_the_shipped_tumour_models_answers(paceptron, tmp_path):
    run = paceptron("train", "tumor", "--models", tmp_path / "new")
    fresh, shipped = Store(tmp_path / "new").load("tumor"), Store(tmp_path).load("tumor")
    assert f"test score           {shipped.info['test_score']:.4f}" in run.stdout
    assert "training iterations  50" in run.stdout
    assert "drawn independently" in run.stdout
    assert "cross-validating" in run.stderr
    assert fresh.predict(TUMORS.data).confidences == pytest.approx(shipped.predict(TUMORS.data).confidences)


def test_classic_is_the_baseline_and_an_unsupported_promise_is_reported(paceptron, tmp_path):
    run = paceptron(
        "train", "--algorithm", "classic", "--epsilon", 0.03, "--delta", 0.1, "--models", tmp_path
    )
    assert "Epsilon 0.03 needs 76 held out" in run.stdout
    for name in "digit", "tumor":
        info = Store(tmp_path).load(name).info
        perceptron = joblib.load(tmp_path / name / info["version"] / "estimator.joblib")[-1]
        assert type(perceptron) is Perceptron
        assert info["baseline"] == {
            "test_score": info["test_score"],
            "training_iterations": perceptron.n_iter_,
        }
        assert all((epsilon > 0.03) == (name == "digit") for epsilon in info["guarantee"]["epsilon"].values())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", "Digit"], "lower-case"),
        (["train", "../up"], "lower-case"),
        (["train", "iris"], "--data FILE --target COLUMN"),
        (["train", "iris", "--data", "iris.csv"], "go together"),
        (["train", "iris", "--data", "iris.csv", "--target", "1"], "iris.csv"),
        (["train", "--epsilon", "5"], "above 0 and below 1"),
        (["evaluate", "tumor", "-", "--target", "1", "--delta", "0"], "above 0 and below 1"),
        (["train", "--seed", "-1"], "whole number"),
        (["train", "tumor", "--models", "/dev/null/models"], "Cannot write"),
        (["models", "use", "tumor", "123"], "has no version"),
        (["models", "list", "--models", "nowhere"], "does not exist"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(paceptron, arguments, words):
    run = paceptron(*arguments)
    assert run.returncode != 0
    assert words in run.stderr
    assert "Traceback" not in run.stderr


def test_held_out_rows_change_only_the_measurements():
    data = builtin.tumor()
    recipe = Recipe([Candidate(0.01, 5), Candidate(1, 5, Lift(50, 0.03))], folds=2)
    X, held_out = data.X.copy(), split(data, Options()).test
    X[held_out] *= 1.5
    honest, tampered = (train("", d, recipe, Options()).model for d in (data, replace(data, X=X)))
    assert honest.report.test_score != tampered.report.test_score
    assert honest.report.cross_validation == tampered.report.cross_validation
    assert np.array_equal(honest.probabilities(X), tampered.probabilities(X))


def test_copies_stay_in_their_originals_fold():
    """Labels are noise, so only a copy that crossed folds could make them look learnable."""
    rng = np.random.default_rng(0)
    Z, y, origin = rng.normal(size=(100, 20)), rng.integers(2, size=100), np.arange(300) % 100
    memoriser = Recipe([Candidate(1, 20, Lift(300, gamma=0.5))])
    (choice,) = fitting.cross_validate(
        memoriser, fitting.Examples(Z[origin], y[origin], origin, 100, n_classes=2), 0, print
    )
    assert choice.accuracy < 0.7


def test_a_curved_boundary_gets_the_lift_and_numpy_agrees_with_scikit_learn():
    X, y = make_circles(150, noise=0.1, factor=0.4, random_state=0)
    trained = train("", dataset(X, y), None, Options())
    assert trained.model.info["algorithm"] == "lifted"
    assert trained.model.info["test_score"] > 0.95
    scores = [explanation["scores"]["yes"] for explanation in trained.model.explain(X)]
    assert scores == pytest.approx(trained.estimator.decision_function(X), abs=1e-6)


def test_the_version_follows_the_seed_and_the_promise_but_not_the_date():
    def version(options, **changes):
        model = train("", builtin.tumor(), QUICK, options).model
        return artifact.pack(replace(model, report=replace(model.report, **changes)), b"")[0]

    assert version(Options()) == version(Options(), trained_at="1958-07-07")
    assert len({version(Options()), version(Options(seed=1)), version(Options(delta=0.051))}) == 3


def test_classes_of_one_and_two_rows_are_kept_and_promised_little():
    y = np.array([0] * 30 + [1] * 30 + [2, 3, 3])
    X = np.random.default_rng(0).normal(y[:, None] * 4, size=(63, 2))
    info = train("", dataset(X, y, tuple("abcd")), QUICK, Options()).model.info
    assert info["n_train"] + info["n_test"] == 63
    assert info["guarantee"]["epsilon"]["c"] == 1
    json.dumps(info, allow_nan=False)


def test_too_few_rows_are_refused():
    with pytest.raises(InvalidInput, match="have 5 and 3"):
        split(dataset(np.arange(8.0)[:, None], np.array([0] * 5 + [1] * 3)), Options())


@pytest.mark.parametrize("copies", [2, 10])
@pytest.mark.parametrize("decimals", [0, 6])
def test_copied_rows_count_once(copies, decimals):
    X = np.random.default_rng(0).normal(0, 3, size=(100, 5)).round(decimals)
    X[::7, 0] = np.nan
    sides = split(dataset(np.tile(X, (copies, 1)), np.arange(100 * copies) % 2), Options())
    assert sorted([*sides.train, *sides.test]) == list(range(100))
    assert f"{100 * (copies - 1)} of {100 * copies} rows are exact duplicates" in sides.notes[1]


def test_rows_that_coincide_by_chance_are_separate_cases():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1000, 3)).astype(float)
    y = (rng.random(1000) < 0.1 + 0.8 * X[:, 0]).astype(np.intp)
    info = train("", dataset(X, y), QUICK, Options(held_out=0.4)).model.info
    assert (info["n_test"], info["test_score"]) == (400, pytest.approx(0.9, abs=0.04))
    assert "separate cases" in info["notes"][1]


def test_compare_reproduces_the_papers_scores(paceptron):
    lines = [
        line.split() for line in paceptron("compare", "tumor", "--splits", 2).stdout.splitlines() if line
    ]
    for _, published, reproduced, *_ in lines[1:3]:
        assert float(reproduced) == pytest.approx(float(published), abs=0.01)
    assert [line[0] for line in lines[4:9]] == ["paceptron", "classic", "logistic", "k-NN", "RBF"]
    assert all(0.9 < float(line[-4]) < 1 for line in lines[4:9])


@pytest.mark.parametrize("copies", [1, 3])
def test_a_common_row_with_either_label_keeps_its_weight_in_the_bound(copies):
    """Half the population is all zeros with a coin toss for a label, so no model's risk is below a quarter."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    X = rng.normal(8 * y[:, None] - 4, size=(1000, 2)) * (np.arange(1000) % 2)[:, None]
    data = dataset(np.tile(X, (copies, 1)), np.tile(y, copies))
    reports = [train("", data, QUICK, Options(seed)).model.report for seed in range(20)]
    assert reports[0].n_train + reports[0].n_test == pytest.approx(1000, abs=3)
    assert sum(report.guarantee.risk_bound < 0.25 for report in reports) <= 3  # one in twenty may be


def test_many_copies_of_one_row_count_once():
    X = np.random.default_rng(0).normal(size=(100, 2))
    rows = np.array([*range(100), *[0] * 500])
    assert len(split(dataset(X[rows], rows % 2), Options()).counted) == 40


def test_a_model_that_never_finds_the_rare_class_says_so(paceptron, tmp_path):
    noise = np.random.default_rng(0).normal(size=200)
    (tmp_path / "rare.csv").write_text(
        "x,sick\n" + "".join(f"{x},{n % 20 == 0}\n" for n, x in enumerate(noise))
    )
    run = paceptron("train", "rare", "--data", tmp_path / "rare.csv", "--target", "sick")
    assert "0.0000 for 'True'" in run.stdout
    assert "largest class would score as well" in run.stdout


def test_a_wide_tables_model_stays_small():
    X = np.random.default_rng(0).normal(size=(40, 2000))
    model = train("", dataset(X, np.arange(40) % 2), QUICK, Options()).model
    assert len(artifact.pack(model, b"")[1]["weights.npz"]) < 1_000_000  # a full covariance takes 32 MB
    assert list(model.predict(np.vstack([X[0], X[0] * 1000])).warnings) == [1]


def test_a_category_that_only_held_out_rows_have_is_unseen_and_gaps_make_one_warning():
    y = np.arange(60) % 2
    X = np.column_stack([np.ones(60), np.random.default_rng(0).normal(y[:, None], size=(60, 5))])
    X[split(dataset(X, y), Options()).test[0], 0] = 0
    numbers = [Feature(f"x{n}", nullable=True) for n in range(5)]
    schema = Schema((Feature("colour", categories=("rare", "red")), *numbers), ("no", "yes"))
    model = train("", replace(dataset(X, y), schema=schema), QUICK, Options()).model
    unseen, missing = model.predict(np.array([[0, *[np.nan] * 5]])).warnings[0][-2:]
    assert (unseen["code"], missing["code"]) == ("unseen_category", "missing_value")
    assert "x0, x1, x2 and 2 more" in missing["message"]
