"""The lane that a request's route or size calls for, before anything is known of its content."""

from flask import request

from service.runtime import admission
from service.runtime.lanes import Lane

LANES = {
    "describe": Lane.DESCRIBING,
    "pages": Lane.DESCRIBING,
    "feedback": Lane.DATABASE,
    "monitor": Lane.DATABASE,
}  # by blueprint


def place_request() -> None:
    """For `before_request`."""
    environ, blueprint = request.environ, request.blueprint
    if refusal := environ.get(admission.REFUSAL):
        raise refusal
    if admission.lane() is not Lane.LOOP or request.url_rule is None:
        return
    if blueprint in LANES:
        admission.move_to(LANES[blueprint])
    elif environ.get("wsgi.input_terminated") and int(environ["CONTENT_LENGTH"]) > admission.LOOP_BYTES:
        admission.admit_heavy()
