"""Models that run as Python: what they are given, how their answers are read, and where they may run."""

import json
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import paceptron
from paceptron import InvalidInput, PaceptronError
from paceptron.store import Store, publishing
from tests.learning.customers import customers
from tests.server import eventually

SETTING = "PACEPTRON_ALLOW_PYTHON"


def table(rows, seed):
    frame, labels = customers(rows, seed)
    return frame.drop(columns="plan").rename(columns={"Age (years)": "age"}), labels


def messages(rows, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["ham", "spam"], rows)
    words = {"ham": ["lunch", "meeting", "free", "mum"], "spam": ["free", "prize", "winner", "lunch"]}
    texts = [f"{' '.join(rng.choice(words[label], 4))}, ref{rng.integers(10**9)}" for label in labels]
    return pd.DataFrame({"id": range(100 * seed, 100 * seed + rows), "message": texts}), labels


def by_age(rows):
    return 1 / (1 + np.exp((45 - rows.age) / 10))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(SETTING, raising=False)


@pytest.mark.parametrize(
    "function",
    [
        by_age,
        lambda rows: np.column_stack([1 - by_age(rows), by_age(rows)]).tolist(),
        lambda rows: pd.DataFrame({"yes": by_age(rows), "no": 1 - by_age(rows)}),
    ],
    ids=["one", "sorted", "named"],
)
def test_a_function_gives_probabilities_in_any_of_these_ways(bring_in, function):
    model, new = bring_in(function, *table(200, 0), runtime="python"), table(50, 1)[0]
    yes = model.schema.classes.index("yes")
    assert np.allclose(model.probabilities(new)[:, yes], by_age(new))


@pytest.mark.parametrize(
    ("function", "classes"),
    [
        (lambda rows: np.where(rows.age > 45, "yes", "no"), ("no", "yes")),
        (lambda rows: rows.age > 45, (0, 1)),
    ],
    ids=["texts", "truths"],
)
def test_a_function_may_give_labels(bring_in, function, classes):
    rows, labels = table(200, 0)
    model = bring_in(function, rows, np.array(classes)[(labels == "yes") * 1], runtime="python")
    assert list(map(str, model.predict(rows).predictions)) == [str(classes[age > 45]) for age in rows.age]


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "0{}"])
@pytest.mark.parametrize("kind", [int, float])
def test_a_functions_whole_numbers_are_served_as_numbers(bring_in, kind, spelling):
    """Also the class 10, which only the table shows."""
    rows, labels = table(200, 0)
    codes = np.where(np.arange(200) < 5, 10, 2 * (labels == "yes"))
    spelt = np.array([spelling.format(code) for code in codes])
    model = bring_in(lambda rows: (2 * (rows.age > 45)).astype(kind), rows, spelt, runtime="python")
    assert json.dumps(model.schema.classes) == "[0, 2, 10]"
    assert list(model.predict(rows).predictions) == [2 if age > 45 else 0 for age in rows.age]


def test_a_functions_numbers_are_certified_on_a_table_of_truth_values(bring_in):
    rows, labels = table(200, 0)
    model = bring_in(lambda rows: 1 * (rows.age > 45), rows, labels == "yes", runtime="python")
    assert json.dumps(model.schema.classes) == "[0, 1]"
    rows, labels = table(200, 1)
    measured = paceptron.evaluate(model, rows.assign(y=labels == "yes"), "y")
    assert measured["accuracy"] == pytest.approx(np.mean((rows.age > 45) == (labels == "yes")))


def test_a_function_gets_cells_as_they_came(bring_in):
    def picky(rows):
        assert (rows.age.dtype, rows.member.dtype, rows.spend.dtype) == (np.int64, bool, float)
        return 0.1 + 0.4 * (rows.city == " oslo") + 0.2 * rows.city.isna() + 0.1 * rows.spend.isna()

    model = bring_in(picky, *table(200, 0), runtime="python")
    row = {"age": 30, "spend": 1, "member": True, "floor": 1}
    rows = [row | {"city": "Oslo"}, row | {"city": " oslo"}, row | {"city": None, "spend": None}]
    assert np.allclose(model.probabilities(rows)[:, 1], [0.1, 0.5, 0.4])
    pd.DataFrame(rows).to_csv("rows.csv", index=False)
    assert np.allclose(model.probabilities("rows.csv")[:, 1], [0.1, 0.5, 0.4])
    with pytest.raises(InvalidInput, match="age: expected a number"):
        model.predict(rows[0] | {"age": None})


def as_categories(rows):
    return rows.astype({"city": "category"})


