"""A model as its owner saved it: in one file or in several, known by their content, or as a function of theirs."""

import importlib
import io
import os
import pickletools
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import joblib
import onnx
import sklearn
from joblib.compressor import _COMPRESSORS
from sklearn.base import is_regressor
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import LabelEncoder

from paceptron.errors import Unreadable, Unsupported, first_line, listed, quoted
from paceptron.learning.importing import raw_boosters
from paceptron.learning.importing.draft import as_labels
from paceptron.learning.importing.onnx_files import read_onnx
from paceptron.learning.importing.pipelines import inputs_of
from paceptron.model.schema import Label

FUNCTION = re.compile(r"(?P<file>.+\.py):(?P<name>[\w.]+)")
ONNX_START = re.compile(rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a]")  # the IR version, then the next field
PICKLE_SUFFIXES = (".joblib", ".pkl", ".pickle")  # A damaged file is known only by these.
PACKAGES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}  # where a module is named otherwise
AS_A_FUNCTION = (
    "Or write a function that takes a DataFrame and returns probabilities, and import it as app.py:predict "
    "with {runtime} python."
)


@dataclass(frozen=True)
class Saved:
    model: Any  # a classifier, a function or an ONNX model
    caveat: str = ""
    decoder: Any = None  # a LabelEncoder, whose classes are what the classifier's stand for

    @property
    def is_function(self) -> bool:
        return callable(self.model) and not hasattr(self.model, "predict")

    def labels(self, classes: Sequence[Any]) -> tuple[Label, ...]:
        """The classifier's classes as the labels that are served."""
        if self.decoder is not None:
            codes = list(range(len(self.decoder.classes_)))
            if list(classes) != codes:
                raise Unsupported(
                    f"The LabelEncoder has {len(codes)} classes, but the classifier's are {listed(classes)}.",
                    advice="Give only the encoder of the target after the classifier.",
                )
            classes = self.decoder.classes_.tolist()
        return as_labels(classes)


def folders_of(given: Any) -> list[Path]:
    """Where the model's own modules may be: beside its files, or in the working folder."""
    files = [Path(part) for part in _parts(given) if isinstance(part, str | os.PathLike)]
    return [*dict.fromkeys([*(file.parent for file in files), Path()])]


