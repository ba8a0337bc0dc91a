"""The marshmallow schemas that validate a request to /predict, and that describe it in /openapi.json."""

import base64
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from flask import Request
from marshmallow import Schema, ValidationError, fields

from paceptron.errors import Fault, InvalidInput, TooLarge, Unreadable
from paceptron.inputs.records import Records, described, id_text
from paceptron.limits import Limits
from paceptron.model import Model
from paceptron.model.schema import Schema as ModelSchema

MAX_KEYS = 100
DATA_URL = re.compile(r"data:[^,]{0,100};base64,", re.IGNORECASE)


def check_row_count(count: int, limits: Limits) -> None:
    if count > limits.max_rows:
        raise TooLarge(f"Expected at most {limits.max_rows:,} rows, got {count:,}. Send them in parts.")


class RowField(fields.Field[Any]):
    """A whole row as one field: a field for each value would cost ten times the prediction."""

    def __init__(self, model_schema: ModelSchema, limits: Limits) -> None:
        super().__init__(required=True)
        self.model_schema, self.limits = model_schema, limits

    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        return Records([value], self.model_schema, is_batch=False)


class RowsField(RowField):
    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        if not isinstance(value, list) or not value:
            raise ValidationError(
                f"expected a list of one or more rows, got {described(value) if value != [] else 'none'}"
            )
        check_row_count(len(value), self.limits)
        return Records(value, self.model_schema)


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


class Strict(Schema):
    error_messages = {  # noqa: RUF012
        "unknown": "expected only the fields that /docs lists, got this one",
        "type": "expected an object",
    }


class PictureRequest(Strict):
    image = Image(required=True)
    id = Id(allow_none=True)


class Query(Strict):
    explain = fields.Boolean(
        load_default=False,
        truthy={"true", "True", "1"},
        falsy={"false", "False", "0"},
        error_messages={"invalid": "expected true or false"},
        metadata={"description": "Add scores, probabilities and each feature's contribution."},
    )
    version = fields.String(metadata={"description": "A stored version other than the live one."})


@lru_cache(64)
def request_schemas(model: Model, limits: Limits) -> dict[str, Schema]:
    """The schema of each form of JSON request, by the key that marks it."""
    single = Strict.from_dict({"features": RowField(model.schema, limits), "id": Id(allow_none=True)})
    batch = Strict.from_dict({"instances": RowsField(model.schema, limits)})
    return {"features": single(), "instances": batch(), "image": PictureRequest()}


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
    for name, values in incoming.args.lists():
        if len(values) > 1:
            raise InvalidInput.of(
                [Fault(None, name[:60], f"expected once in the query, got {len(values)} times")]
            )
    return load(schema, incoming.args.to_dict())
