"""Unchanged traffic is no drift, and a change is, whatever kind of column it is in."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.model.answers import Summary
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.status import TrafficStatus
from paceptron.monitoring.traffic import Tally
from tests.monitoring.clouds import clouds
from tests.released.towns import towns

RELEASED = Path(__file__).parent.parent / "released" / "store"


def traffic_status(model, frame):
    drift, tally = Drift.none(model), Tally(model)
    for block, answers in model.answer(frame):
        tally.add(block.X, Summary.of(answers))
    drift.add(tally)
    return TrafficStatus.of(model, drift)


@pytest.mark.parametrize("released", [False, True])
def test_categories_too_rare_to_keep_are_no_drift(tmp_path, released):
    shutil.copytree(RELEASED / "towns", tmp_path / "towns")
    if not released:
        paceptron.train("towns", towns(0, 1500), "y", models=tmp_path, algorithm="classic", delta=0.01)
    model, new = paceptron.load("towns", models=tmp_path), towns(1, 5000)
    assert len(model.schema.features[1].categories) == 100
    assert traffic_status(model, new).drifted == []
    assert (
        "town"
        in traffic_status(model, new.assign(town=new.town.mask(new.index % 2 == 0, "Atlantis"))).drifted
    )
    assert "town" in traffic_status(model, new.assign(town=new.town.mask(new.index % 2 == 0))).drifted


@pytest.mark.parametrize(
    ("values", "before", "after"),
    [
        ([0, 1], [0.07, 0.93], [0.35, 0.65]),
        ([0, 1], [0.93, 0.07], [0.65, 0.35]),
        ([0, 1], [0.005, 0.995], [0.2, 0.8]),
        ([-1, 0, 1], [0.03, 0.94, 0.03], [0.3, 0.67, 0.03]),
        ([1, 3, 5], [0.25, 0.04, 0.71], [0.25, 0.4, 0.35]),
    ],
)
def test_a_change_beside_a_value_that_most_rows_have_is_drift(tmp_path, values, before, after):
    def draw(seed, shares):
        return clouds(seed, 3000).assign(flag=np.random.default_rng([seed, 1]).choice(values, 3000, p=shares))

    model = paceptron.train("m", draw(0, before), "y", models=tmp_path, algorithm="classic", delta=0.01)
    assert traffic_status(model, draw(1, before)).drifted == []
    status = traffic_status(model, draw(1, after))
    bins = pd.DataFrame(status.bins[status.drifted.index("flag")].bins).set_index("label")
    assert bins.index.is_unique
    assert bins.recent[str(values[np.argmax(before)])] == pytest.approx(after[np.argmax(before)], abs=0.03)
