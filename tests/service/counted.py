"""The service with a user's middleware, which counts the requests that it sees, and a route of the user's."""

import os
import threading
from collections import Counter

from werkzeug.middleware.dispatcher import DispatcherMiddleware

from service.server import serve
from service.settings import Settings


def create_counted_app(settings):
    from service.app import create_app

    app, seen = create_app(settings), Counter()
    app.get("/seen")(lambda: {"seen": seen, "on_loop": threading.current_thread() is threading.main_thread()})
    mounted = DispatcherMiddleware(app, {"/mounted": app})

    def counting(environ, start_response):
        seen[environ.get("HTTP_X_REQUEST_ID", "")] += 1
        return mounted(environ, start_response)

    return counting


if __name__ == "__main__":
    serve(Settings.from_environment({**os.environ, "PACEPTRON_PORT": "0"}), create_counted_app)
