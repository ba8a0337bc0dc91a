"""Makes the fixtures in `schema-1/`. Run it with release 7c8d671 installed, and an empty PostgreSQL database:

    python tests/released/record_database.py postgresql://...

Errors are sent one at a time until the release calls the tumour model broken.
"""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from service.app import create_app
from service.settings import Settings

HERE = Path(__file__).with_name("schema-1")


def fill(url):
    app = create_app(Settings(database=url))
    client = app.test_client()
    row = client.get("/model-info/tumor").json["example"]["features"]

    def send(numbers, label):
        rows = [row | {"mean_area": row["mean_area"] + number / 1000} for number in numbers]
        cases = [
            {"id": f"{n}.0", "features": row, "label": label} for n, row in zip(numbers, rows, strict=True)
        ]
        assert client.post("/feedback/tumor", json={"cases": cases}).status_code == 200
        return client.get("/monitor/tumor").json

    send(range(1, 7), "benign")
    status = next(found for n in range(7, 99) if (found := send([n], "malignant"))["status"] == "broken")
    client.post("/predict/digit", json=client.get("/model-info/digit").json["example"])
    app.extensions["watcher"].stop()
    return {"tumor": status, "digit": client.get("/monitor/digit").json}


if __name__ == "__main__":
    HERE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        statuses = fill(f"sqlite:///{folder}/released.db")
        with closing(sqlite3.connect(f"{folder}/released.db")) as database:
            (HERE / "sqlite.sql").write_text("\n".join(database.iterdump()) + "\n")
    assert fill(sys.argv[1]) == statuses
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", sys.argv[1]], text=True)
    dump = re.sub(r"(?m)^CREATE SCHEMA .*|\w+\.(?=paceptron_)", "", dump)  # so that it loads into any schema
    statements = [
        line for line in dump.splitlines() if line and not line.startswith(("--", "\\", "SET", "SELECT"))
    ]
    (HERE / "postgresql.sql").write_text("\n".join(statements) + "\n")
    (HERE / "statuses.json").write_text(json.dumps(statuses) + "\n")
