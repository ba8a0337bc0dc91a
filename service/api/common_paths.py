"""The OpenAPI entries of the routes that all models share."""

from service.api.operations import FAILURES, JSON, POST_FAILURES, TABLE_FILES, as_json, named, operation
from service.api.shapes import TEXT, Json


def _in_path(name: str, schema: Json) -> Json:
    return {"in": "path", "name": name, "required": True, "schema": schema}


def _describing(which: list[Json]) -> dict[str, Json]:
    plain = {JSON: {"schema": {"type": "object"}}}
    gets = {
        "/model-info": operation(
            "all_models", "describe", "Describe every model", as_json("AllModels"), 401, 503
        ),
        "/model-info/{name}": operation(
            "one_model",
            "describe",
            "Describe one model",
            as_json("ModelInfo"),
            *(401, 404, 422, 503),
            parameters=which,
        ),
        "/monitor/{name}": operation(
            "monitor",
            "monitor",
            "Whether a model's guarantee still holds",
            as_json("MonitorReply"),
            *(401, 404, 422, 503),
            parameters=which,
        ),
        "/health/live": operation("live", "operate", "Whether the process answers", plain, security=[]),
        "/health/ready": operation(
            "ready", "operate", "Whether it has room for requests", plain, 503, security=[]
        ),
        "/metrics": operation(
            "metrics", "operate", "Prometheus metrics", {"text/plain": {"schema": TEXT}}, 401, 503
        ),
    }
    return {path: {"get": entry} for path, entry in gets.items()}


def _labelled(name: Json, query: list[Json]) -> dict[str, Json]:
    records = {
        "type": "array",
        "minItems": 1,
        "items": {"type": "object"},
        "description": "Rows with their labels.",
    }
    bodies = (
        {JSON: {"schema": {"oneOf": [named("LabelledCases"), records]}}}
        | {"text/csv": {"schema": TEXT}}
        | TABLE_FILES
    )
    takes_cases = {"parameters": [name, *query], "requestBody": {"required": True, "content": bodies}}
    add = operation(
        "add_feedback", "monitor", "Store labelled cases", as_json("FeedbackReply"), *FAILURES, **takes_cases
    )
    delete = operation(
        "delete_feedback",
        "monitor",
        "Delete a labelled case",
        as_json("DeletionReply"),
        *(401, 403, 404, 503),
        parameters=[name, _in_path("id", TEXT)],
    )
    ids = {
        "in": "query",
        "name": "id",
        "required": True,
        "schema": {"type": "array", "minItems": 1, "items": TEXT},
    }
    delete_by_query = operation(
        "delete_feedback_by_query",
        "monitor",
        "Delete labelled cases, whatever characters their ids hold",
        as_json("DeletionReply"),
        *(401, 403, 404, 422, 503),
        parameters=[name, ids],
    )
    evaluate = operation(
        "evaluate",
        "monitor",
        "Test a model's promises on labelled cases, and store none",
        as_json("EvaluationReply"),
        *POST_FAILURES,
        **takes_cases,
    )
    return {
        "/feedback/{name}": {"post": add, "delete": delete_by_query},
        "/feedback/{name}/{id}": {"delete": delete},
        "/evaluate/{name}": {"post": evaluate},
    }


def common_paths(models: list[str], version_query: list[Json], labelled_query: list[Json]) -> dict[str, Json]:
    name = _in_path("name", TEXT | {"enum": models})
    return _labelled(name, labelled_query) | _describing([name, *version_query])
