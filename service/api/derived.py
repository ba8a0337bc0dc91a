"""The marshmallow schema of a dataclass, so that a reply's documentation follows from the class that makes it."""

import dataclasses
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from marshmallow import Schema, fields

SCALARS: dict[Any, Any] = {bool: fields.Boolean, int: fields.Integer, float: fields.Float, str: fields.String}


@cache
def schema_of(kind: type, name: str | None = None) -> type[Schema]:
    members = {
        member.name: _field(member.type, required=True, metadata=dict(member.metadata))
        for member in dataclasses.fields(kind)
    }
    return type(name or kind.__name__, (Schema,), members)


def _field(annotation: Any, **options: Any) -> fields.Field[Any]:
    parts = get_args(annotation)
    if isinstance(annotation, UnionType) and parts[1:] == (NoneType,):
        return _field(parts[0], allow_none=True, **options)
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return fields.Nested(schema_of(annotation), **options)
    if get_origin(annotation) is list:
        return fields.List(_field(parts[0]), **options)
    if get_origin(annotation) is dict:
        return fields.Dict(fields.String(), None if parts[1] is Any else _field(parts[1]), **options)
    field: fields.Field[Any] = SCALARS.get(annotation, fields.Raw)(**options)
    return field
