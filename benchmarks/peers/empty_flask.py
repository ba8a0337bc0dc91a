"""The floor: a Flask route that does nothing, on Paceptron's own worker."""

import sys

from flask import Flask

from service.server import serve
from service.settings import Settings

app = Flask(__name__)


@app.post("/predict/<name>")
def predict(name: str) -> str:
    return ""


serve(Settings(port=int(sys.argv[1]), workers=1), lambda _: app)
