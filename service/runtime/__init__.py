"""Running the app: gunicorn, its worker, and the admission of requests."""
