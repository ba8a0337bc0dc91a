"""Every form of body that /predict takes, as an input for the model."""

import io
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Request

from paceptron.errors import InvalidInput, Unsupported, quoted
from paceptron.inputs.dispatch import file_input
from paceptron.inputs.form import Input
from paceptron.inputs.picture import PictureInput
from paceptron.inputs.records import Records, described
from paceptron.limits import Limits
from paceptron.model import Model
from service.api.bodies import parse_json, read_body, uploaded_file
from service.api.schemas import load, request_schemas

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# curl sends the form type unless told otherwise, and Windows calls a .csv file Excel's.
JSON_TYPES = ("application/json", "", "application/x-www-form-urlencoded")
TABLE_TYPES = ("text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel", XLSX)
VAGUE_TYPES = ("text/plain", "application/octet-stream")


def _file(model: Model, content: bytes, media: str, limits: Limits) -> Input:
    if media.startswith("image/"):
        return PictureInput(content, model.schema, limits)
    return file_input(partial(io.BytesIO, content), model.schema, limits)


def _json(model: Model, document: Any, limits: Limits) -> Input:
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
        return PictureInput(loaded["image"], model.schema, limits, loaded.get("id"))
    records: Records = loaded[forms[0]]
    records.row_id = loaded.get("id")
    return records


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


def read_submission(request: Request, model: Model, limits: Limits) -> Input:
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
