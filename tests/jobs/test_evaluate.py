"""`paceptron evaluate`, against figures worked out from the model's own answers."""

import json

import pytest
from scipy.stats import beta
from sklearn.metrics import confusion_matrix

from paceptron.store import Store
from paceptron_cli import main
from tests.readers.samples import DIGITS, TUMORS, text

LETTERS = ["MB"[label] for label in TUMORS.y]
ROWS = TUMORS.X * 1.001  # so that the model was fitted on none of them
M_IS_ONE = (1 - TUMORS.y).tolist()


@pytest.fixture
def evaluate(tmp_path, capsys, monkeypatch):
    """Gives the JSON report, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def run(labels, *options, copies=1):
        rows = [[label, *row] for label, row in zip(labels, ROWS.tolist(), strict=True)]
        (tmp_path / "cases.csv").write_text(text([["truth", *TUMORS.schema.names], *rows * copies]))
        status = main(["evaluate", "tumor", "cases.csv", "--target", "truth", "--json", *options])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def test_the_figures(evaluate):
    report = evaluate(LETTERS, "--delta", "0.01")
    answers = Store.open().load("tumor").predict(ROWS)
    predicted = [TUMORS.schema.classes.index(label) for label in answers.predictions]
    errors = int((predicted != TUMORS.y).sum())
    assert report["accuracy"] == pytest.approx(1 - errors / 569)
    assert report["confusion_matrix"] == confusion_matrix(TUMORS.y, predicted).tolist()
    assert report["risk_bound"] == pytest.approx(beta.ppf(0.99, errors + 1, 569 - errors))
    malignant, kept = (
        report["by_class"]["malignant"],
        sum("malignant" in labels for labels, y in zip(answers.sets, TUMORS.y, strict=True) if y == 0),
    )
    assert malignant["coverage"] == pytest.approx(kept / 212)
    assert malignant["coverage_bound"] == pytest.approx(beta.ppf(0.01, kept, 212 - kept + 1))
    assert report["notes"] == []
    assert "trained" in report["assumptions"][0]


def test_duplicates_do_not_tighten_the_bound(evaluate):
    thrice = evaluate(LETTERS, copies=3)
    assert (thrice["rows"], thrice["bound_rows"]) == (1707, 569)
    assert thrice["risk_bound"] == evaluate(LETTERS)["risk_bound"]


def test_codes_are_never_guessed(evaluate):
    assert "--label" in evaluate(M_IS_ONE)
    expected = evaluate(LETTERS)["confusion_matrix"]
    assert evaluate(M_IS_ONE, "--label", "1=malignant")["confusion_matrix"] == expected
    assert evaluate(TUMORS.y * 1.0, "--label", "0=M", "--label", "1=Benign")["confusion_matrix"] == expected


def test_a_broken_promise_is_reported(evaluate):
    assert "more often than promised" in " ".join(evaluate(M_IS_ONE, "--label", "1=benign")["notes"])


def test_rows_with_no_label_are_reported(evaluate):
    report = evaluate(["M", "", "NA", *LETTERS[3:]])
    assert report["rows"] == 567
    assert "rows 2, 3" in report["notes"][0]


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (["M", "maybe", *LETTERS[2:]], (), "row 2"),
        ([2, *M_IS_ONE[1:]], ("--label", "1=malignant"), "'2', '0'"),
        ([""] * 569, (), "no label at all"),
        (LETTERS, ("--label", "1=bad"), "'malignant', 'benign'"),
        (LETTERS, ("--label", "1=M", "--label", "1=B"), "two meanings"),
        (LETTERS, ("--target", "2"), "feature mean_radius"),
        (LETTERS, ("--target", "outcome"), "no column 'outcome'"),
    ],
)
def test_a_refusal_names_its_cause(evaluate, labels, options, words):
    assert words in evaluate(labels, *options)


def test_the_printed_report_on_a_file_with_no_header(paceptron, tmp_path):
    rows = [[*row, label] for row, label in zip(DIGITS.X[:5].tolist(), DIGITS.y, strict=False)]
    (tmp_path / "digits.csv").write_text(text(rows))
    printed = paceptron("evaluate", "digit", tmp_path / "digits.csv", "--target", 65).stdout
    for words in "on 5 labelled rows", "Risk bound", "Confusion matrix", "The bounds assume":
        assert words in printed
