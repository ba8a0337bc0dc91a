"""The OpenAPI operations of feedback and monitoring."""

from collections.abc import Callable
from typing import Any

from marshmallow import Schema, fields

from paceptron.monitoring.findings import TableVerdict
from paceptron.monitoring.status import Status
from service.api.derived import schema_of
from service.api.labelled import Case, LabelledQuery
from service.api.schemas import Query, Strict

Json = dict[str, Any]


class LabelledCases(Strict):
    cases = fields.List(fields.Nested(Case), required=True)


class FeedbackReply(Schema):
    model = fields.String(required=True)
    added = fields.Integer(required=True, metadata={"description": "Cases with a new id."})
    corrected = fields.Integer(required=True, metadata={"description": "Cases that replaced other content."})
    repeated = fields.Integer(required=True, metadata={"description": "Cases that were stored already."})
    notes = fields.List(fields.String(), metadata={"description": "What was odd about the table, if anything."})


class DeletionReply(Schema):
    model = fields.String(required=True)
    deleted = fields.Integer(required=True, metadata={"description": "1, or 0 if there was no such case."})


def _json(schema: type[Schema]) -> Json:
    return {"application/json": {"schema": schema}}


def paths(names: list[str], operation: Callable[..., Json]) -> dict[str, Json]:
    name = {"in": "path", "name": "name", "schema": {"type": "string", "enum": names}}

    def with_cases(title: str, summary: str, reply: type[Schema], *failures: int) -> Json:
        file = {"type": "string", "format": "binary"}
        content = _json(LabelledCases) | {
            "text/csv": {"schema": {"type": "string"}},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": file}}},
        }
        return operation(
            *(title, "monitor", summary, _json(reply)),
            *(400, 401, 404, 408, 413, 415, 422, 503, *failures),
            parameters=[name, {"in": "query", "schema": LabelledQuery}],
            requestBody={"required": True, "content": content},
        )

    delete = operation(
        *("delete_case", "monitor", "Delete a labelled case", _json(DeletionReply)),
        *(401, 403, 404, 503),
        parameters=[name, {"in": "path", "name": "id", "schema": {"type": "string"}}],
    )
    status = operation(
        *("monitor", "monitor", "Whether the promises still hold", _json(schema_of(Status))),
        *(401, 404, 422, 503),
        parameters=[name, {"in": "query", "schema": Query(only=["version"])}],
    )
    return {
        "/feedback/{name}": {"post": with_cases("feedback", "Store labelled cases", FeedbackReply, 403, 409)},
        "/feedback/{name}/{id}": {"delete": delete},
        "/monitor/{name}": {"get": status},
        "/evaluate/{name}": {
            "post": with_cases("evaluate", "Judge by labelled cases, and store none", schema_of(TableVerdict))
        },
    }
