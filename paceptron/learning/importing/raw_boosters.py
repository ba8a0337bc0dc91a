"""XGBoost's and LightGBM's own files and `Booster` objects, as scikit-learn classifiers.

This module imports nothing of Paceptron's, since a model for the Python runtime may hold a copy of it.
"""

import importlib
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

NAMES = {"lightgbm": "LightGBM", "xgboost": "XGBoost"}
OPENINGS = {
    "lightgbm": re.compile(rb"tree\r?\nversion="),
    "xgboost": re.compile(rb'\{\s*"learner"\s*:\s*\{|\{L\0{7}\x07learner\{'),  # JSON or UBJSON
}
OBJECTIVES = {
    "lightgbm": ("binary", "cross_entropy", "multiclass", "multiclassova"),
    "xgboost": (
        "binary:hinge",
        "binary:logistic",
        "binary:logitraw",
        "multi:softmax",
        "multi:softprob",
        "reg:logistic",
    ),
}

# Either library may crash or hang on a damaged file, so this program tries the file first. It runs several times
# faster without the packages that they import only if they can.
TRIAL = """
import sys
library, *sys.path = sys.argv[1:]
sys.modules.update(dict.fromkeys(["dask", "matplotlib", "pandas", "sklearn"]))
module, content = __import__(library), sys.stdin.buffer.read()
if library == "lightgbm":
    module.Booster(model_str=content.decode()).model_to_string()
else:
    module.Booster(model_file=bytearray(content)).save_raw("json")
"""
TRIAL_SECONDS = 120


class BoosterClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted `Booster` of either library. Its classes are 0, 1 and so on, as a booster keeps no labels.

    `n_rounds` is how many of XGBoost's rounds to use, or 0 for all. A LightGBM booster knows that itself.
    """

    def __init__(self, booster: Any, n_rounds: int = 0) -> None:
        self.booster, self.n_rounds = booster, n_rounds
        self.library_ = library_of(booster, "Booster")
        if self.library_ == "lightgbm":
            header, _ = lightgbm_dump(booster.model_to_string(num_iteration=1))
            self.objective_ = header.get("objective", "custom").split()[0]
            n_classes, self.n_features_in_ = int(header["num_class"]), booster.num_feature()
            names = booster.feature_name()
        else:
            learner = json.loads(booster.save_config())["learner"]
            self.objective_, sizes = learner["objective"]["name"], learner["learner_model_param"]
            n_classes, self.n_features_in_ = int(sizes["num_class"]), booster.num_features()
            names = booster.feature_names
            if int(sizes.get("num_target", 1)) > 1:
                raise ValueError("the booster predicts several targets, and a classifier predicts one")
        if self.objective_ not in OBJECTIVES[self.library_]:
            raise ValueError(f"the booster's objective is {self.objective_}, which is not a classifier's")
        self.classes_ = np.arange(max(n_classes, 2))
        if names and names != [f"Column_{index}" for index in range(len(names))]:  # LightGBM makes these up
            self.feature_names_in_ = np.array(names, object)

    def fit(self, X: Any, y: Any = None) -> None:
        """scikit-learn takes only an object with this method for an estimator."""
        raise NotImplementedError("a saved booster cannot be fitted again")

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        scores = np.asarray(self.booster.predict(X) if self.library_ == "lightgbm" else self._of_xgboost(X))
        return (np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores).astype(np.float64)

    def predict(self, X: Any) -> Any:
        return self.predict_proba(X).argmax(axis=1)

    def _of_xgboost(self, X: Any) -> Any:
        scores = self.booster.predict(
            importlib.import_module("xgboost").DMatrix(X, enable_categorical=True),
            output_margin=self.objective_ == "multi:softmax",
            iteration_range=(0, self.n_rounds),
            validate_features=hasattr(X, "columns"),
        )
        if self.objective_ == "multi:softmax":
            return softmax(scores, axis=1)
        return expit(scores) if self.objective_ == "binary:logitraw" else scores


def library_of(thing: Any, *kinds: str) -> str:
    """The library of which the thing is one of these classes, or else an empty text. It imports neither."""
    modules = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__ if kind.__name__ in kinds)
    return next((module for module in modules if module in NAMES), "")


def as_classifier(thing: Any) -> Any:
    """A `Booster` as a classifier, and anything else as it is."""
    return BoosterClassifier(thing) if library_of(thing, "Booster") else thing


def from_file(content: bytes) -> BoosterClassifier | None:
    """The classifier in a file that either library's `save_model` wrote, or None for any other kind of file."""
    library = next((library for library, opening in OPENINGS.items() if opening.match(content)), None)
    if library is None:
        return None
    module = importlib.import_module(library)
    try:
        booster = _read_lightgbm(module, content) if library == "lightgbm" else _read_xgboost(module, content)
    except (ValueError, LookupError, OverflowError) as error:
        raise ValueError(f"the {NAMES[library]} model is damaged, or of a later release: {error}") from error
    if library == "lightgbm" or not (saved_by := booster.attr("scikit_learn")):
        return BoosterClassifier(booster)
    if '"regressor"' in saved_by:
        raise ValueError("the model is a regressor, and not a classifier")
    # After early stopping, an XGBClassifier predicts with the rounds up to its best, and a Booster with all.
    is_linear = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear"
    return BoosterClassifier(booster, 0 if is_linear else int(booster.attr("best_iteration") or -1) + 1)