def _parts(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def load(given: Any) -> Saved:
    """One model, from an object or a file, or from a list of them that are the parts of a pipeline."""
    loaded = [_loaded(part) for part in _parts(given)]
    parts, caveat = [part for part, _ in loaded], next((caveat for _, caveat in loaded if caveat), "")
    if not parts:
        raise Unsupported("Expected a model, got an empty list.")
    decoder = parts.pop() if len(parts) > 1 and isinstance(parts[-1], LabelEncoder) else None
    saved = Saved(parts[0] if len(parts) == 1 else _joined(parts), caveat, decoder)
    if not (saved.is_function or isinstance(saved.model, onnx.ModelProto)):
        check_classifier(saved.model)
    return saved


def _loaded(part: Any) -> tuple[Any, str]:
    thing, caveat, source = part, "", "The model given"
    if isinstance(part, onnx.ModelProto):
        thing = read_onnx(part.SerializeToString())
    elif isinstance(part, str | os.PathLike):
        source = quoted(Path(part).name)
        if named := FUNCTION.fullmatch(os.fspath(part)):
            thing = _in_an_app(Path(named["file"]), named["name"])
        else:
            thing, caveat = _in_a_file(Path(part))
    _refuse_a_collection(thing, source)
    try:
        return raw_boosters.as_classifier(thing), caveat
    except ValueError as error:
        raise Unsupported(f"{source} is no classifier: {error}.") from None


def _in_a_file(path: Path) -> tuple[Any, str]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Unreadable(f"Cannot read {path}: {error.strerror}.") from None
    try:
        if (booster := raw_boosters.from_file(content) or _catboost(content)) is not None:
            return booster, ""
    except ModuleNotFoundError as error:
        raise Unreadable(_lacking(path, error)) from None
    except Exception as error:  # each library has errors of its own
        raise Unreadable(f"{quoted(path.name)} does not load as a booster ({first_line(error)}).") from None
    if _is_pickle(content) or path.suffix.lower() in PICKLE_SUFFIXES:
        return unpickled(path)
    if ONNX_START.match(content) or path.suffix.lower() == ".onnx":
        return read_onnx(content), ""
    if path.suffix == ".py":
        raise Unsupported(f"Name the function after the file, as in {path.name}:predict.")
    raise Unreadable(
        "Expected a model saved by joblib or pickle, as ONNX, or in the format of XGBoost, LightGBM or CatBoost, "
        f"but {quoted(path.name)} does not load as any of them.",
        advice=AS_A_FUNCTION,
    )


def _catboost(content: bytes) -> Any:
    if not content.startswith(b"CBM1"):
        return None
    from catboost import CatBoostClassifier

    return CatBoostClassifier().load_model(blob=content)


def _is_pickle(content: bytes) -> bool:
    """Whether to unpickle it. The oldest protocols have no signature, so they are parsed without being run."""
    if content.startswith((b"\x80", *(compressor.prefix for compressor in _COMPRESSORS.values()))):
        return True
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return sum(1 for _ in pickletools.genops(io.BytesIO(content))) > 2
    return False


def _lacking(path: Path, error: ImportError | AttributeError) -> str:
    module = error.name.partition(".")[0] if isinstance(error, ModuleNotFoundError) and error.name else None
    if module and not sys.modules.get(module):
        return (
            f"{quoted(path.name)} needs code that is not installed here ({error}). Install "
            f"{PACKAGES.get(module, module)} or, if that is your own module, import from the folder that holds it."
        )
    if "'__main__'" in str(error):
        return (
            f"{quoted(path.name)} needs code from the script that saved it ({error}). Put that script in this "
            "folder, and no other that defines the same name differently."
        )
    return (
        f"{quoted(path.name)} needs code that is not installed here ({error}). Import it where the model was "
        "fitted, with the same packages and from the folder that holds your own code."
    )


def unpickled(path: Path) -> tuple[Any, str]:
    """What the file holds, and a caveat if another release of scikit-learn wrote it. This runs the file's code."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return joblib.load(path), _version_caveat(caught)
        except OSError as error:
            problem = f"Cannot read {path}: {error.strerror or error}."
        except (ImportError, AttributeError) as error:
            problem = _lacking(path, error)
        except (Exception, SystemExit) as error:  # a pickle may raise anything
            problem = (
                f"Expected a model saved by joblib or pickle, but {quoted(path.name)} does not load "
                f"({first_line(error)})."
            )
        raise Unreadable(f"{problem} {_version_caveat(caught)}".strip())


def _version_caveat(caught: Sequence[warnings.WarningMessage]) -> str:
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            theirs = warning.message.original_sklearn_version
            return (
                f"The model was saved by scikit-learn {theirs}, and this is {sklearn.__version__}, which may read "
                f"it differently. To be sure, import it where scikit-learn is {theirs}, or fit it again."
            )
    return ""


def _in_an_app(path: Path, name: str) -> Any:
    """An object of a module of the user's. Importing the module runs it, but not its `if __name__` block."""
    if not path.is_file():
        raise Unreadable(f"Cannot read {path}: there is no such file.")
    root = path.resolve().parent
    while (root / "__init__.py").exists() and root != Path.cwd():  # it may import from its own package
        root = root.parent
    module = ".".join(path.resolve().relative_to(root).with_suffix("").parts)
    if module in sys.modules and getattr(sys.modules[module], "__file__", None) != str(path.resolve()):
        raise Unsupported(f"{path} has the name of a module that is in use. Give it another name.")
    try:
        thing = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise Unreadable(_lacking(path, error)) from None
    except (Exception, SystemExit) as error:  # it is the user's code
        raise Unreadable(f"{quoted(path.name)} fails as it is imported ({first_line(error)}).") from None
    for part in name.split("."):
        if not hasattr(thing, part):
            names = [name for name in dir(thing) if not name.startswith("_")]
            raise Unsupported(f"{quoted(path.name)} has no {quoted(name)}. It has {listed(names, 20)}.")
        thing = getattr(thing, part)
    return thing


def _refuse_a_collection(thing: Any, source: str) -> None:
    if isinstance(thing, Mapping):
        held = [f"{quoted(key)} ({type(value).__name__})" for key, value in list(thing.items())[:8]]
    elif isinstance(thing, list | tuple | set):
        held = [type(value).__name__ for value in list(thing)[:8]]
    else:
        return
    more = f" and {len(thing) - len(held):,} more" if len(thing) > len(held) else ""
    raise Unsupported(
        f"Expected a classifier or a step of a pipeline, got a {type(thing).__name__}: {source} holds "
        f"{', '.join(held) or 'nothing'}{more}.",
        advice=f"Save each step and the classifier in a file of its own, and give those in order. {AS_A_FUNCTION}",
    )


def _joined(parts: list[Any]) -> Pipeline:
    """A pipeline of fitted parts, if each gives the columns that the next takes."""
    kinds = [type(part).__name__ for part in parts]
    is_step = [hasattr(part, "transform") or hasattr(part, "fit_resample") for part in parts[:-1]]
    if not all(is_step) or not hasattr(parts[-1], "predict"):
        raise Unsupported(
            f"Expected steps that transform, then a classifier, then perhaps its LabelEncoder, got {listed(kinds)}.",
            advice=f"Give the files in the order in which they are applied. {AS_A_FUNCTION}",
        )
    for earlier, later in pairwise(parts):
        try:
            gives = list(map(str, earlier.get_feature_names_out()))
        except Exception:  # a step need not know, and running it will then tell
            continue
        names, width = inputs_of(later)
        is_shuffled = names is not None and names != gives and sorted(names) == sorted(gives)
        if is_shuffled or width not in (None, len(gives)):
            raise Unsupported(
                f"The {type(earlier).__name__} gives {len(gives)} columns ({listed(gives, 5)}), but the "
                f"{type(later).__name__} takes {width}{' in another order' if is_shuffled else ''}.",
                advice=f"Give every part, in order. {AS_A_FUNCTION}",
            )
    return make_pipeline(*parts)


def check_classifier(estimator: Any) -> None:
    kind = type(estimator).__name__
    if not hasattr(estimator, "predict"):
        advice = "Give the classifier's file after it." if hasattr(estimator, "transform") else AS_A_FUNCTION
        raise Unsupported(f"Expected a scikit-learn classifier or pipeline, got a {kind}.", advice=advice)
    with suppress(AttributeError):  # an object that is not scikit-learn's has no tags
        if is_regressor(estimator) or not hasattr(estimator, "classes_"):
            raise Unsupported(
                f"Expected a classifier that was fitted on a table's columns, but this {kind} is not: "
                "it may be unfitted, or a regressor."
            )
    if any(hasattr(label, "__array__") and label.ndim for label in getattr(estimator, "classes_", ())):
        raise Unsupported(f"Expected a classifier of one target, but this {kind} has several.")
