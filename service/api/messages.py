"""A request's query and body, unpacked and with its media type; and a reply as JSON."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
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
from paceptron.readers.files import AS_FOUND, ReadOptions, unpack
from paceptron.readers.formats import File, declared_format, file_of, media_type
from paceptron.readers.json import Strict, load

CODINGS = ("gzip", "x-gzip", "deflate")
MULTIPART = "multipart/form-data"
YES, NO = {"true", "True", "1"}, {"false", "False", "0"}


def _switch(description: str, default: bool = False) -> fields.Boolean:
    return fields.Boolean(
        load_default=default,
        truthy=YES,
        falsy=NO,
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
    id = fields.String(metadata={"description": "The column or key that holds each row's id."})
    monitor = _switch(
        "With false, the rows stay out of the traffic and the record, as a probe's should.", True
    )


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
    """A 200 whose body is sent as it is, since werkzeug's adjustments would add a tenth to a request's time."""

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
    # With no length, read one byte past the limit, or a body over it would be cut short and pass for whole.
    body = get_input_stream(environ).read(size or limits.max_bytes + 1) if size <= limits.max_bytes else b""
    if max(size, len(body)) > limits.max_bytes:
        raise TooLarge(
            f"The body is over the limit of {limits.max_bytes:,} bytes. Send it in parts, or use `paceptron predict`."
        )
    if body and coding in CODINGS:
        body = unpack(body, limits)
    if not body:
        raise Unreadable('The body is empty. Send JSON such as {"features": [...]}, a table or a picture.')
    return body


def posted_file(request: Request, query: dict[str, Any], limits: Limits) -> File:
    """The body, or the file in a multipart one."""
    content, content_type = read_body(request, limits), request.environ.get("CONTENT_TYPE", "")
    if is_upload := media_type(content_type) == MULTIPART:
        content, content_type = _uploaded(content, content_type)
    format = declared_format(content_type, content, is_upload)
    reading = AS_FOUND if format else _read_options(content_type, query)
    return file_of(partial(io.BytesIO, content), limits, reading, format)


def _read_options(content_type: str, query: dict[str, Any]) -> ReadOptions:
    """How to read a table. `?encoding=` goes before a declared charset."""
    declared = None
    with suppress(SettingError):  # A charset such as `binary` names no encoding, and is passed over.
        declared = ReadOptions(parse_options_header(content_type)[1].get("charset")).encoding
    with callers_options():
        return ReadOptions(query.get("encoding", declared), query.get("sheet"), query.get("decimal"))


@contextmanager
def callers_options() -> Iterator[None]:
    """An option that cannot be used came from the query, so it is the caller's mistake and not ours."""
    try:
        yield
    except SettingError as error:
        raise InvalidInput(error.args[0], advice=error.advice) from None


def _uploaded(body: bytes, content_type: str) -> tuple[bytes, str]:
    """The content and the type of a multipart body's one part, `file`."""
    parser = FormDataParser(lambda *_, **__: io.BytesIO(), silent=False, max_form_parts=16)
    _, parameters = parse_options_header(content_type)
    try:
        _, form, files = parser.parse(io.BytesIO(body), MULTIPART, len(body), parameters)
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
    return files["file"].read(), files["file"].content_type or ""