@pytest.mark.parametrize(
    ("theirs", "prepared"),
    [
        (
            CatBoostClassifier(20, cat_features=["city", "floor"], verbose=0, allow_writing_files=False),
            lambda X: X,
        ),
        (LGBMClassifier(verbose=-1), as_categories),
        (make_pipeline(DictVectorizer(), LGBMClassifier(verbose=-1)), lambda X: X.to_dict("records")),
    ],
    ids=["catboost", "categories", "records"],
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_estimator_is_asked_as_it_was_fitted(bring_in, theirs, prepared):
    (rows, labels), new = table(300, 0), table(60, 2)[0].replace("Pune", "Rome")
    model = bring_in(theirs.fit(prepared(rows), labels), *table(200, 1), runtime="python")
    assert np.allclose(model.probabilities(new), theirs.predict_proba(prepared(new)))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda rows: np.random.default_rng().random(len(rows)), "random"),
        (lambda rows: rows.age.rank(pct=True) / 2, "depend on the batch"),
        (lambda rows: pd.get_dummies(rows.city)["Lima"] * 0.6 + 0.1, "with an error.*Lima"),
        (lambda rows: rows.height, "has no attribute 'height'"),
        (lambda rows: joblib.load("kept.pkl") * by_age(rows), "kept.pkl.*loaded as it is imported"),
        (lambda rows: 0.5, "an answer for each row"),
        (lambda rows: rows.age / 10, "not shares of 1"),
    ],
    ids=["random", "batch", "dummies", "column", "file", "scalar", "range"],
)
def test_a_function_that_cannot_be_certified_is_refused(bring_in, function, words):
    joblib.dump(1, "kept.pkl")
    with pytest.raises(PaceptronError, match=words):
        bring_in(function, *table(200, 0), runtime="python")


def test_a_value_that_is_filled_from_the_batch_may_not_be_missing(bring_in):
    rows, labels = table(200, 0)
    model = bring_in(
        lambda rows: by_age(rows.assign(age=rows.age.fillna(rows.age.mean()))), rows, labels, runtime="python"
    )
    assert not model.schema.features[0].nullable


def test_free_text_is_scored_and_judged_but_not_stored(bring_in, tmp_path, monkeypatch):
    rows, labels = messages(300, 0)
    theirs = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression()).fit(rows.message, labels)
    model, (new, truth) = bring_in(theirs, *messages(300, 4), runtime="python"), messages(80, 8)
    assert model.info["schema"] == [
        {"name": "message", "type": "text", "max_length": 10_000, "nullable": False, "aliases": []}
    ]
    answers = model.predict(new, probabilities=True)
    assert np.allclose(answers.probabilities, theirs.predict_proba(new.message))
    assert (answers.ids[0], answers.warnings) == ("800", {})
    assert model.explain({"message": "prize winner"})[0]["contributions"]["message"] > 0
    assert model.predict([{"message": ""}, {"message": "NA"}])
    with pytest.raises(InvalidInput, match="at most 10,000 characters, got a longer text"):
        model.predict({"message": "a" * 10_001})

    errors = (theirs.predict(new.message) != truth).sum()
    assert paceptron.evaluate(model, new.assign(y=truth), "y")["errors"] == errors
    monkeypatch.setenv(SETTING, "true")
    assert paceptron.certify("theirs", new.assign(y=truth), "y", models="store").report.test_errors == errors
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert not any(text[-12:].encode() in stored for text in [*messages(300, 4)[0].message, *new.message])


def test_a_stored_version_runs_only_where_it_is_allowed(bring_in, command, monkeypatch):
    version = bring_in(by_age, *table(200, 0), runtime="python").version
    with pytest.raises(paceptron.StoreError, match=SETTING):
        paceptron.load("theirs", models="store")
    unloaded = Store.open("store").read("theirs")
    with pytest.raises(paceptron.StoreError, match=SETTING):
        pickle.loads(pickle.dumps(unloaded)).predict(table(2, 1)[0])
    assert version in command("models", "list", "--models", "store")
    assert bring_in(by_age, *table(300, 1), runtime="python").version != version
    monkeypatch.setenv(SETTING, "true")
    assert paceptron.load("theirs", models="store", version=version).predict(table(2, 1)[0])


def republished(model, **changes):
    return publishing.publish(
        Store.open("store"), replace(model, scorer=replace(model.scorer, **changes)), None
    )


