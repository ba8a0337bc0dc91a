"""Bounds on tables that hold rows which the model was fitted on, where new rows often equal those by chance."""

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import Cases
from paceptron.monitoring.database import Database
from paceptron.monitoring.status import Monitor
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
