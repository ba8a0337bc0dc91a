"""What a model of a user's table keeps, and what it says of itself."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import paceptron
from paceptron.writing import csv_lines
from paceptron_cli.arguments import with_flags
from tests.guarantees.samples import clouds, customers, saved, train, train_words

pytestmark = pytest.mark.usefixtures("command")


def test_small_categorical_columns_leave_their_room_to_a_large_one():
    rng = np.random.default_rng(0)
    frame, state = (
        pd.DataFrame(rng.choice(["yes", "no"], (1500, 29))).add_prefix("q"),
        rng.integers(50, size=1500),
    )
    model = train(frame.assign(state=[f"state {n}" for n in state], y=np.where(state % 2, "late", "fine")))
    assert len(model.schema.features[-1].categories) == 50
    assert model.report.test_score > 0.95


def test_categories_that_do_not_all_fit_are_cut_with_a_warning():
    towns = np.char.add("town ", np.random.default_rng(0).integers(90, size=(900, 10)).astype(str))
    model = train(pd.DataFrame(towns).add_prefix("t").assign(y=["a", "b"] * 450))
    assert [len(feature.categories) for feature in model.schema.features] == [60] * 10
    assert sum("commonest of 90" in warning for warning in model.report.warnings) == 10


def mostly_empty(rows, seed=0):
    frame = clouds(rows, seed=seed)
    return frame.assign(v=frame.v.where(frame.index % 10 == 0), w=frame.w.mask(frame.index % 50 == 7))


def warned_of_gaps(model, frame):
    warnings = model.predict(frame).warnings.values()
    return [one["message"] for row in warnings for one in row if one["code"] == "missing_value"]


def test_an_expected_gap_draws_no_warning_and_the_summary_suggests_the_flag(command):
    frame = mostly_empty(500)
    said = command(*train_words(frame))
    assert re.search(r"missing from 'v' in up to 90% .*--expect-missing", said)
    assert len(warned_of_gaps(paceptron.load("m"), frame)) == 450

    assert "--expect-missing" not in command(
        *train_words(frame, "--expect-missing", "V", "--expect-missing", 1)
    )
    model = paceptron.load("m")
    assert warned_of_gaps(model, frame.assign(u=np.nan)) == warned_of_gaps(model, frame[frame.w.isna()])
    assert [message.split(",")[0] for message in warned_of_gaps(model, frame)] == [
        "There is no value for w"
    ] * 10
    assert [field.get("expect_missing") for field in model.info["schema"]] == [True, True, None]
    assert "'nothing' is not one of" in command(*train_words(frame, "--expect-missing", "nothing"), status=1)


def test_an_imported_model_can_expect_only_a_gap_that_it_takes():
    frame, held, whole = mostly_empty(400), mostly_empty(400, seed=1), clouds(400)
    trees = HistGradientBoostingClassifier(max_iter=5).fit(frame.drop(columns="y"), frame.y)
    assert len(warned_of_gaps(paceptron.import_model("m", trees, held, "y", expect_missing="v"), held)) == 8
    linear = LogisticRegression().fit(whole.drop(columns="y"), whole.y)
    with pytest.raises(paceptron.InvalidInput, match="no answer where 'v' is missing"):
        paceptron.import_model("m", linear, clouds(400, seed=1), "y", expect_missing="v")


def test_each_front_end_spells_an_option_in_its_own_way(command):
    frame = customers().assign(
        day=pd.date_range("2024-01-01", periods=300).astype(str), zip=range(90000, 99000, 30)
    )
    said = command(*train_words(frame))
    report = paceptron.load("m").report
    stored = " ".join([*report.notes, *report.warnings, *report.guarantee.caveats])
    assert "--" not in stored
    for option in "group", "time", "categorical":
        assert f"`{option}`" in stored
        assert f"--{option}" in said
    assert "--group" in command("evaluate", "m", saved(frame), "--target", "y")
    assert with_flags("The subject's '`group`' and \"it's `time`\": `held_out`") == (
        "The subject's '`group`' and \"it's `time`\": --held-out"
    )


def test_a_users_model_is_told_from_the_shipped_ones_and_assumes_nothing_of_theirs(command):
    model = train(clouds(200))
    assert not re.search("writer|clinic|instrument|picture", " ".join(model.report.guarantee.assumptions))
    own_tumor = paceptron.train("tumor", clouds(200), "y", algorithm="classic", stage=True)
    shipped = [
        one.info["shipped"] for one in (model, own_tumor, paceptron.load("tumor"), paceptron.load("digit"))
    ]
    assert shipped == [False, False, True, True]
    command("models", "use", "digit", paceptron.load("digit").version)  # which copies it into the store
    places = {(line.split()[0], line.split()[-1]) for line in command("models", "list").splitlines()[1:]}
    assert places == {("m", "store"), ("tumor", "store"), ("tumor", "shipped"), ("digit", "shipped")}


def test_signs_alone_are_labels_and_formulas_stay_text(command):
    command(*train_words(clouds(200, gap=1).replace({"yes": "+", "no": "-"})))
    command("predict", "m", "table.csv", "-o", "answers.csv")
    answers = pd.read_csv("answers.csv", dtype=str)
    assert (set(answers.prediction), set(answers.prediction_set) - {"+", "-"}) == ({"+", "-"}, {"+|-"})
    formulas = ["+A1", "-1+1", "- -A1", "=1", "@SUM(A1)", "+-cmd|x", " =", "-;=1"]
    assert all(cell.startswith("'") for cell in pd.read_csv(io.StringIO(csv_lines([formulas]))))
