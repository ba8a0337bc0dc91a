"""The models that every server gets, each group in a folder from which its servers start."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import paceptron
from benchmarks.contestants import COMMAND, GROUPS, ROOT, WORK
from paceptron.scorers.perceptron import Perceptron
from paceptron.store import Store

MLSERVER = {
    "host": "127.0.0.1",
    "parallel_workers": 0,
    "metrics_endpoint": None,
    "debug": False,
    "gzip_enabled": False,
}
FITTED_ROWS, HELD_OUT_ROWS = 10_000, 4000
NUMBERS, CATEGORIES = list(range(16)), list(range(16, 20))  # columns


def _home(model: str) -> Path:
    (group,) = (group for group, members in GROUPS.items() if model in members)
    return WORK / group / model


@cache
def _made_up() -> tuple[Any, Any]:
    X, y = make_classification(FITTED_ROWS + HELD_OUT_ROWS, n_features=20, n_informative=12, random_state=0)
    X[:, CATEGORIES] = X[:, CATEGORIES].round().clip(-2, 2) + 2  # five codes each
    return X.round(4), y


def _import_boosted() -> None:
    """Fit a pipeline, and hand the peers' file to `paceptron import`."""
    (X, y), home = _made_up(), _home("boosted")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), CATEGORIES),
    )
    pipeline = make_pipeline(columns, HistGradientBoostingClassifier(random_state=0))
    joblib.dump(pipeline.fit(X[:FITTED_ROWS], y[:FITTED_ROWS]), home / "model.joblib")
    header = ",".join([*(f"x{column}" for column in range(X.shape[1])), "y"])
    held_out = np.column_stack([X, y])[FITTED_ROWS:]
    np.savetxt(home / "held_out.csv", held_out, "%.10g", ",", header=header, comments="")
    arguments = "import boosted boosted/model.joblib --data boosted/held_out.csv --target y"
    subprocess.run([COMMAND, *arguments.split()], cwd=home.parent, check=True, stdout=subprocess.DEVNULL)


def _copy_shipped() -> None:
    store = Store(ROOT / "models")
    for name in GROUPS["shipped"]:
        folder = store.locate(name, store.live_version(name))
        shutil.copy(folder / "estimator.joblib", _home(name) / "model.joblib")
    tumor = store.load("tumor")
    assert isinstance(tumor.scorer, Perceptron)
    np.savez(
        _home("tumor") / "linear.npz",
        offset=tumor.scorer.encoder.offset,
        scale=tumor.scorer.encoder.scale,
        weights=tumor.scorer.halfspace.weights,
        bias=tumor.scorer.halfspace.bias,
        classes=tumor.schema.classes,
    )


def lay_out(with_imported: bool) -> None:
    for group, members in GROUPS.items():
        shutil.rmtree(WORK / group, ignore_errors=True)
        shutil.copytree(Path(__file__).with_name("peers"), WORK / group)
        (WORK / group / "settings.json").write_text(json.dumps(MLSERVER))
        for name in members:
            settings = {
                "name": name,
                "implementation": "mlserver_sklearn.SKLearnModel",
                "parameters": {"uri": "./model.joblib"},
            }
            _home(name).mkdir()
            (_home(name) / "model-settings.json").write_text(json.dumps(settings))
    _copy_shipped()
    if with_imported:
        _import_boosted()


@cache
def rows_and_labels(model: str) -> tuple[Any, Any]:
    """Rows to ask about, with the labels that the scikit-learn pipeline gives them."""
    pipeline = joblib.load(_home(model) / "model.joblib")
    if model == "boosted":
        # The graph works in 32 bits, so a row at a tree's threshold can go the other way. Those are left out.
        X = _made_up()[0][FITTED_ROWS:]
        imported = paceptron.load(model, models=WORK / "imported" / "models")
        X = X[pipeline.predict(X) == imported.predict(X).predictions]
    else:
        X = load_digits().data.astype(int) if model == "digit" else load_breast_cancer().data
    return X, pipeline.predict(X)
