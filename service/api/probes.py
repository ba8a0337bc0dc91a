"""Health probes. An app exists only once its models are loaded, and it never lets go of a working one."""

from flask import Blueprint, Response
from werkzeug.exceptions import ServiceUnavailable

from service.api.bodies import json_reply
from service.runtime import admission


def routes() -> Blueprint:
    blueprint = Blueprint("probes", __name__)

    @blueprint.get("/health/live")
    @blueprint.get("/v2/health/live")
    def live() -> Response:
        return json_reply({"live": True})

    @blueprint.get("/health/ready")
    @blueprint.get("/v2/health/ready")
    def ready() -> Response:
        if admission.is_crowded():
            raise ServiceUnavailable("So much is waiting that large requests may be refused.", retry_after=1)
        return json_reply({"ready": True})

    return blueprint
