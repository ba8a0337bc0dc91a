"""The marshmallow schemas that validate a request to /predict, and that describe it in /openapi.json."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from flask import Request
from marshmallow import Schema, ValidationError, fields

from paceptron.errors import Fault, InvalidInput, Unreadable
from paceptron.inputs.documents import READERS, JsonRows
from paceptron.inputs.form import Matrix
from paceptron.inputs.values import described, id_text

MAX_KEYS = 100
DATA_URL = re.compile(r"data:[^,]{0,100};base64,", re.IGNORECASE)


class Rows(fields.Field[JsonRows | Matrix]):
    """All the rows of one form as one field: a field for each value would cost ten times the prediction."""

    def __init__(self, form: str) -> None:
        super().__init__(required=True)
        self.form = form

    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        return value if isinstance(value, Matrix) else READERS[self.form](value)


class Id(fields.Field[str | None]):
    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        try:
            return id_text(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Image(fields.Field[bytes]):
    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        if not isinstance(value, str):
            raise ValidationError(f"expected base64 or a data URL, got {described(value)}")
        prefix = DATA_URL.match(value)
        text = re.sub(r"\s+", "", value[prefix.end() if prefix else 0 :]).rstrip("=")
        try:
            return base64.b64decode(
                text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4), validate=True
            )
        except ValueError:
            raise Unreadable(
                "Expected image to be base64 or a data URL, but it is neither. Encode the file's bytes."
            ) from None


class Acyclic(Schema):
    def handle_error(self, error: ValidationError, data: Any, *, many: bool, **kwargs: Any) -> None:
        """marshmallow would raise `error` from a frame that holds it, and that cycle would keep the body alive."""
        raise ValidationError(error.messages)


class Strict(Acyclic):
    error_messages = {  # noqa: RUF012
        "unknown": "expected only the fields that /docs lists, got this one",
        "type": "expected an object",
    }


# The schema of each form of JSON request, by the key that marks it.
REQUESTS: dict[str, Schema] = {
    "features": Strict.from_dict({"features": Rows("features"), "id": Id(allow_none=True)})(),
    "instances": Strict.from_dict({"instances": Rows("instances")})(),
    "dataframe_records": Strict.from_dict({"dataframe_records": Rows("dataframe_records")})(),
    "dataframe_split": Strict.from_dict({"dataframe_split": Rows("dataframe_split")})(),
    "image": Strict.from_dict({"image": Image(required=True), "id": Id(allow_none=True)})(),
}


def _switch(description: str) -> fields.Boolean:
    return fields.Boolean(
        load_default=False,
        truthy={"true", "True", "1"},
        falsy={"false", "False", "0"},
        error_messages={"invalid": "expected true or false"},
        metadata={"description": description},
    )


class TableQuery(Strict):
    encoding = fields.String(metadata={"description": "A text table's encoding, such as cp1250."})
    sheet = fields.String(metadata={"description": "The sheet of a workbook to read."})
    decimal = fields.String(metadata={"description": "A table's decimal mark.", "enum": [".", ","]})


class Query(TableQuery):
    explain = _switch("Add scores, probabilities and each feature's contribution.")
    probabilities = _switch("Add each class's probability.")
    version = fields.String(metadata={"description": "A stored version, or `candidate`."})


def _faults(messages: Any, path: tuple[str, ...] = ()) -> Iterator[Fault]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _faults(inner, path if key == "_schema" else (*path, str(key)[:60]))
    else:
        yield from (Fault(None, ".".join(path) or None, message.rstrip(".")) for message in messages)


def load(schema: Schema, content: Any) -> dict[str, Any]:
    """`schema.load`, with marshmallow's errors turned into ours."""
    if isinstance(content, dict) and len(content) > MAX_KEYS:  # marshmallow takes quadratic time to list them
        raise InvalidInput(f"Expected only {', '.join(schema.fields)}, got {len(content):,} fields.")
    try:
        loaded: dict[str, Any] = schema.load(content)
    except ValidationError as error:
        raise InvalidInput.of(_faults(error.messages)) from None
    return loaded


def load_query(schema: Schema, incoming: Request) -> dict[str, Any]:
    if not incoming.query_string:
        return {}
    query: dict[str, Any] = {}
    for name, values in incoming.args.lists():
        may_repeat = isinstance(schema.fields.get(name), fields.List)
        if len(values) > 1 and not may_repeat:
            raise InvalidInput.of(
                [Fault(None, name[:60], f"expected once in the query, got {len(values)} times")]
            )
        query[name] = values if may_repeat else values[0]
    return load(schema, query)
