"""The service with one more route, which holds the heavy thread until a test lets it go."""

import os
import time
from pathlib import Path

from service.server import serve
from service.settings import Settings


def create_gated_app(settings):
    from service.app import create_app
    from service.runtime.admission import admit_heavy

    app = create_app(settings)

    @app.get("/gate")
    def gate():
        admit_heavy()
        closed = Path("closed")
        closed.touch()
        while closed.exists():
            time.sleep(0.01)
        return {}

    return app


if __name__ == "__main__":
    serve(Settings.from_environment({**os.environ, "PACEPTRON_PORT": "0"}), create_gated_app)
