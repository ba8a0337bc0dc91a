"""A dataclass of arrays as entries of `weights.npz`, each named `<part>.<field>`."""

from dataclasses import fields
from typing import Any, TypeVar

T = TypeVar("T")
Arrays = dict[str, Any]


def arrays_of(part: str, holder: Any) -> Arrays:
    return {f"{part}.{field.name}": getattr(holder, field.name) for field in fields(holder)}


def restored(part: str, kind: type[T], arrays: Arrays) -> T:
    """A field that is not stored takes its default."""
    prefix = f"{part}."
    return kind(
        **{name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    )
