"""A model: what it takes, what was measured of it, and how its scores become answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paceptron.model.answers import Answers
    from paceptron.model.model import Model

__all__ = ["Answers", "Model"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a reader which needs only the schema does not load the rest of the package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
