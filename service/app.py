"""The Flask app factory."""

import os

from flask import Flask

from paceptron.store import Store
from service.api import access, describe, placing, predict, problems
from service.api.answering import Answerer
from service.api.describe import page_routes, probe_routes
from service.api.monitoring import feedback_routes, monitor_routes
from service.api.v2 import routes as inference
from service.runtime.registry import Registry
from service.runtime.watcher import Gauges, Watcher
from service.settings import Settings
from service.telemetry.metrics import Metrics, observed


def create_app(settings: Settings | None = None) -> Flask:
    """An app with its models loaded. Raises `PaceptronError` if a model or a setting cannot be used."""
    settings = settings or Settings.from_environment(os.environ)
    metrics = Metrics()
    registry = Registry(Store.open(settings.models), metrics)
    watcher = Watcher(registry, settings.database)
    metrics.include(Gauges(registry, watcher, settings.max_cases))
    answerer = Answerer(metrics, watcher)

    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # which would answer a POST with a redirect
    app.extensions["watcher"] = watcher  # whose stop() ends its thread
    app.register_blueprint(predict.routes(registry, answerer, settings.limits))
    app.register_blueprint(inference.routes(registry, answerer, settings.limits))
    app.register_blueprint(feedback_routes(registry, watcher, settings))
    app.register_blueprint(monitor_routes(registry, watcher, settings.limits))
    app.register_blueprint(describe.routes(registry, metrics, settings))
    app.register_blueprint(probe_routes())
    app.register_blueprint(page_routes())
    # Some routes need no key, so with keys a 404 names no model.
    app.register_error_handler(
        Exception, lambda error: problems.handle(error, () if settings.api_keys else registry.names())
    )
    app.before_request(watcher.start)
    if settings.api_keys or settings.feedback_keys:
        app.before_request(access.Keys(settings).check)
    app.before_request(placing.place_request)
    if settings.cors_origins:
        access.allow_origins(app, settings.cors_origins)
    app.wsgi_app = observed(app.wsgi_app, metrics)  # type: ignore[method-assign, assignment]
    return app
