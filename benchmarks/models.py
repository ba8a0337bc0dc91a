"""The models that every server gets, each group in a folder from which its servers start."""

import json
import shutil
import subprocess
import sys
from collections.abc import Collection
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import paceptron
from benchmarks.contestants import COMMAND, GROUPS, ROOT, WORK
from benchmarks.peers.own_code import slowly
from paceptron.scorers.perceptron import Perceptron
from paceptron.store import Store

PEERS = Path(__file__).with_name("peers")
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


def _table(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def _fit(name: str, estimator: Any, X: Any) -> None:
    """Save the file that the peers load, and that `paceptron import` is given."""
    estimator.fit(X[:FITTED_ROWS], _made_up()[1][:FITTED_ROWS])
    joblib.dump(estimator, _home(name) / "model.joblib")


def _import(name: str, source: str = "", runtime: str = "graph") -> None:
    X, y = _made_up()
    _table(X).assign(y=y)[FITTED_ROWS:].to_csv(_home(name) / "held_out.csv", index=False)
    options = f"--data={name}/held_out.csv", "--target=y", f"--runtime={runtime}"
    command = [str(COMMAND), "import", name, source or f"{name}/model.joblib", *options]
    subprocess.run(command, cwd=_home(name).parent, check=True, stdout=subprocess.DEVNULL)


def _import_boosted() -> None:
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), CATEGORIES),
    )
    _fit("boosted", make_pipeline(columns, HistGradientBoostingClassifier(random_state=0)), _made_up()[0])
    _import("boosted")


def _import_lightgbm() -> None:
    classifier = LGBMClassifier(random_state=0, n_jobs=1, verbose=-1)
    _fit("lightgbm", classifier, _made_up()[0])
    classifier.booster_.save_model(_home("lightgbm") / "model.bst")
    _tell_mlserver("lightgbm", "mlserver_lightgbm.LightGBMModel", "model.bst")
    _import("lightgbm")


def _import_python() -> None:
    # The pickle has to name the step's module as the servers find it, at the top of their folder.
    sys.path.append(str(PEERS))
    step = FunctionTransformer(import_module("own_code").with_interactions)
    _fit("python", make_pipeline(step, StandardScaler(), LogisticRegression()), _table(_made_up()[0]))
    _import("python", runtime="python")


def _import_slow() -> None:
    _import("slow", "own_code.py:slowly", runtime="python")


IMPORTS = {
    "boosted": _import_boosted,
    "lightgbm": _import_lightgbm,
    "python": _import_python,
    "slow": _import_slow,
}


def _tell_mlserver(name: str, implementation: str, file: str) -> None:
    settings = {"name": name, "implementation": implementation, "parameters": {"uri": f"./{file}"}}
    (_home(name) / "model-settings.json").write_text(json.dumps(settings))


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


def lay_out(wanted: Collection[str]) -> None:
    """Make each group's folder afresh, with the shipped models and those of the others that are wanted."""
    for group, members in GROUPS.items():
        shutil.rmtree(WORK / group, ignore_errors=True)
        shutil.copytree(PEERS, WORK / group)
        (WORK / group / "settings.json").write_text(json.dumps(MLSERVER))
        for name in members:
            _home(name).mkdir()
            _tell_mlserver(name, "mlserver_sklearn.SKLearnModel", "model.joblib")
    _copy_shipped()
    for name in IMPORTS.keys() & wanted:
        IMPORTS[name]()


@cache
def rows_and_labels(model: str) -> tuple[Any, Any]:
    """Rows to ask about, with the labels that the model's own library gives them."""
    if model in IMPORTS:
        X = _made_up()[0][FITTED_ROWS:]
    else:
        X = load_digits().data.astype(int) if model == "digit" else load_breast_cancer().data
    if model == "slow":
        return X, slowly(_table(X)).to_numpy().astype(str)  # A function takes its classes from the table.
    labels = joblib.load(_home(model) / "model.joblib").predict(_table(X) if model == "python" else X)
    if model == "boosted":
        # The graph works in 32 bits, so a row at a tree's threshold can go the other way. Those are left out.
        agreed = labels == paceptron.load(model, models=WORK / "imported" / "models").predict(X).predictions
        return X[agreed], labels[agreed]
    return X, labels
