"""The HTTP service. `service.app.create_app` makes the Flask app, and `service.server.serve` runs it."""

import paceptron  # noqa: F401  # Importing it makes this package's released module paths importable.
