"""Defaults that the command shows before it imports numpy, and that the library shares with it."""

DEFAULT_EPSILON = 0.05
DEFAULT_DELTA = 0.05
SHIPPED = ("digit", "tumor")  # the models that come with Paceptron