def test_a_version_needs_its_python_and_its_packages(bring_in, monkeypatch):
    monkeypatch.setenv(SETTING, "true")
    rows, labels = table(200, 0)
    model = bring_in(LogisticRegression().fit(rows[["age"]], labels), *table(200, 1), runtime="python")
    needs = model.info["requirements"]
    assert (model.info["runtime"], set(needs)) == ("python", {"numpy", "pandas", "scikit-learn"})
    for changes, words in (
        ({"python": "3.2"}, "imported with Python 3.2"),
        ({"requirements": needs | {"rare-package": "1.0"}}, "Install rare-package==1.0"),
        ({"requirements": needs | {"numpy": "1.0"}, "canary": model.scorer.canary + 1}, "Install numpy==1.0"),
    ):
        with pytest.raises(paceptron.StoreError, match=words):
            paceptron.load("theirs", models="store", version=republished(model, **changes))
    alike = republished(model, requirements=needs | {"numpy": "1.0"})
    assert paceptron.load("theirs", models="store", version=alike).predict({"age": 20})


APP = """
import os
import time

from flask import Flask

from scoring.weights import slope

app = Flask(__name__)


def predict(rows):
    print(rows)
    if (rows.note == "raise").any():
        raise RuntimeError("no good")
    if (rows.note == "crash").any():
        os._exit(1)
    for gate in rows.note[rows.note.str.startswith("/", na=False)]:
        open(gate + ".reached", "w").close()
        while not os.path.exists(gate):
            time.sleep(0.01)
    return (slope(rows.age) + 0.1 * (rows.note == "a secret")).clip(0, 1)
"""


@pytest.fixture
def app_store(bring_in, tmp_path):
    Path("scoring").mkdir()
    Path("scoring/weights.py").write_text("def slope(age):\n    return age / 100\n")
    Path("their_app.py").write_text(APP)
    rows, labels = table(200, 0)
    notes = [f"note {row}" for row in range(200)]
    model = bring_in("their_app.py:predict", rows[["age"]].assign(note=notes), labels, runtime="python")
    for path in "scoring/weights.py", "their_app.py":
        Path(path).unlink()
    assert "their_app" not in sys.modules
    assert "Flask" not in model.info["requirements"]
    return tmp_path / "store", model


def ask(server, note, age=30):
    return server.post("/predict/theirs?probabilities=true", json={"features": {"age": age, "note": note}})


def test_without_the_setting_the_other_models_are_served(app_store, start_server):
    server = start_server("--models", app_store[0])
    reply = ask(server, "hello")
    assert (reply.status_code, SETTING in reply.json()["detail"]) == (503, True)
    server.post("/predict/tumor", json=server.get("/model-info/tumor").json()["example"]).raise_for_status()
    assert SETTING in next(line for line in server.log() if line["event"] == "model_refused")["reason"]


def test_a_served_function_fails_alone_and_holds_nobody_up(app_store, start_server, tmp_path):
    store, model = app_store
    server = start_server("--models", store, **{SETTING: "true"})
    assert ask(server, "a secret").json()["probabilities"]["yes"] == pytest.approx(0.4)
    for note, words in ("raise", "RuntimeError: no good"), ("crash", "its process ended"):
        reply = ask(server, note)
        assert (reply.status_code, words in reply.text) == (422, True)
        assert ask(server, "hello").json()["probabilities"]["yes"] == pytest.approx(0.3)

    example = server.get("/model-info/tumor").json()["example"]
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(ask, server, str(tmp_path / "gate"))
        eventually((tmp_path / "gate.reached").exists)
        server.get("/health/ready").raise_for_status()
        server.post("/predict/tumor", json=example).raise_for_status()
        server.post("/predict/tumor", json={"instances": [example["features"]] * 3000}).raise_for_status()
        assert not stuck.done()
        (tmp_path / "gate").touch()
        assert stuck.result().ok

    republished(model, python="3.2")
    eventually(lambda: "Python 3.2" in json.dumps(server.log()))
    assert ask(server, "hello").json()["version"] == model.version

    workers = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    hosts = "".join(path.read_text() for path in Path(f"/proc/{workers[0]}/task").glob("*/children")).split()
    assert len(hosts) == 1
    os.kill(int(workers[0]), 9)
    eventually(lambda: not is_running(hosts[0]))
    assert "secret" not in server.stdout.read_text() + server.stderr.read_text()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_feedback_on_free_text_is_scored_with_that_text(app_store, start_server, tmp_path):
    database = tmp_path / "cases.db"
    server = start_server(
        "--models", app_store[0], **{SETTING: "true"}, PACEPTRON_DATABASE=f"sqlite:///{database}"
    )
    cases = [
        {
            "id": f"case {row}",
            "features": {"age": 45, "note": "a secret" if row < 7 else f"n{row}"},
            "label": "no",
        }
        for row in range(20)
    ]
    server.post("/feedback/theirs", json={"cases": cases}).raise_for_status()
    feedback = eventually(
        lambda: (found := server.get("/monitor/theirs").json()["feedback"])["rows"] and found
    )
    assert (feedback["rows"], feedback["errors"]) == (20, 7)
