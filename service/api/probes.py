"""Health probes. An app exists only once its models are loaded, and it never lets go of a working one."""

from flask import Blueprint, Response

from service.api.bodies import json_reply


def routes() -> Blueprint:
    blueprint = Blueprint("probes", __name__)

    @blueprint.get("/health/live")
    @blueprint.get("/v2/health/live")
    def live() -> Response:
        return json_reply({"live": True})

    @blueprint.get("/health/ready")
    @blueprint.get("/v2/health/ready")
    def ready() -> Response:
        return json_reply({"ready": True})

    return blueprint
