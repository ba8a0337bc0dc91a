"""A request's body as bytes, as JSON, or as an uploaded file; and a reply's as JSON."""

import codecs
import io
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from flask import Request, Response
from werkzeug.exceptions import RequestEntityTooLarge, RequestTimeout
from werkzeug.formparser import FormDataParser
from werkzeug.wsgi import get_content_length, get_input_stream

from paceptron.errors import Fault, InvalidInput, TooLarge, Unreadable, Unsupported, quoted
from paceptron.inputs.compression import unpack
from paceptron.limits import Limits
from service.runtime.bridge import TIMED_OUT

# A row opens at most this many lists and objects: a grid is a list of eight lists.
CONTAINERS_PER_ROW = 9
CODINGS = ("gzip", "x-gzip", "deflate")


class _Whole(Response):
    """A 200 with its body in hand, which needs none of the adjustments that werkzeug makes on the way out."""

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, self.headers.to_wsgi_list())
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response  # type: ignore[return-value]


def json_reply(content: object) -> Response:
    return _Whole(orjson.dumps(content), content_type="application/json")


def read_body(request: Request, limits: Limits) -> bytes:
    environ = request.environ
    if TIMED_OUT in environ:
        raise RequestTimeout("The body did not arrive in time. Send it again, or send it in smaller parts.")
    coding = environ.get("HTTP_CONTENT_ENCODING", "").strip().lower() or "identity"
    if coding != "identity" and coding not in CODINGS:
        raise Unsupported(
            f"Expected gzip or deflate as Content-Encoding, got {quoted(coding)}. Use one, or send the body as it is."
        )
    size = get_content_length(environ) or 0
    # One byte more than the limit, or a chunked body over it would be cut short and pass for whole.
    body = get_input_stream(environ).read(limits.max_bytes + 1) if size <= limits.max_bytes else b""
    if max(size, len(body)) > limits.max_bytes:
        raise TooLarge(
            f"The body is over the limit of {limits.max_bytes:,} bytes. Send it in parts, or use `paceptron predict`."
        )
    if body and coding in CODINGS:
        body = unpack(body, limits)
    if not body:
        raise Unreadable('The body is empty. Send JSON such as {"features": [...]}, a table or a picture.')
    return body


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(pairs) > len(dict(pairs)):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidInput.of(
            [Fault(None, key[:60], "expected each key once in an object, got this one again")]
        )


def _keys_near_top(document: object) -> int:
    """The keys of a request's object, and of those that it holds directly or in a list."""
    if not isinstance(document, dict):
        return 0
    count = len(document)
    for value in document.values():
        items = value if isinstance(value, list) else [value]
        if items and isinstance(items[0], dict):
            count += sum(len(item) for item in items if isinstance(item, dict))
    return count


def parse_json(body: bytes, limits: Limits) -> Any:
    """Strict JSON: no NaN, no endless nesting, and no key twice in an object."""
    body = body.removeprefix(codecs.BOM_UTF8)
    most = CONTAINERS_PER_ROW * max(limits.max_rows, Limits.max_rows) + 1000
    if len(body) > 2 * most and body.count(b"[") + body.count(b"{") > most:
        # Parsed, each two bytes of "[]" would take thirty times the memory.
        raise TooLarge(f"The body holds more than the limit of {limits.max_rows:,} rows. Send it in parts.")
    try:
        document = orjson.loads(body)
        # Each key has a colon, so where the counts agree no key was lost. Otherwise look closely.
        if body.count(b":") != _keys_near_top(document):
            json.loads(body, object_pairs_hook=_refuse_repeats, parse_float=len, parse_int=len)
    except orjson.JSONDecodeError as error:
        raise Unreadable(
            f"Expected JSON, but the body is not: {error}. For a table or a picture, set Content-Type."
        ) from None
    except RecursionError:
        raise Unreadable("The JSON is nested too deeply. Send rows as flat lists or objects.") from None
    return document


def uploaded_file(request: Request, body: bytes) -> tuple[bytes, str]:
    """The content and media type of a multipart body's one part, `file`."""
    parser = FormDataParser(lambda *_, **__: io.BytesIO(), silent=False, max_form_parts=16)
    try:
        _, form, files = parser.parse(io.BytesIO(body), request.mimetype, len(body), request.mimetype_params)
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
    return files["file"].read(), files["file"].mimetype
