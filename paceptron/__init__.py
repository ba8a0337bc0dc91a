"""Classifiers whose answers say how far they can be trusted. docs/python.md describes what is public.

>>> import paceptron
>>> model = paceptron.load("tumor")
>>> model.predict(model.info["example"]["features"]).predictions
['benign']
"""

from importlib import import_module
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
from paceptron.released import finder as _finder
from paceptron.version import __version__ as __version__

if TYPE_CHECKING:
    from paceptron.jobs.certify import certify
    from paceptron.jobs.evaluate import evaluate
    from paceptron.jobs.importing import import_model
    from paceptron.jobs.promote import promote
    from paceptron.jobs.train import train
    from paceptron.model import Answers, Model
    from paceptron.store import load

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
    "certify": "jobs.certify",
    "evaluate": "jobs.evaluate",
    "import_model": "jobs.importing",
    "load": "store",
    "promote": "jobs.promote",
    "train": "jobs.train",
}

_finder.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
