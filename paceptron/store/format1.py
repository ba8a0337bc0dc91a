"""Format 1, which release 1.0 wrote. It differs from format 2 only in what it takes for granted."""

from typing import Any


def upgraded(manifest: dict[str, Any], arrays: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every scorer was a perceptron, and the decision rule was called the calibration."""
    renamed = {name.replace("calibration.", "rule."): array for name, array in arrays.items()}
    return manifest | {"scorer": "perceptron"}, renamed
