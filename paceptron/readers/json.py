"""A JSON document to rows: strict parsing, and the forms in which we, pandas and MLflow write rows.

marshmallow checks the fields around the rows, and simdjson gives a shortcut for rows of nothing but numbers.
"""

import base64
import codecs
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import marshmallow
import orjson
from marshmallow import ValidationError, fields

from paceptron.errors import Fault, InvalidInput, PaceptronError, TooLarge, Unreadable, quoted
from paceptron.limits import Limits, check_row_count
from paceptron.model.rows import Input, Matrix
from paceptron.model.schema import Schema
from paceptron.readers.bare_numbers import matrix_of_json
from paceptron.readers.picture import PictureInput
from paceptron.readers.records import Records, described, id_text

# A row opens at most this many lists and objects: a grid is a list of eight lists.
CONTAINERS_PER_ROW = 9
SPARE_CONTAINERS = 1000

# The key that marks each form. A bare list stands for the second, and {"columns", "data"} for the last.
FORMS = ("features", "instances", "image", "dataframe_records", "dataframe_split")
SPLIT_KEYS = ("columns", "data", "index")

MAX_KEYS = 100
DATA_URL = re.compile(r"data:[^,]{0,100};base64,", re.IGNORECASE)


def parse_json(text: bytes, limits: Limits, what: str = "the body") -> Any:
    """The value that UTF-8 `text` spells. `what` names the text in an error."""
    text = text.removeprefix(codecs.BOM_UTF8)
    most = CONTAINERS_PER_ROW * max(limits.max_rows, Limits.max_rows) + SPARE_CONTAINERS
    if len(text) > 2 * most and text.count(b"[") + text.count(b"{") > most:
        # Parsed, each two bytes of "[]" would take thirty times the memory.
        raise TooLarge(f"The JSON holds more than the limit of {limits.max_rows:,} rows. Send it in parts.")
    try:
        return _parsed(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"Expected JSON, but {what} is not: {error}.") from None
    except RecursionError:
        raise Unreadable("The JSON is nested too deeply. Send rows as flat lists or objects.") from None


def _parsed(text: bytes) -> Any:
    """Parse strictly, with NaN as null and a repeated key as an error.

    orjson is quick and strict, but knows no NaN and lets a repeated key pass. Python's parser sees both.
    """
    if b"N" in text and b"NaN" in text:  # one byte is found many times faster than three
        orjson.loads(text.replace(b"NaN", b" 0 "))  # orjson refuses all else that Python's would allow
        return json.loads(text.decode(), object_pairs_hook=_object, parse_constant=_null)
    document = orjson.loads(text)
    # Each key has a colon, so where the counts agree no key was lost.
    if text.count(b":") != _fewest_keys(document):
        json.loads(text.decode(), object_pairs_hook=_check_keys, parse_float=_null, parse_int=_null)
    return document


def _null(_spelling: str) -> None:
    return None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidInput.of(
            [Fault(None, key[:60], "expected each key once in an object, got this one again")]
        )
    return members


def _check_keys(pairs: list[tuple[str, Any]]) -> None:
    """Like `_object`, but it keeps nothing, so that the document is not held twice."""
    _object(pairs)


def _fewest_keys(value: object) -> int:
    """How many keys a value has at least. For speed, a list is taken to be like its first item."""
    if isinstance(value, dict):
        return len(value) + sum([_fewest_keys(item) for item in value.values() if type(item) in (dict, list)])
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return 0
    if dict in map(type, value[0].values()):
        return sum(map(_fewest_keys, value))
    return sum(len(item) for item in value if isinstance(item, dict))


@dataclass(eq=False)
class JsonRows:
    """A document's rows, not yet matched to a model."""

    rows: list[Any]
    is_batch: bool = True
    names: tuple[str, ...] | None = None
    ids: list[str | None] | None = None
    are_cases: bool = False  # each row is then an id, a label and `features`

    def for_model(self, schema: Schema, limits: Limits) -> Records:
        if self.is_batch:
            check_row_count(len(self.rows), limits)
        return Records(self.rows, schema, self.is_batch, names=self.names, ids=self.ids)


def _wrong(field: str, message: str) -> InvalidInput:
    return InvalidInput.of([Fault(None, field, message)])


def one_row(value: object) -> JsonRows:
    return JsonRows([value], is_batch=False)


def listed_rows(value: object, field: str = "instances") -> JsonRows:
    if not isinstance(value, list) or not value:
        came = "none" if value == [] else described(value)
        raise _wrong(field, f"expected a list of one or more rows, got {came}")
    return JsonRows(value)


def split_rows(value: object) -> JsonRows:
    """Rows in pandas' orient `split`. An index of text gives their ids, but one of numbers only counts them."""
    if not isinstance(value, dict):
        raise _wrong("dataframe_split", f"expected an object with columns and data, got {described(value)}")
    if "index_names" in value:
        raise _other_orient('"tight"')
    refuse_strays(value, SPLIT_KEYS)
    found = listed_rows(value.get("data"), "data")
    columns, index = value.get("columns"), value.get("index")
    if columns is not None:
        if not isinstance(columns, list) or not columns or not {str, int}.issuperset(map(type, columns)):
            raise _wrong("columns", "expected a list of one or more names")
        found.names = tuple(map(str, columns))
    if index is not None:
        if not isinstance(index, list) or len(index) != len(found.rows):
            raise _wrong("index", f"expected a list of {len(found.rows):,} labels, one for each row of data")
        if all(isinstance(label, str) for label in index):
            found.ids = index
    return found


READERS: dict[str, Callable[[object], JsonRows]] = {
    "features": one_row,
    "instances": listed_rows,
    "dataframe_records": lambda value: listed_rows(value, "dataframe_records"),
    "dataframe_split": split_rows,
}


