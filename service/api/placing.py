"""The lane that a request's route or size calls for, before anything is known of its content."""

from flask import Request, request

from service.runtime import admission
from service.runtime.executors import Executor

LANES = {
    "describe": Executor.DESCRIBING,
    "pages": Executor.DESCRIBING,
    "feedback": Executor.DATABASE,
    "monitor": Executor.DATABASE,
}  # by blueprint


def place_request() -> None:
    """For `before_request`."""
    if admission.lane() is not Executor.LOOP:
        return
    incoming: Request = request._get_current_object()  # type: ignore[attr-defined]
    environ, blueprint = incoming.environ, incoming.blueprint
    if refusal := environ.get(admission.REFUSAL):
        raise refusal
    if blueprint in LANES:
        admission.move_to(LANES[blueprint])
    elif incoming.url_rule and environ[admission.BODY_BYTES] > admission.LOOP_BYTES:
        admission.admit_heavy()
