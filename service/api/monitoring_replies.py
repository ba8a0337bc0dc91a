"""The bodies of feedback and monitoring, as /openapi.json describes them."""

from marshmallow import Schema, fields

from paceptron.monitoring.findings import TableVerdict
from paceptron.monitoring.status import Status
from service.api.derived import schema_of
from service.api.labelled import Case
from service.api.schemas import Strict


class LabelledCases(Strict):
    cases = fields.List(fields.Nested(Case), required=True)


class FeedbackReply(Schema):
    model = fields.String(required=True)
    added = fields.Integer(required=True, metadata={"description": "Cases with a new id."})
    corrected = fields.Integer(required=True, metadata={"description": "Cases that replaced other content."})
    repeated = fields.Integer(required=True, metadata={"description": "Cases that were stored already."})
    notes = fields.List(
        fields.String(), metadata={"description": "What was odd about the table, if anything."}
    )
    warnings = fields.List(
        fields.String(), metadata={"description": "The notes that need attention, if any."}
    )


class DeletionReply(Schema):
    model = fields.String(required=True)
    deleted = fields.Integer(required=True, metadata={"description": "How many of the ids were stored."})


MonitorReply, EvaluationReply = schema_of(Status), schema_of(TableVerdict)
