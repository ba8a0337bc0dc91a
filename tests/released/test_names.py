"""A program that was written against release 1.0.0's modules keeps working."""

from pathlib import Path

import numpy as np

from paceptron import artifact, publishing
from paceptron.model import Answers, Model
from paceptron.schema import Schema
from paceptron.store import Store, shipped_folder
from service.server import serve
from training import bounds, builtin, rosenblatt, theory
from training.own_data import load_table
from training.trainer import Options, train, with_theory

HERE = Path(__file__).resolve().parent


def test_training_and_publishing_under_the_released_names(tmp_path):
    data, options = load_table(HERE / "rings.csv", "ring", (), ()), Options(0, True, 0.1, 0.1)
    trained = with_theory(train("rings", data, None, options), data, options)
    version = publishing.publish(Store(tmp_path), trained.model, trained.pickled())
    model = artifact.read(tmp_path / "rings" / version)
    assert (type(model), type(model.schema), type(model.predict(data.X))) == (Model, Schema, Answers)
    assert model.report["guarantee"]["delta"] == 0.1
    assert dict(model.report)["n_test"] == model.report.get("n_test") == model.info["n_test"]
    assert "theory" in model.report
    assert model.halfspace.scores(model.encoder(data.X)).shape == (150, 3)
    assert model.calibration.thresholds.shape == (3,)
    assert callable(serve)


def test_the_theory_under_the_released_names():
    tumors = builtin.tumor()
    rows = rosenblatt.signed_rows(np.array([[1.0], [-1.0]]), np.array([True, False]))
    assert (theory.convergence(rows, 10)["converged"], len(tumors.y)) == (True, 569)
    assert bounds.rows_needed(0.05, 0.05) == 59


def test_pruning_a_clones_own_folder_spares_the_released_versions():
    spares = publishing.spares(Store(shipped_folder()), keep=0)
    assert not {(folder.parent.name, folder.name) for folder in spares} & publishing.RELEASED_VERSIONS
    assert Store(shipped_folder()).live_version("tumor") != "1444bbb3d07b"
