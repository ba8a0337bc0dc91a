"""What release 1.0 had under other names, so that programs which use those keep working.

`paceptron`, `service` and `training` each add one of the folders here to their `__path__`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any


class ReadAsDictionary(Mapping[str, Any]):
    """For a dataclass that stands where a dictionary of JSON did."""

    def __getitem__(self, name: str) -> Any:
        return asdict(self)[name]  # type: ignore[call-overload]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


class ReleasedParts:
    """A model's parts, as they were called while every model was a perceptron."""

    scorer: Any
    rule: Any

    @property
    def halfspace(self) -> Any:
        return self.scorer.halfspace

    @property
    def calibration(self) -> Any:
        return self.rule
