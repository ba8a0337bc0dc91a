"""marshmallow schemas of the replies. They describe them in /openapi.json, and the tests hold the two equal."""

import dataclasses
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from marshmallow import Schema, fields

from paceptron.model.report import Info
from paceptron.monitoring.status import Status
from paceptron.readers.json import Strict
from paceptron.readers.labelled import Case
from service.api.monitoring import TableVerdict
from service.api.record import Lookup

SCALARS: dict[Any, Any] = {bool: fields.Boolean, int: fields.Integer, float: fields.Float, str: fields.String}


@cache
def schema_of(kind: type, name: str | None = None) -> type[Schema]:
    members = {
        member.name: _field(member.type, required=True, metadata=dict(member.metadata))
        for member in dataclasses.fields(kind)
    }
    return type(name or kind.__name__, (Schema,), members)


def _field(annotation: Any, **options: Any) -> fields.Field[Any]:
    parts = get_args(annotation)
    if isinstance(annotation, UnionType) and parts[1:] == (NoneType,):
        return _field(parts[0], allow_none=True, **options)
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return fields.Nested(schema_of(annotation), **options)
    if get_origin(annotation) is list:
        return fields.List(_field(parts[0]), **options)
    if get_origin(annotation) is dict:
        return fields.Dict(fields.String(), None if parts[1] is Any else _field(parts[1]), **options)
    options["allow_none"] = options.get("allow_none") or annotation is Any
    field: fields.Field[Any] = SCALARS.get(annotation, fields.Raw)(**options)
    return field


def _about(description: str, **more: Any) -> dict[str, Any]:
    return {"required": True, "metadata": {"description": description, **more}}


def _label(description: str = "A class label.") -> fields.Raw:
    return fields.Raw(**_about(description, type=["string", "integer"]))


def _by_name(description: str) -> fields.Dict:
    return fields.Dict(fields.String(), fields.Float(), **_about(description))


class Fault(Schema):
    row = fields.Integer(allow_none=True, **_about("Counts data rows from 1."))
    field = fields.String(required=True, allow_none=True)
    message = fields.String(required=True)


class Problem(Schema):
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(**_about("What was expected, what came, and what to do."))
    errors = fields.List(fields.Nested(Fault), metadata={"maxItems": 20})


class Caution(Schema):
    code = fields.String(required=True)
    message = fields.String(required=True)


class Explanation(Schema):
    method = fields.String(**_about("How the score was split."))
    scores = _by_name("By class.")
    probabilities = _by_name("By class.")
    base = fields.Float(**_about("With the contributions, adds up to the predicted class's score."))
    contributions = _by_name("By feature.")


class Answer(Schema):
    id = fields.String(metadata={"description": "The row's id, where it had one."})
    prediction = _label()
    confidence = fields.Float(**_about("The probability of the prediction.", minimum=0, maximum=1))
    prediction_set = fields.List(
        _label(), **_about("The labels that cannot be ruled out. See /model-info's guarantee.")
    )
    warnings = fields.List(fields.Nested(Caution), **_about("Reasons to distrust the answer."))
    review = fields.Boolean(
        metadata={
            "description": "Whether a person should decide. Only a version with `guarantee.automatic` has it."
        }
    )
    probabilities = fields.Dict(fields.String(), fields.Float(), metadata={"description": "By class."})
    explanation = fields.Nested(Explanation)


class Versioned(Schema):
    model = fields.String(required=True)
    version = fields.String(required=True)


class PictureAnswer(Answer):
    grid = fields.List(
        fields.List(fields.Integer()), metadata={"description": "A picture as the model saw it."}
    )
    guaranteed = fields.Boolean(
        metadata={"description": "False for a picture, which is outside the guarantee."}
    )


class SingleReply(Versioned, PictureAnswer):
    text = fields.String(metadata={"description": "What a picture of several digits reads, such as 1977."})
    digits = fields.List(
        fields.Nested(PictureAnswer), metadata={"description": "An answer for each of them, left to right."}
    )


class BatchReply(Versioned):
    predictions = fields.List(fields.Nested(Answer), required=True)
    ignored_columns = fields.List(
        fields.String(), metadata={"description": "A table's columns that were not used."}
    )
    skipped_lines = fields.List(
        fields.String(),
        metadata={"description": "A table's titles, footnotes and empty lines, which were not read as rows."},
    )
    skipped_count = fields.Integer(metadata={"description": "How many there were: 200 at most are listed."})
    encoding = fields.String(metadata={"description": "A table's encoding, where it had to be assumed."})
    notes = fields.List(fields.String(), metadata={"description": "What was assumed in reading a table."})


ModelInfo = schema_of(Info, "ModelInfo")


class AllModels(Schema):
    models = fields.Dict(fields.String(), fields.Nested(ModelInfo), required=True)


class OutputTensor(Schema):
    name = fields.String(required=True)
    datatype = fields.String(required=True)
    shape = fields.List(fields.Integer(), required=True)
    data = fields.List(fields.Raw())
    parameters = fields.Dict()


class InferenceReply(Schema):
    id = fields.String()
    model_name = fields.String(required=True)
    model_version = fields.String(required=True)
    outputs = fields.List(fields.Nested(OutputTensor), required=True)


class InferenceError(Schema):
    error = fields.String(required=True)


class CaseList(Strict):
    cases = fields.List(fields.Nested(Case), required=True)


class FeedbackReply(Schema):
    model = fields.String(required=True)
    added = fields.Integer(required=True, metadata={"description": "Cases with a new id."})
    corrected = fields.Integer(required=True, metadata={"description": "Cases that replaced other content."})
    repeated = fields.Integer(required=True, metadata={"description": "Cases that were stored already."})
    unmatched = fields.List(
        fields.String(),
        metadata={"description": "If any case came with no features: the ids that the record lacks."},
    )
    notes = fields.List(
        fields.String(), metadata={"description": "What was odd about the table, if anything."}
    )
    warnings = fields.List(
        fields.String(), metadata={"description": "The notes that need attention, if any."}
    )


class DeletionReply(Schema):
    model = fields.String(required=True)
    deleted = fields.Integer(required=True, metadata={"description": "How many of the ids were stored."})


MonitorReply, EvaluationReply, LookupReply = schema_of(Status), schema_of(TableVerdict), schema_of(Lookup)
