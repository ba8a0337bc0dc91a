"""The two shipped models, and the paper's experiments."""

import paceptron  # noqa: F401  # Importing it makes this package's released module paths importable.
