"""`import paceptron`, as a notebook or a script uses it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import paceptron
from tests.samples import TUMOR_NAMES, TUMORS
from tests.server import COMMAND, ROOT, environment

IRIS = ROOT / "docs" / "examples" / "iris.csv"
FRAME = pd.DataFrame(TUMORS.data[:30], columns=TUMORS.feature_names, index=range(100, 130))


def python(program, folder):
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=environment(), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


@pytest.mark.parametrize(
    "rows",
    [
        FRAME,
        FRAME.iloc[:, ::-1].assign(note="x"),
        FRAME.to_numpy(),
        FRAME.to_numpy().tolist(),
        FRAME.to_dict("records"),
    ],
    ids=["frame", "reordered", "array", "lists", "dicts"],
)
def test_every_form_gets_the_answers_that_http_gives(server, rows):
    query = "/predict/tumor?explain=true&probabilities=true"
    served = server.post(query, json={"instances": FRAME.to_numpy().tolist()}).json()["predictions"]
    model = paceptron.load("tumor")
    answers = model.predict(rows)
    assert answers.predictions == [answer["prediction"] for answer in served]
    assert answers.confidences == pytest.approx([answer["confidence"] for answer in served])
    assert list(map(list, answers.sets)) == [answer["prediction_set"] for answer in served]
    assert answers.warnings == {
        row: answer["warnings"] for row, answer in enumerate(served) if answer["warnings"]
    }
    assert model.probabilities(rows) == pytest.approx(
        np.array([[*a["probabilities"].values()] for a in served])
    )
    assert model.explain(rows)[3]["contributions"] == pytest.approx(served[3]["explanation"]["contributions"])
    assert model.info == server.get("/model-info/tumor").json()


def test_to_pandas_keeps_the_index_and_the_reprs_are_short():
    model = paceptron.load("tumor")
    answers = model.predict(FRAME)
    frame = answers.to_pandas()
    assert (list(frame.index), frame.prediction[100]) == (list(FRAME.index), "malignant")
    assert repr(answers).startswith("<Answers: 27 'malignant', 3 'benign'")
    assert len(repr(model)) < 200
    assert "not a medical device" in repr(model)


def test_answers_do_not_depend_on_where_the_blocks_are_cut():
    model, rows = paceptron.load("tumor"), np.tile(TUMORS.data, (40, 1))
    once, many = model.predict(TUMORS.data), model.predict(rows, probabilities=True)
    assert many.predictions == once.predictions * 40
    assert sorted(many.warnings) == [copy * 569 + row for copy in range(40) for row in sorted(once.warnings)]
    assert many.probabilities.shape == (len(rows), 2)
    rows[20_000, 2] = -1
    with pytest.raises(paceptron.InvalidInput, match="row 20001, mean_perimeter"):
        model.predict(rows)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: paceptron.load("tumour"), paceptron.UnknownModel, "digit, tumor"),
        (lambda: paceptron.load("tumor", version="1"), paceptron.UnknownModel, "no version"),
        (lambda: paceptron.load("tumor", models="nowhere"), paceptron.StoreError, "`models`"),
        (lambda: paceptron.load("tumor").predict([[1, 2]]), paceptron.InvalidInput, "30 values"),
        (lambda: paceptron.load("tumor").predict(FRAME.iloc[:, 1:]), paceptron.InvalidInput, TUMOR_NAMES[0]),
        (lambda: paceptron.load("tumor").predict(None), paceptron.InvalidInput, "NoneType"),
        (lambda: paceptron.load("tumor").predict("absent.csv"), paceptron.Unreadable, "absent.csv"),
        (lambda: paceptron.train("Iris", IRIS, "species"), paceptron.SettingError, "lower-case"),
        (lambda: paceptron.train("iris", IRIS, "kind"), paceptron.InvalidInput, "no column 'kind'"),
        (lambda: paceptron.train("iris", IRIS, "species", delta=5), paceptron.SettingError, "`delta`"),
        (
            lambda: paceptron.train("iris", IRIS, "species", algorithm="x"),
            paceptron.SettingError,
            "perceptron",
        ),
        (lambda: paceptron.train("iris", np.ones((9, 2)), 2), paceptron.InvalidInput, "ndarray"),
        (lambda: paceptron.evaluate("tumor", FRAME, "y"), paceptron.SettingError, "paceptron.load"),
    ],
)
def test_a_mistake_raises_one_of_our_errors(call, error, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=words):
        call()
    assert not list(tmp_path.glob("models/iris"))


def test_importing_is_light_and_predicting_needs_neither_pandas_nor_scikit_learn(tmp_path):
    program = """
import sys, warnings
import paceptron
assert "numpy" not in sys.modules
import numpy
filters, finders = list(warnings.filters), list(sys.meta_path)
model = paceptron.load("digit")
print(model.predict(model.info["example"]["features"]))
assert not {"pandas", "scipy", "sklearn"} & set(sys.modules)
assert (filters, finders) == (warnings.filters, sys.meta_path)
"""
    assert python(program, tmp_path).startswith("<Answers: 1 ")


def test_it_works_beside_a_users_own_modules_and_the_command_says_which_one_hides_ours(tmp_path):
    (tmp_path / "training.py").write_text("")
    (tmp_path / "service").mkdir()
    (tmp_path / "service" / "__init__.py").write_text("")
    program = f"""
import paceptron
model = paceptron.train("iris", {str(IRIS)!r}, target="species", models="store", algorithm="classic")
print(paceptron.evaluate(paceptron.load("iris", models="store"), {str(IRIS)!r}, target="species")["rows"])
"""
    assert python(program, tmp_path) == "150"
    for words, theirs in (["train", "tumor"], "training.py"), (["serve"], "service/__init__.py"):
        run = subprocess.run(
            [*COMMAND, *words], cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert f"{theirs} hides Paceptron's own" in run.stderr
