"""The service that most people would write: Flask, a marshmallow field a value, and `pipeline.predict`."""

from pathlib import Path

import joblib
from flask import Flask, request
from marshmallow import Schema, fields


class Rows(Schema):
    instances = fields.List(fields.List(fields.Float()), required=True)


app, schema = Flask(__name__), Rows()
pipelines = {path.parent.name: joblib.load(path) for path in Path().glob("*/model.joblib")}


@app.post("/predict/<name>")
def predict(name: str) -> dict[str, object]:
    return {"predictions": pipelines[name].predict(schema.load(request.get_json())["instances"]).tolist()}
