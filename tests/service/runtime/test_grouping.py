"""A caller cannot tell whether its row was answered alone or in a group."""

import io
import json
import os
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import load_digits

import paceptron
from paceptron.arrays import MOST_GROUPED_ROWS
from service.runtime.registry import REFRESH_SECONDS
from tests.monitoring.clouds import clouds, rows_of
from tests.samples import TUMORS
from tests.server import COMMAND

ROWS = {"tumor": TUMORS.data.tolist(), "digit": load_digits().data.tolist()}
ROWS |= dict.fromkeys(["plain", "trees", "code"], rows_of(clouds(5, 300, gap=1)))
ORIGIN = "https://app.example.com"
SPOILERS = [
    lambda row: {"features": row, "stray": 1},
    lambda row: {"features": [1, 2]},
    lambda row: {"features": None},
    lambda row: {"features": row, "id": 1.5},
    lambda row: {"instances": [row], "features": row},
    lambda row: {"features": [-1e40, *row[1:]] if isinstance(row, list) else row | {"a": "text"}},
    lambda row: {
        "features": [True, *row[1:]] if isinstance(row, list) else row | {"id": "own"},
        "id": "other",
    },
    lambda row: {"features": row if isinstance(row, list) else row | {"colour": "mauve", "c": 13}},
]


def unlucky(table):
    if (table.c == 13).any():
        raise ValueError("unlucky")
    return 1 / (1 + np.exp(-table.a))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder, rows, held = tmp_path_factory.mktemp("store"), clouds(0, 600, gap=1), clouds(1, 400, gap=1)
    paceptron.train(
        "plain", rows, "y", models=folder, algorithm="classic", threshold="yes=0.3", max_error=0.2
    )
    X = rows.drop(columns=["id", "y"]).astype({"colour": "category"})
    trees = LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1).fit(X, rows.y)
    paceptron.import_model("trees", trees, held, "y", models=folder)
    paceptron.import_model("code", unlucky, held, "y", models=folder, runtime="python", ignore="id")
    return folder


def requests_of(seed, count):
    rng = np.random.default_rng(seed)
    for number in range(count):
        name = str(rng.choice([*ROWS, "absent"], p=[0.196] * 5 + [0.02]))
        row = ROWS.get(name, [[1]])[rng.integers(300) * (name in ROWS)]
        document = rng.choice(SPOILERS)(row) if rng.random() < 0.15 else {"features": row}
        body = json.dumps({"id": f"row-{number}"} | document if rng.random() < 0.5 else document).encode()
        headers = {"X-Request-ID": f"r{number}", "X-API-Key": rng.choice(["key", "wrong"], p=[0.97, 0.03])}
        headers |= {"Origin": ORIGIN} if rng.random() < 0.1 else {}
        query = rng.choice(
            ["", "?probabilities=true", "?monitor=false", "?nonsense=1"], p=[0.8, 0.15, 0.03, 0.02]
        )
        yield f"/predict/{name}{query}", body[: -1 if rng.random() < 0.02 else None], headers


def exchange(server, requests, at_once):
    """Each reply. The worker is held while so many requests are sent, so that it finds them all ready together."""
    (worker,) = map(
        int, Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    )
    replies = []
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(server.connection())) for _ in range(at_once)]
        for connection in connections:
            connection.request("GET", "/health/live")
            connection.getresponse().read()
        for start in range(0, len(requests), at_once):
            pairs = list(zip(connections, requests[start:], strict=False))
            os.kill(worker, signal.SIGSTOP)
            try:
                for connection, request in pairs:
                    connection.request("POST", *request)
            finally:
                os.kill(worker, signal.SIGCONT)
            for connection, _ in pairs:
                reply = connection.getresponse()
                headers = [header for header in reply.getheaders() if header[0] != "date"]
                replies.append((reply.status, headers, reply.read()))
    return replies


def all_that_shows(server, requests, at_once, paceptron_command, store, url):
    time.sleep(REFRESH_SECONDS)  # The first request after this starts the thread that watches the store.
    for name in ROWS:  # so that each model is loaded
        server.post(
            f"/predict/{name}?monitor=false", json={"features": ROWS[name][0]}, headers={"X-API-Key": "key"}
        )
    replies = exchange(server, requests, at_once)
    metrics = server.get("/metrics", headers={"X-API-Key": "key"}).text.splitlines()
    assert server.stop() == 0
    lines = [line for line in server.log() if line.get("request_id", "").startswith("r")]
    moments = Counter(line["time"] for line in lines)
    lines = {
        line["request_id"]: [pair for pair in line.items() if pair[0] not in ("time", "ms")] for line in lines
    }
    counts = {line for line in metrics if "_total{" in line and "/health" not in line}
    stored = {}
    for name in ROWS:
        options = {"env": {"PACEPTRON_DATABASE": url, "PACEPTRON_ALLOW_PYTHON": "true"}}
        table = paceptron_command("predictions", name, "--models", store, **options).stdout
        status = json.loads(paceptron_command("monitor", name, "--json", "--models", store, **options).stdout)
        record = pd.read_csv(io.StringIO(table), dtype=str).drop(columns="time").to_csv(index=False)
        stored[name] = sorted(record.splitlines()), status["traffic"]["rows"]
    return replies, lines, counts, stored, max(moments.values())