def refuse_strays(members: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in members:
        if key not in known:
            raise _wrong(key[:60], f"expected only {', '.join(known)}, got this field")


def _other_orient(orient: str) -> InvalidInput:
    return InvalidInput(
        f"Expected rows, got what looks like pandas' orient {orient}, which is not read. "
        'Write the frame with orient="records" or orient="split".'
    )


def refuse_other_orients(document: dict[str, Any]) -> None:
    if "schema" in document and "data" in document:
        raise _other_orient('"table"')
    kinds = set(map(type, document.values()))
    if kinds == {dict}:
        raise _other_orient('"columns" (its default) or "index"')
    if kinds == {list} and len(document) > 1:
        raise _other_orient('"list"')


def in_form(document: object, takes_pictures: bool = False) -> tuple[str, dict[str, Any]]:
    """Which of `FORMS` a document has, and the document as an object with that key."""
    if isinstance(document, list):
        if document and not isinstance(document[0], list | dict):
            raise InvalidInput(
                'Expected a list of rows, got a list of values. Send one row as {"features": row}.'
            )
        return "instances", {"instances": document}
    if not isinstance(document, dict):
        came = described(document)
    else:
        forms = [form for form in FORMS if form in document]
        if len(forms) == 1:
            return forms[0], document
        if not forms:
            if "columns" in document and "data" in document:
                return "dataframe_split", {"dataframe_split": document}
            refuse_other_orients(document)
        came = ", ".join(map(quoted, forms or list(document)[:5])) or "an empty object"
    picture = ', {"image": base64}' if takes_pictures else ""
    raise InvalidInput(
        f'Expected exactly one of {{"features": row}}{picture}, {{"instances": [rows]}}, a list of rows '
        f'or {{"columns": names, "data": [rows]}}, got {came}.'
    )


class Rows(fields.Field[JsonRows]):
    """All the rows of one form as one field: a field for each value would cost ten times the prediction."""

    def __init__(self, form: str) -> None:
        super().__init__(required=True)
        self.form = form

    def _deserialize(
        self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **kwargs: Any
    ) -> Any:
        return READERS[self.form](value)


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


class Acyclic(marshmallow.Schema):
    def handle_error(self, error: ValidationError, data: Any, *, many: bool, **kwargs: Any) -> None:
        """Raise a copy of the error, since marshmallow's own would make a cycle that keeps the body alive."""
        raise ValidationError(error.messages)


class Strict(Acyclic):
    error_messages = {  # noqa: RUF012
        "unknown": "expected only the fields that /docs lists, got this one",
        "type": "expected an object",
    }


# The schema of each form of JSON request, by the key that marks it.
REQUESTS: dict[str, marshmallow.Schema] = {
    "features": Strict.from_dict({"features": Rows("features"), "id": Id(allow_none=True)})(),
    "instances": Strict.from_dict({"instances": Rows("instances")})(),
    "dataframe_records": Strict.from_dict({"dataframe_records": Rows("dataframe_records")})(),
    "dataframe_split": Strict.from_dict({"dataframe_split": Rows("dataframe_split")})(),
    "image": Strict.from_dict({"image": Image(required=True), "id": Id(allow_none=True)})(),
}


def _faults(messages: Any, path: tuple[str, ...] = ()) -> Iterator[Fault]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _faults(inner, path if key == "_schema" else (*path, str(key)[:60]))
    else:
        yield from (Fault(None, ".".join(path) or None, message.rstrip(".")) for message in messages)


def load(schema: marshmallow.Schema, content: Any) -> dict[str, Any]:
    """`schema.load`, with marshmallow's errors turned into ours."""
    if isinstance(content, dict) and len(content) > MAX_KEYS:  # marshmallow takes quadratic time to list them
        raise InvalidInput(f"Expected only {', '.join(schema.fields)}, got {len(content):,} fields.")
    try:
        loaded: dict[str, Any] = schema.load(content)
    except ValidationError as error:
        raise InvalidInput.of(_faults(error.messages)) from None
    return loaded


def read_document(document: object, takes_pictures: bool = False) -> JsonRows | tuple[bytes, str | None]:
    """A parsed document's rows, or its picture with its id. marshmallow checks all but the rows' own values."""
    form, document = in_form(document, takes_pictures)
    loaded = load(REQUESTS[form], document)
    if form == "image":
        return loaded["image"], loaded.get("id")
    rows: JsonRows = loaded[form]
    if loaded.get("id") is not None:
        rows.ids = [loaded["id"]]
    return rows


def single_row(text: bytes, limits: Limits) -> tuple[Any, str | None] | None:
    """The row and the id of a document that is plainly `{"features": row}`, with perhaps an id beside it.

    Anything else gives None, and is left to `document_input`, which also words any refusal.
    """
    try:
        document = parse_json(text, limits)
        row, row_id = document["features"], id_text(document.get("id"))
    except (PaceptronError, KeyError, TypeError, ValueError):
        return None
    return (row, row_id) if len(document) == 1 + ("id" in document) and row is not None else None


def document_input(text: bytes, schema: Schema, limits: Limits) -> Input:
    """A request's JSON as rows for a model."""
    if schema.is_plain and (X := matrix_of_json(text, len(schema.features), limits.max_rows)) is not None:
        return Matrix(X)
    try:
        document = parse_json(text, limits)
    except Unreadable as error:
        error.advice = "For JSON Lines, a table or a picture, set Content-Type."
        raise
    found = read_document(document, schema.takes_pictures)
    if isinstance(found, tuple):
        return PictureInput(found[0], schema, limits, found[1])
    return found.for_model(schema, limits)