def lightgbm_dump(text: str) -> tuple[dict[str, str], list[dict[str, str]]]:
    """The fields of the header of a model in LightGBM's text format, and those of each tree."""
    header, *trees = (
        dict(line.partition("=")[::2] for line in part.split("\n"))
        for part in text.partition("\nend of trees")[0].split("\nTree=")
    )
    return header, trees


def lightgbm_children(tree: dict[str, str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The left and the right child of each split, where the leaves are numbered after the splits."""
    children = np.array([tree["left_child"].split(), tree["right_child"].split()], np.intp)
    left, right = np.where(children < 0, children.shape[1] + ~children, children)
    return left, right


def xgboost_dump(booster: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The learner in XGBoost's JSON format, and the part of it that holds any trees."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    return learner, learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]


def _read_lightgbm(lightgbm: Any, content: bytes) -> Any:
    content = content.replace(b"\r\n", b"\n")  # as Git may have changed them, which LightGBM cannot bear
    if b"\nend of parameters" not in content:
        raise ValueError("its end is missing")
    _try_in_a_child("lightgbm", content)
    booster = lightgbm.Booster(model_str=content.decode())
    header, trees = lightgbm_dump(content.decode())
    if header["num_tree_per_iteration"] != header["num_class"]:
        raise ValueError("its trees do not match its classes")
    for tree in trees:
        _check_tree(np.concatenate(lightgbm_children(tree)).tolist(), 2 * int(tree["num_leaves"]) - 1)
        _check_within("column", tree["split_feature"].split(), booster.num_feature())
        splits = zip(tree["threshold"].split(), tree["decision_type"].split(), strict=True)
        _check_within("category", (place for place, kind in splits if int(kind) % 2), int(tree["num_cat"]))
        n_words = len(tree.get("cat_threshold", "").split())
        _check_within("category", tree.get("cat_boundaries", "").split(), n_words + 1)
    return booster


def _read_xgboost(xgboost: Any, content: bytes) -> Any:
    _try_in_a_child("xgboost", content)
    booster = xgboost.Booster(model_file=bytearray(content))
    learner, model = xgboost_dump(booster)
    sizes = learner["learner_model_param"]
    n_outputs = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    _check_within("class", model.get("tree_info", []), n_outputs)
    for tree in model.get("trees", []):
        splits = [node for node, child in enumerate(tree["left_children"]) if child != -1]
        children = [tree[side][node] for side in ("left_children", "right_children") for node in splits]
        _check_tree(children, len(tree["left_children"]))
        _check_within("column", (tree["split_indices"][node] for node in splits), booster.num_features())
    if (stored := model.get("cats")) and stored["enc"]:
        for column, (start, end) in zip(stored["enc"], pairwise(stored["feature_segments"]), strict=True):
            texts, n_values = column.get("offsets", []), len(column["values"])
            _check_within("category", [*texts, *np.diff(texts)], n_values + 1)
            _check_within("category", stored["sorted_idx"][start:end], len(texts) - 1 if texts else n_values)
    return booster


def _try_in_a_child(library: str, content: bytes) -> None:
    command = [sys.executable, "-c", TRIAL, library, *sys.path]
    try:
        subprocess.run(command, input=content, capture_output=True, timeout=TRIAL_SECONDS, check=True)
    except subprocess.SubprocessError:
        version = sys.modules[library].__version__
        raise ValueError(f"{library} {version} cannot read it") from None


def _check_tree(children: Sequence[int], n_nodes: int) -> None:
    """Raise `ValueError` for a tree that a row could leave, or in which it could go round in circles."""
    if len(set(children)) < len(children) or not all(0 < child < n_nodes for child in children):
        raise ValueError("the nodes of one of its trees do not form a tree")


def _check_within(kind: str, places: Iterable[int | str], size: int) -> None:
    """Neither library checks such places as it loads a model, and either crashes on a wrong one as it predicts."""
    if not all(0 <= int(place) < size for place in places):
        raise ValueError(f"it refers to a {kind} that it does not have")
