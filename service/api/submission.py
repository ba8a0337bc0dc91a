"""Every form of body that /predict takes, as an input for the model."""

import io
from functools import partial
from typing import Any

from flask import Request

from paceptron.errors import Unreadable, Unsupported, quoted
from paceptron.inputs.compression import unpacked
from paceptron.inputs.dispatch import file_input
from paceptron.inputs.documents import JsonRows, in_form
from paceptron.inputs.form import Input, Matrix
from paceptron.inputs.json_files import JsonLines
from paceptron.inputs.json_text import parse_json
from paceptron.inputs.matrices import matrix_of_json
from paceptron.inputs.picture import PictureInput
from paceptron.limits import Limits
from paceptron.model.schema import Schema
from service.api.bodies import VAGUE_TYPES, posted
from service.api.schemas import REQUESTS, load
from service.runtime.admission import admit_heavy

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