OWN_SERVER = """
import os
from service.server import serve
from service.settings import Settings

def factory(settings):
    from service.app import create_app
    app = create_app(settings)
    {change}
    return app

serve(Settings.from_environment(os.environ | {{"PACEPTRON_PORT": "0"}}), factory)
"""


def test_replies_logs_counts_and_the_record_are_the_same(start_server, store, tmp_path, request):
    requests, seen = list(requests_of(seed=0, count=600)), []
    for at_once, command in (1, own_server("app.before_request(lambda: None)")), (100, COMMAND):
        url = f"sqlite:///{tmp_path}/{at_once}.db"
        settings = {
            "API_KEYS": "key",
            "CORS_ORIGINS": ORIGIN,
            "RECORD_DAYS": 1,
            "ALLOW_PYTHON": "true",
            "DATABASE": url,
            "MODELS": store,
        }
        server = start_server(
            command=command, **{f"PACEPTRON_{name}": value for name, value in settings.items()}
        )
        seen.append(
            all_that_shows(server, requests, at_once, request.getfixturevalue("paceptron"), store, url)
        )
    (*alone, largest_alone), (*grouped, largest_group) = seen
    assert (largest_alone, largest_group > 8) == (1, True)
    assert {status for status, *_ in alone[0]} == {200, 400, 401, 404, 422}
    for one, other in zip(alone, grouped, strict=True):
        assert one == other


def own_server(change):
    return [sys.executable, "-c", OWN_SERVER.format(change=change)]


@pytest.mark.parametrize(
    "change",
    [
        "app.before_request(lambda: os.write(2, b'seen ') and None)",
        "inner = app.wsgi_app; app.wsgi_app = lambda *call: os.write(2, b'seen ') and inner(*call)",
        "inner = app; app = lambda *call: os.write(2, b'seen ') and inner(*call)",
        "import flask; flask.request_started.connect(lambda _: os.write(2, b'seen '), weak=False)",
        "import flask; flask.appcontext_popped.connect(lambda _: os.write(2, b'seen '), weak=False)",
        "inner = app.dispatch_request; app.dispatch_request = lambda: os.write(2, b'seen ') and inner()",
        "own = type(app).dispatch_request; type(app).dispatch_request = lambda app: os.write(2, b'seen ') and own(app)",
    ],
)
def test_a_users_middleware_sees_every_request(start_server, change):
    server = start_server(command=own_server(change))
    request = "/predict/tumor", json.dumps({"features": ROWS["tumor"][0]}), {}
    exchange(server, [request], 1)
    before = server.stderr.read_text().count("seen")
    assert {status for status, *_ in exchange(server, [request] * 20, 20)} == {200}
    assert server.stderr.read_text().count("seen") == before + 40  # with a probe on each connection


def by_month(table):
    """pandas reads every date in the format of the first."""
    return 1 / (1 + np.exp(6.5 - pd.to_datetime(table.opened, errors="coerce").dt.month.fillna(6.5)))


@pytest.mark.filterwarnings("ignore:Parsing dates")
@pytest.mark.parametrize("days", [12, 1800], ids=["categories", "free text"])
def test_one_callers_text_cannot_change_anothers_answer(start_server, tmp_path, days):
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2024-02-11") + pd.to_timedelta(rng.integers(days, size=400) * 30, "D")
    rows = {"opened": dates.strftime("%m/%d/%Y"), "y": np.where(dates.month > 6, "yes", "no")}
    model = paceptron.import_model("m", by_month, pd.DataFrame(rows), "y", models=tmp_path, runtime="python")
    assert model.schema.features[0].is_free_text == (days == 1800)
    server = start_server("--models", tmp_path, PACEPTRON_ALLOW_PYTHON="true")
    requests = [
        ("/predict/m", json.dumps({"features": {"opened": date}}), {"X-Request-ID": "r"})
        for date in ("25/12/2024", "02/11/2024", "02/11/2024")
    ]
    alone = exchange(server, requests, 1)
    assert json.loads(alone[1][2])["prediction"] == "no"
    assert exchange(server, requests, 3) == alone


@pytest.mark.parametrize("name", ["tumor", "digit", "plain", "trees"])
def test_a_row_gets_the_same_bits_in_a_group_of_any_size(store, name):
    model, rows = paceptron.load(name, models=store), ROWS[name][:MOST_GROUPED_ROWS]
    alone = [model.predict([row], probabilities=True).records()[0] for row in rows]
    for size in 2, 3, 7, 16, 33, MOST_GROUPED_ROWS:
        assert model.predict(rows[-size:], probabilities=True).records() == alone[-size:]
