"""Models as people save them: under any suffix, in parts, and with code of their own."""

import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import LabelEncoder, StandardScaler
from xgboost import XGBClassifier

from paceptron import PaceptronError


def loans(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(18, 80, rows), "income": rng.normal(5e4, 15e3, rows).round(2)})
    lean = (frame.age - 49) / 12 - (frame.income - 5e4) / 11e3 + rng.normal(size=rows)
    return frame, np.where(lean > 0, "late", "paid")


ROWS, LABELS = loans(500, 0)
HELD, NEW = loans(300, 1), loans(100, 2)[0]
SCALER = StandardScaler().fit(ROWS)
ON_SCALED = LogisticRegression().fit(SCALER.transform(ROWS), LABELS)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "save",
    [
        lambda thing, path: Path(path).write_bytes(pickle.dumps(thing, protocol=0)),
        lambda thing, path: Path(path).write_bytes(pickle.dumps(thing)),
        lambda thing, path: joblib.dump(thing, path, compress=3),
        lambda thing, path: joblib.dump(thing, path, compress=("xz", 3)),
    ],
)
def test_parts_under_any_suffix_are_one_pipeline(bring_in, save):
    save(SCALER, "scaler.bin")
    save(ON_SCALED, "model")
    model = bring_in(["scaler.bin", "model"], *HELD)
    assert np.allclose(model.probabilities(NEW), ON_SCALED.predict_proba(SCALER.transform(NEW)), atol=1e-6)
    assert not model.report.suspicions


@pytest.mark.parametrize("runtime", ["graph", "python"])
def test_a_label_encoder_names_the_classes(bring_in, runtime):
    decoder = LabelEncoder().fit(LABELS)
    theirs = XGBClassifier(n_estimators=10).fit(ROWS, decoder.transform(LABELS))
    model = bring_in([theirs, decoder], *HELD, runtime=runtime)
    assert model.predict(NEW).predictions == list(decoder.inverse_transform(theirs.predict(NEW)))


@pytest.mark.parametrize(
    ("theirs", "save", "runtime"),
    [
        (LGBMClassifier(verbose=-1), lambda model: model.booster_.save_model("saved.json"), "graph"),
        (LGBMClassifier(verbose=-1), lambda model: model.booster_.save_model("saved.json"), "python"),
        (XGBClassifier(n_estimators=9), lambda model: model.save_model("saved.json"), "graph"),
        (
            XGBClassifier(n_estimators=9),
            lambda model: joblib.dump(model.get_booster(), "saved.json"),
            "python",
        ),
        (
            CatBoostClassifier(20, verbose=0, allow_writing_files=False),
            lambda model: model.save_model("saved.json"),
            "python",
        ),
    ],
)
def test_a_boosters_own_file_with_the_meaning_of_its_codes(bring_in, theirs, save, runtime):
    save(theirs.fit(ROWS, (LABELS == "late").astype(int)))
    model = bring_in("saved.json", *HELD, label={"late": 1, "paid": 0}, runtime=runtime)
    assert np.allclose(model.probabilities(NEW[["income", "age"]]), theirs.predict_proba(NEW), atol=1e-5)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            [{"model": ON_SCALED, "threshold": 0.3}],
            r"'model' \(LogisticRegression\), 'threshold' \(float\).*own",
        ),
        ([(SCALER, ON_SCALED)], "got a tuple.*StandardScaler, LogisticRegression"),
        ([ON_SCALED, SCALER], "in the order"),
        ([SCALER], "got a StandardScaler. Give the classifier's file after it"),
        ([PCA(1).fit(ROWS), ON_SCALED], "gives 1 columns.*takes 2"),
        ([SCALER, LogisticRegression().fit(ROWS[["income", "age"]] / 1e4, LABELS)], "in another order"),
        ([SCALER, ON_SCALED, LabelEncoder().fit(["a", "b", "c"])], "LabelEncoder has 3 classes"),
    ],
)
def test_files_that_are_no_pipeline_are_refused_with_what_they_hold(bring_in, parts, words):
    files = [joblib.dump(part, f"{place}.pkl")[0] for place, part in enumerate(parts)]
    with pytest.raises(PaceptronError, match=words):
        bring_in(files, *HELD)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_missing_library_is_named(bring_in, monkeypatch, library):
    theirs = LGBMClassifier(verbose=-1) if library == "lightgbm" else XGBClassifier(n_estimators=2)
    joblib.dump(theirs.fit(ROWS, LABELS == "late"), "model.pkl")
    getattr(theirs, "booster_", theirs).save_model("model.json")
    for name in [name for name in sys.modules if name.partition(".")[0] == library]:
        monkeypatch.setitem(sys.modules, name, None)
    for file in "model.pkl", "model.json":
        with pytest.raises(PaceptronError, match=f"Install {library}"):
            bring_in(file, *HELD)


def test_a_scaler_that_was_left_out_is_suspected_before_the_score(command):
    joblib.dump(ON_SCALED, "model.pkl")
    HELD[0].assign(y=HELD[1]).to_csv("held.csv", index=False)
    output = command("import", "loans", "model.pkl", "--data", "held.csv", "--target", "y")
    places = [output.index(words) for words in ("not fitted or tuned", "commonest", "unscaled", "test score")]
    assert places == sorted(places)


def test_a_model_of_raw_numbers_is_not_suspected(bring_in):
    theirs = LGBMClassifier(verbose=-1).fit(ROWS.to_numpy(), LABELS)
    assert not bring_in(theirs, *HELD).report.suspicions


def test_rows_that_the_model_remembers_are_a_caveat_of_the_guarantee(bring_in):
    theirs = LGBMClassifier(verbose=-1).fit(ROWS[:400], LABELS[:400])
    guarantee = bring_in(theirs, ROWS, LABELS).report.guarantee
    assert "not fitted or tuned" in guarantee.assumptions[0]
    assert "fitted on" in guarantee.caveats[0]
    assert not bring_in(theirs, *HELD).report.guarantee.caveats


SCRIPT = """
import joblib
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

UNIT = 1e4
rows = pd.read_csv("training.csv")

def ratio(rows):
    return (rows[["income"]] / UNIT).assign(age=rows.age / 10)

model = make_pipeline(FunctionTransformer(ratio), LogisticRegression()).fit(rows.drop(columns="y"), rows.y)
joblib.dump(model, "model.pkl")
model.predict_proba(pd.read_csv("new.csv")).tofile("expected")
"""


def test_a_step_from_the_training_script_is_found_without_training_again(bring_in):
    ROWS.assign(y=LABELS).to_csv("training.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    Path("train.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "train.py"], check=True)
    Path("training.csv").unlink()
    with pytest.raises(PaceptronError, match="`runtime` python"):
        bring_in("model.pkl", *HELD)
    model = bring_in("model.pkl", *HELD, runtime="python")
    assert np.allclose(model.probabilities(NEW).ravel(), np.fromfile("expected"))

    Path("train.py").unlink()
    with pytest.raises(PaceptronError, match=r"script that saved it.*'ratio'"):
        bring_in("model.pkl", *HELD, runtime="python")
