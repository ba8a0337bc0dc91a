"""The Flask app factory."""

import os

from flask import Flask

from paceptron.errors import SettingError
from paceptron.store import Store
from service.api import access, describe, monitoring, predict, problems, record
from service.api.answering import Answerer
from service.api.placing import Placer
from service.api.v2 import routes as inference
from service.runtime import admission
from service.runtime.grouping import Passes
from service.runtime.keys import Keys
from service.runtime.recorder import Recorder
from service.runtime.registry import Registry
from service.runtime.watcher import Gauges, Watcher
from service.settings import Settings
from service.telemetry.metrics import Metrics, observed


def create_app(settings: Settings | None = None) -> Flask:
    """An app with its models loaded. Raises `PaceptronError` if a model or a setting cannot be used."""
    settings = settings or Settings.from_environment(os.environ)
    metrics, keys = Metrics(), Keys(settings)
    registry = Registry(Store.open(settings.models), metrics)
    watcher = Watcher(registry, settings.database, settings.webhook)
    if not watcher.is_on and (settings.record_days or settings.webhook):
        name = "PACEPTRON_RECORD_DAYS" if settings.record_days else "PACEPTRON_WEBHOOK"
        raise SettingError(
            f"{name} needs a database, and there is none. Set PACEPTRON_DATABASE, or unset it."
        )
    recorder = Recorder(watcher.monitor.database, settings, metrics) if watcher.is_on else None
    watcher.threads += [recorder.rounds] if recorder else []
    metrics.include(Gauges(registry, watcher, settings.max_cases))
    answerer = Answerer(metrics, watcher, recorder)
    placer = Placer(registry, keys)
    admission.placer.set(placer)

    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # Merging them would answer a POST with a redirect.
    app.extensions["watcher"] = watcher  # so that whoever made the app can end its threads with stop()
    app.register_blueprint(predict.routes(registry, answerer, settings.limits))
    app.register_blueprint(inference.routes(registry, answerer, settings.limits))
    app.register_blueprint(monitoring.routes(registry, watcher, settings, recorder))
    app.register_blueprint(record.routes(registry, watcher, settings, recorder))
    app.register_blueprint(describe.routes(registry, metrics, settings))
    app.register_blueprint(describe.probe_routes())
    app.register_blueprint(describe.page_routes())
    # Some routes need no key, so with keys a 404 names no model.
    app.register_error_handler(
        Exception, lambda error: problems.handle(error, () if settings.api_keys else registry.names())
    )
    if settings.api_keys or settings.feedback_keys:
        access.require_keys(app, keys)
    if settings.cors_origins:
        access.allow_origins(app, settings.cors_origins)

    @app.before_request
    def begin() -> None:
        watcher.start()
        if refusal := admission.refusal():
            raise refusal  # A refusal passes through Flask too, for its log line, its count and its CORS headers.

    inner = app.wsgi_app
    app.wsgi_app = observed(inner, metrics)  # type: ignore[method-assign, assignment]
    app.extensions["passes"] = Passes(app, inner, metrics, placer.for_a_group)
    return app
