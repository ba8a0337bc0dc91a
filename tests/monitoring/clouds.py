"""Labelled rows from a known population: two clouds, with a category and with gaps."""

import numpy as np
import orjson
import pandas as pd

from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import Cases
from tests.server import eventually

FEATURES = ["a", "b", "c", "colour"]


def clouds(seed, rows, gap=4.0):
    """`gap` parts the classes along `a`. At 4 about 2% of rows are on the wrong side, and at 0 half."""
    rng = np.random.default_rng(seed)
    yes = rng.random(rows) < 0.5
    return pd.DataFrame(
        {
            "id": [f"case-{seed}-{row}" for row in range(rows)],
            "a": (rng.normal(size=rows) + gap * (yes - 0.5)).round(5),
            "b": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(5)),
            "c": rng.lognormal(size=rows).round(5),
            "colour": rng.choice(["red", "green", "blue"], rows, p=[0.6, 0.3, 0.1]),
            "y": np.where(yes, "yes", "no"),
        }
    )


def flipped(frame):
    return frame.assign(y=np.where(frame.y == "yes", "no", "yes"))


def rows_of(frame):
    return orjson.loads(frame.drop(columns=["id", "y"]).to_json(orient="records"))


def body_of(frame):
    cases = zip(frame.id, rows_of(frame), frame.y, strict=True)
    return {"cases": [{"id": case, "features": row, "label": label} for case, row, label in cases]}


def add(database, frame, max_cases=10**6):
    """Store the rows as one request's cases."""
    rows = rows_of(frame)
    records = [orjson.dumps([label, *row.values()]) for row, label in zip(rows, frame.y, strict=True)]
    return labelled_cases.add(database, "clouds", Cases(tuple(rows[0]), list(frame.id), records), max_cases)


def post_table(client, frame, path="/feedback/clouds", **query):
    return client.post(path, data=frame.to_csv(index=False), content_type="text/csv", query_string=query)


def asked(client, frame, **query):
    """The frame with the answers that its rows get, once they are counted as traffic."""
    before = client.get("/monitor/clouds").json["traffic"]["rows"]
    answers = post_table(client, frame.drop(columns="y"), "/predict/clouds", **query).json["predictions"]
    eventually(lambda: client.get("/monitor/clouds").json["traffic"]["rows"] == before + len(frame))
    return frame.assign(**pd.DataFrame(answers).filter(["prediction", "review"]).set_index(frame.index))
