"""Bounds on tables that hold rows which the model was fitted on, where new rows often equal those by chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import Cases
from paceptron.monitoring.database import Database
from paceptron.monitoring.monitor import Monitor
from paceptron.readers.labelled import Roles, read_labelled
from tests.guarantees.samples import train

pytestmark = pytest.mark.usefixtures("command")

TRUE_RISK = 0.5  # of any model, since the labels are coin tosses


def coin_tosses(rows, seed=0, levels=3, columns=6):
    """A model can learn each cell's luck by heart, which makes it look good on the rows that it was fitted on."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(levels, size=(rows, columns))).add_prefix("x").map("v{}".format)
    return frame.assign(y=rng.choice(["no", "yes"], rows))


def fit(frame, **options):
    return train(frame, algorithm="auto", held_out=0.2, **options)


@pytest.mark.parametrize(
    ("rows", "levels", "columns"), [(300, 20, 1), (600, 20, 2), (500, 20, 3), (1000, 3, 6)]
)
def test_the_training_table_or_a_part_of_it_gives_a_true_bound(rows, levels, columns):
    frame = coin_tosses(rows, 0, levels, columns)
    model = fit(frame)
    whole = paceptron.evaluate(model, frame.sample(frac=1, random_state=0), "y")
    assert whole["accuracy"] > 0.55
    assert TRUE_RISK < whole["risk_bound"] < 0.7
    assert whole["fitted_rows"] == model.report.n_train <= rows - whole["bound_rows"]
    assert paceptron.certify("m", frame, "y", stage=True).report.guarantee.risk_bound > TRUE_RISK

    part = paceptron.evaluate(model, frame[: 2 * rows // 3], "y")
    assert part["risk_bound"] > TRUE_RISK
    assert "cannot be told from new cases" in " ".join(part["notes"])
    assert part["refuted"] == []

    new = [paceptron.evaluate(model, coin_tosses(rows, seed, levels, columns), "y") for seed in range(1, 21)]
    assert sum(report["bound_rows"] < 0.8 * rows for report in new) <= 1


def test_promises_made_on_a_part_of_the_training_table_hold():
    frame, new = coin_tosses(1000), coin_tosses(20_000, seed=2)
    fit(frame)
    part = pd.concat([frame[:600], coin_tosses(100, seed=1)])
    with pytest.raises(paceptron.InvalidInput, match="no recall is proved"):
        paceptron.certify("m", part, "y", recall="yes=0.5")
    anew = paceptron.certify("m", part, "y", epsilon=0.2)
    assert anew.report.guarantee.risk_bound > TRUE_RISK
    missed = np.array(
        [label not in labels for label, labels in zip(new.y, anew.predict(new).sets, strict=True)]
    )
    for label, epsilon in anew.report.guarantee.epsilon.items():
        assert missed[new.y == label].mean() <= epsilon


def test_a_candidate_is_not_promoted_on_rows_that_it_learned_by_heart():
    train(coin_tosses(100, seed=1))
    frame = coin_tosses(1000)
    fit(frame, stage=True)
    assert paceptron.promote("m", frame[:700], "y", margin=0.0).verdict == "undecided"


def test_stored_cases_that_a_version_was_fitted_on_are_known_by_their_ids(tmp_path):
    frame = coin_tosses(1000, levels=5, columns=1).assign(id=[f"case {n}" for n in range(1000)])
    model, database = train(frame[:600]), Database(f"sqlite:///{tmp_path}/cases.db")
    records = [f'["{label}","{value}"]'.encode() for label, value in zip(frame.y, frame.x0, strict=True)]
    labelled_cases.add(database, "m", Cases(("x0",), list(frame.id), records), 10**6)
    found = Monitor(database).status(model).feedback
    assert (found.fitted_on, found.rows) == (model.report.n_train, 1000 - model.report.n_train)
    assert 150 < paceptron.evaluate(model, frame[300:], "y")["fitted_rows"] < 300


def flags(rows, seed, share=0.15, ids="r"):
    """Ten flags, of which most rows have few. The label is right by a plain rule in 97 rows of 100."""
    rng = np.random.default_rng(seed)
    X = (rng.random((rows, 10)) < share).astype(int)
    yes = (X[:, :3].sum(axis=1) > 0) ^ (rng.random(rows) < 0.03)
    return (
        pd.DataFrame(X)
        .add_prefix("f")
        .assign(y=np.where(yes, "yes", "no"), id=[f"{ids}{n}" for n in range(rows)])
    )


def monitored(model, frame, tmp_path, candidate=None):
    database = Database(f"sqlite:///{tmp_path}/cases.db")
    rows = read_labelled(frame, model.schema, Roles("y", is_feedback=True))
    labelled_cases.add(database, "m", Cases.of(rows), 10**6)
    return Monitor(database).status(model, candidate)


def test_a_training_table_under_other_ids_or_in_copies_is_still_noticed():
    frame = coin_tosses(1000).assign(id=[f"r{n}" for n in range(1000)])
    model = fit(frame)
    renumbered = frame.sort_values(["x0", "x1"]).assign(id=list(frame.id))
    assert paceptron.evaluate(model, renumbered, "y")["fitted_rows"] == model.report.n_train
    for copies in (
        pd.concat([frame] * 2),
        pd.concat([frame[:300]] * 8),
        pd.concat([frame[:300].drop(columns="id")] * 8),
    ):
        assert paceptron.evaluate(model, copies, "y")["risk_bound"] > TRUE_RISK


def test_new_cases_under_old_ids_all_count(tmp_path):
    model, new = train(flags(3000, 0, share=0.03), delta=0.01), flags(3000, 1, share=0.03)
    report = paceptron.evaluate(model, new, "y", check=True)
    assert (report["fitted_rows"], report["bound_rows"]) == (0, 3000)
    assert monitored(model, new, tmp_path).feedback.rows == 3000


@pytest.mark.parametrize("knows_labels", [True, False], ids=["format 3", "format 2"])
def test_a_shift_towards_rare_rows_silences_no_alarm(tmp_path, knows_labels):
    model, shifted = train(flags(3000, 0)), flags(1500, 1, share=0.3, ids="new")
    if knows_labels:
        assert paceptron.evaluate(model, shifted, "y")["bound_rows"] == 1500
    else:
        model = replace(model, fitted=replace(model.fitted, with_labels=model.fitted.with_labels[:0]))
    status = monitored(model, shifted.replace({"y": {"yes": "no", "no": "yes"}}), tmp_path)
    assert (status.status, status.feedback.rows) == ("broken", 1500)


def test_stored_cases_that_may_have_been_fitted_on_flatter_no_limit_and_no_candidate(tmp_path):
    live, frame = train(coin_tosses(100, seed=1)), coin_tosses(1000)
    model = fit(frame, stage=True)
    part = frame[:700].assign(id=[f"r{n}" for n in range(700)])
    found = monitored(model, part, tmp_path).feedback
    assert found.errors / found.rows < 0.35
    assert found.risk[1] == found.history[-1].risk[1] > TRUE_RISK
    assert "may have been fitted on" in found.warnings[0]
    assert monitored(live, part, tmp_path, model).candidate.verdict == "undecided"
