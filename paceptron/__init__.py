"""Classifiers whose answers say how far they can be trusted. docs/python.md describes what is public.

>>> import paceptron
>>> model = paceptron.load("tumor")
>>> model.predict(model.info["example"]["features"]).predictions
['benign']
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paceptron.errors import (
    InvalidInput,
    PaceptronError,
    Refuted,
    SettingError,
    StoreError,
    TooLarge,
    UnknownModel,
    Unreadable,
    Unsupported,
)

if TYPE_CHECKING:
    from paceptron.guarantees.evaluation import evaluate
    from paceptron.guarantees.gate import promote
    from paceptron.guarantees.recertify import certify
    from paceptron.learning.importing.job import import_model
    from paceptron.learning.jobs import train
    from paceptron.model import Answers, Model
    from paceptron.store import load

__version__ = "1.2.0"
__all__ = [
    "Answers",
    "InvalidInput",
    "Model",
    "PaceptronError",
    "Refuted",
    "SettingError",
    "StoreError",
    "TooLarge",
    "UnknownModel",
    "Unreadable",
    "Unsupported",
    "certify",
    "evaluate",
    "import_model",
    "load",
    "promote",
    "train",
]

# Each is imported when first used, so that `import paceptron` loads neither numpy nor scikit-learn.
_HOMES = {
    "Answers": "model",
    "Model": "model",
    "certify": "guarantees.recertify",
    "evaluate": "guarantees.evaluation",
    "import_model": "learning.importing.job",
    "load": "store",
    "promote": "guarantees.gate",
    "train": "learning.jobs",
}

__path__.append(str(Path(__file__).parent / "released" / "core"))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
