"""A model: what it takes, what was measured of it, and how its scores become answers."""

from paceptron.model.model import Answers, Model

__all__ = ["Answers", "Model"]
