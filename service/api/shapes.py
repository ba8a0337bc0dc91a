"""What apispec cannot know: the JSON Schema of a model's rows, and of the requests that hold them."""

from typing import Any

from paceptron.inputs.values import GRID_SIDE
from paceptron.model.schema import ID_COLUMN, Feature, Schema
from service.api.schemas import REQUESTS

Json = dict[str, Any]

ID = {"type": ["string", "integer", "null"], "minimum": -(2**53) + 1, "maximum": 2**53 - 1}
FILE = {"type": "string", "format": "binary"}
TEXT = {"type": "string"}


def _value(feature: Feature) -> Json:
    rule: Json = {"minimum": feature.minimum, "maximum": feature.maximum}
    kinds = ["number", "string"] if feature.unit else ["number"]
    if feature.categories:
        rule, kinds = {"examples": feature.categories}, ["string", "number"]
    if feature.entry(True) is not None or feature.entry(False) is not None:
        kinds.append("boolean")
    if feature.nullable:
        kinds.append("null")
    return {"type": kinds if len(kinds) > 1 else kinds[0], **rule}


def _list(items: Json, size: int) -> Json:
    return {"type": "array", "minItems": size, "maxItems": size, **items}


def _object(members: Json, required: list[str]) -> Json:
    return {"type": "object", "properties": members, "required": required, "additionalProperties": False}


def row_shape(schema: Schema) -> Json:
    values = list(map(_value, schema.features))
    alike = all(value == values[0] for value in values)
    ids = [name for name, role in schema.spare_columns.items() if role == ID_COLUMN]
    members = {name: {"description": "Not used."} for name in schema.spare_columns}
    by_name = _object(
        members | dict.fromkeys(["id", *ids], ID) | dict(zip(schema.names, values, strict=True)),
        [feature.name for feature in schema.features if not feature.nullable],
    )
    by_name["description"] = "Case, spaces and punctuation in names do not count. /model-info lists aliases."
    forms = [_list({"items": values[0]} if alike else {"prefixItems": values}, len(values)), by_name]
    if schema.takes_pictures:
        forms.append(_list({"items": _list({"items": values[0]}, GRID_SIDE)}, GRID_SIDE))
    return {"anyOf": forms}


def request_shape(row: Json, takes_pictures: bool, most_rows: int) -> Json:
    """Every form of JSON request, given the shape of a row."""
    batch = {"type": "array", "minItems": 1, "maxItems": most_rows}
    rows = batch | {"items": row}
    columns = {"type": "array", "minItems": 1, "items": {"type": ["string", "integer"]}}
    index = {"type": "array", "items": {}, "description": "Labels that are all text come back as ids."}
    data = batch | {"items": {"type": "array", "items": {}}}
    split = _object({"columns": columns, "data": data, "index": index}, ["columns", "data"])
    members = {
        "features": row,
        "instances": rows,
        "dataframe_records": rows,
        "dataframe_split": split,
        "image": {"type": "string", "description": "A picture file, as base64 or a data URL."},
        "id": ID,
    }
    forms = [
        _object({name: members[name] for name in schema.fields}, [form])
        for form, schema in REQUESTS.items()
        if takes_pictures or form != "image"
    ]
    return {"oneOf": [*forms, rows, split]}


UPLOAD = _object({"file": FILE}, ["file"])
