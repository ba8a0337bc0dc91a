"""A request's query and body, unpacked and with its media type; and a reply as JSON."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import marshmallow
import orjson
from flask import Request, Response
from marshmallow import fields
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header
from werkzeug.wsgi import get_content_length, get_input_stream

from paceptron.errors import Fault, InvalidInput, SettingError, TooLarge, Unreadable, Unsupported, quoted
from paceptron.limits import Limits
from paceptron.model.rows import Input, Matrix
from paceptron.model.schema import Schema
from paceptron.readers.files import ReadOptions, unpack, unpacked
from paceptron.readers.formats import file_input
from paceptron.readers.json import REQUESTS, JsonRows, Strict, in_form, load, matrix_of_json, parse_json
from paceptron.readers.json_files import JsonLines
from paceptron.readers.picture import PictureInput
from service.runtime.admission import admit_heavy

CODINGS = ("gzip", "x-gzip", "deflate")
# curl sends the form type unless told otherwise.
JSON_TYPES = ("application/json", "", "application/x-www-form-urlencoded")
VAGUE_TYPES = ("text/plain", "application/octet-stream")
MULTIPART = "multipart/form-data"

_has_object_lines = re.compile(rb"\}\r?\n\{").search  # as no one document has

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PARQUET = "application/vnd.apache.parquet"
JSON_LINES_TYPES = (
    "application/x-ndjson",
    "application/jsonl",
    "application/ndjson",
    "application/jsonlines",
    "application/x-jsonlines",
)
# Their bytes say what they hold.
FILE_TYPES = (
    "text/csv",
    "text/tab-separated-values",
    "application/csv",
    "application/vnd.ms-excel",  # as Windows calls a .csv file
    XLSX,
    PARQUET,
    "application/x-parquet",
    "application/gzip",
    "application/x-gzip",
    *VAGUE_TYPES,
)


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


def load_query(schema: marshmallow.Schema, incoming: Request) -> dict[str, Any]:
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


class Whole(Response):
    """A 200 with its body in hand. werkzeug's adjustments on the way out would add a tenth to a request."""

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, self.headers.to_wsgi_list())
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response  # type: ignore[return-value]


def json_reply(content: object) -> Response:
    return Whole(orjson.dumps(content), content_type="application/json")


def read_body(request: Request, limits: Limits) -> bytes:
    environ = request.environ
    coding = environ.get("HTTP_CONTENT_ENCODING", "").strip().lower() or "identity"
    if coding != "identity" and coding not in CODINGS:
        raise Unsupported(
            f"Expected gzip or deflate as Content-Encoding, got {quoted(coding)}. Use one, or send the body as it is."
        )
    size = get_content_length(environ) or 0
    # With no length, one byte more than the limit, or a body over it would be cut short and pass for whole.
    body = get_input_stream(environ).read(size or limits.max_bytes + 1) if size <= limits.max_bytes else b""
    if max(size, len(body)) > limits.max_bytes:
        raise TooLarge(
            f"The body is over the limit of {limits.max_bytes:,} bytes. Send it in parts, or use `paceptron predict`."
        )
    if body and coding in CODINGS:
        admit_heavy()
        body = unpack(body, limits)
    if not body:
        raise Unreadable('The body is empty. Send JSON such as {"features": [...]}, a table or a picture.')
    return body


@dataclass(eq=False)
class Posted:
    """A body, or the file in a multipart one."""

    content: bytes
    content_type: str
    is_upload: bool = False

    def __post_init__(self) -> None:
        self.media = self.content_type.partition(";")[0].strip().lower()

    @property
    def is_json(self) -> bool:
        """Whether it is one JSON document, sent as the body."""
        if self.is_upload:
            return False
        if self.media in VAGUE_TYPES:
            return self.content[:64].lstrip().startswith(b"{") and not _has_object_lines(self.content)
        return self.media in JSON_TYPES or self.media.endswith("+json")

    def options(self, query: dict[str, Any]) -> ReadOptions:
        """How to read it as a table. `?encoding=` goes before a declared charset."""
        declared = None
        with suppress(SettingError):  # which leaves out such as charset=binary, that names no encoding
            declared = ReadOptions(parse_options_header(self.content_type)[1].get("charset")).encoding
        try:
            return ReadOptions(query.get("encoding", declared), query.get("sheet"), query.get("decimal"))
        except SettingError as error:
            raise InvalidInput(error.args[0], advice=error.advice) from None


def posted(request: Request, limits: Limits) -> Posted:
    body = Posted(read_body(request, limits), request.environ.get("CONTENT_TYPE", ""))
    return _uploaded(body) if body.media == MULTIPART else body


def _uploaded(body: Posted) -> Posted:
    """A multipart body's one part, `file`."""
    admit_heavy()
    parser = FormDataParser(lambda *_, **__: io.BytesIO(), silent=False, max_form_parts=16)
    _, parameters = parse_options_header(body.content_type)
    try:
        _, form, files = parser.parse(io.BytesIO(body.content), MULTIPART, len(body.content), parameters)
    except (ValueError, RequestEntityTooLarge):
        raise Unreadable(
            "The multipart body is broken, or has too many parts. Send one part named file."
        ) from None
    names = [name for parts in (files, form) for name, _ in parts.items(multi=True)]
    if names != ["file"] or not files:
        came = ", ".join(map(quoted, names)) or "none"
        raise InvalidInput(
            f"Expected one part, named file and with a filename (curl -F file=@PATH), got {came}."
        )
    return Posted(files["file"].read(), files["file"].content_type or "", is_upload=True)


def _document(body: bytes, schema: Schema, limits: Limits) -> Any:
    if schema.is_plain:
        X = matrix_of_json(body, len(schema.features), limits.max_rows)
        if X is not None:
            return {"instances": Matrix(X)}
    try:
        return parse_json(body, limits)
    except Unreadable as error:
        error.advice = "For JSON Lines, a table or a picture, set Content-Type."
        raise


def _json(body: bytes, schema: Schema, limits: Limits) -> Input:
    form, document = in_form(_document(body, schema, limits), schema.takes_pictures)
    if form == "image":
        admit_heavy()
    loaded = load(REQUESTS[form], document)
    if form == "image":
        return PictureInput(loaded["image"], schema, limits, loaded.get("id"))
    rows: JsonRows | Matrix = loaded[form]
    if isinstance(rows, Matrix):
        return rows
    if loaded.get("id") is not None:
        rows.ids = [loaded["id"]]
    return rows.for_model(schema, limits)


def read_submission(request: Request, query: dict[str, Any], schema: Schema, limits: Limits) -> Input:
    body = posted(request, limits)
    if body.is_json:
        return _json(body.content, schema, limits)
    admit_heavy()
    source = partial(io.BytesIO, body.content)
    if body.media.startswith("image/"):
        return PictureInput(body.content, schema, limits)
    if body.media in JSON_LINES_TYPES:
        return JsonLines(unpacked(source, limits), schema, limits)
    if body.is_upload or body.media in FILE_TYPES:
        return file_input(source, schema, limits, reading=body.options(query))
    pictures = ", image/*" if schema.takes_pictures else ""
    raise Unsupported(
        f"Expected application/json, application/x-ndjson, text/csv, .xlsx, {PARQUET}{pictures} "
        f"or multipart/form-data, got {quoted(body.media)}. Set Content-Type to one of those."
    )
