"""Every form of body that /predict takes, brought to one matrix."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from flask import Request

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, Unsupported, quoted
from paceptron.inputs.records import described
from paceptron.limits import Limits
from paceptron.model import Model
from paceptron.model.warnings import Caution
from paceptron.pictures import is_picture, read_picture
from paceptron.tables import read_table
from service.api.bodies import parse_json, read_body, uploaded_file
from service.api.schemas import load, request_schemas

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# curl sends the form type unless told otherwise, and Windows calls a .csv file Excel's.
JSON_TYPES = ("application/json", "", "application/x-www-form-urlencoded")
TABLE_TYPES = ("text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel", XLSX)
VAGUE_TYPES = ("text/plain", "application/octet-stream")


@dataclass
class Submission:
    X: Floats
    ids: list[str | None] | None = None
    batch: bool = False
    extras: dict[str, Any] = field(default_factory=dict)  # what this form adds to the reply
    warnings: list[Caution] | None = None  # a picture's own


def _picture(model: Model, content: bytes, limits: Limits, row_id: str | None = None) -> Submission:
    if not model.schema.takes_pictures:
        raise Unsupported(f"{model.name} takes no pictures. Send its features as JSON or as a table.")
    picture = read_picture(content, limits.max_pixels)
    extras = {"grid": picture.grid.astype(int).tolist(), "guaranteed": False}
    return Submission(picture.grid.reshape(1, -1), [row_id], extras=extras, warnings=picture.warnings)


def _file(model: Model, content: bytes, media: str, limits: Limits) -> Submission:
    if media.startswith("image/") or is_picture(content):
        return _picture(model, content, limits)
    rows = read_table(content, model.schema, limits)
    extras = {"ignored_columns": rows.ignored_columns, "skipped_lines": rows.skipped_lines}
    return Submission(rows.X, rows.ids, batch=True, extras=extras)


def _json(model: Model, document: Any, limits: Limits) -> Submission:
    schemas = request_schemas(model, limits)
    forms = [key for key in schemas if key in document] if isinstance(document, dict) else []
    if len(forms) != 1:
        came = described(document)
        if isinstance(document, dict):
            came = ", ".join(map(quoted, forms or list(document)[:5])) or "an empty object"
        picture = ', {"image": base64}' * model.schema.takes_pictures
        raise InvalidInput(
            f'Expected exactly one of {{"features": row}}{picture} or {{"instances": [rows]}}, got {came}.'
        )
    loaded = load(schemas[forms[0]], document)
    if "image" in loaded:
        return _picture(model, loaded["image"], limits, loaded.get("id"))
    X, ids = loaded[forms[0]]
    if loaded.get("id") is not None:
        if ids and ids[0] not in (None, loaded["id"]):
            raise InvalidInput("Expected one id, got one in features and another beside it. Remove one.")
        ids = [loaded["id"]]
    return Submission(X, ids, batch="instances" in loaded)


def _in_utf8(body: bytes, charset: str | None) -> bytes:
    """Heed a declared charset where the bytes are not UTF-8, since the table reader can only guess at one."""
    if charset and not charset.lower().startswith("utf"):
        with suppress(UnicodeError):
            body.decode()
            return body
        with suppress(ValueError, LookupError):
            if b"\0" not in body:  # which marks UTF-16 or a workbook
                return body.decode(charset).encode()
    return body


def read_submission(request: Request, model: Model, limits: Limits) -> Submission:
    body, media = (
        read_body(request, limits),
        request.environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower(),
    )
    if (
        media in JSON_TYPES
        or media.endswith("+json")
        or (media in VAGUE_TYPES and body[:64].lstrip().startswith(b"{"))
    ):
        return _json(model, parse_json(body, limits), limits)
    if media == "multipart/form-data":
        return _file(model, *uploaded_file(request, body), limits)
    if media in TABLE_TYPES or media in VAGUE_TYPES or media.startswith("image/"):
        return _file(model, _in_utf8(body, request.mimetype_params.get("charset")), media, limits)
    pictures = ", image/*" * model.schema.takes_pictures
    raise Unsupported(
        f"Expected application/json, text/csv, .xlsx{pictures} or multipart/form-data, got {quoted(media)}. "
        "Set Content-Type to one of those."
    )
