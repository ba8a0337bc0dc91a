"""The HTTP service. `service.app.create_app` makes the Flask app, and `service.server.serve` runs it."""

from pathlib import Path

import paceptron

__path__.append(str(Path(paceptron.__file__).parent / "released" / "service"))
