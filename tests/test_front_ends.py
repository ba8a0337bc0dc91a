"""The service, the command and the library give the same figures for the same file."""

import gzip
import io
import json

import pandas as pd
import pytest

import paceptron
from tests.monitoring.clouds import body_of, clouds
from tests.server import Server

TRAINING = clouds(0, 600, gap=2).assign(farm=lambda rows: "F" + (rows.index // 3).astype(str))
NEW = clouds(1, 60, gap=2).assign(farm=lambda rows: "G" + rows.index.astype(str))


def workbook(frame):
    frame.to_excel(out := io.BytesIO(), index=False)
    return out.getvalue()


def as_csv(frame):
    return frame.to_csv(index=False).encode()


FORMATS = {
    "csv": ("text/csv", as_csv),
    "gzip": ("application/gzip", lambda frame: gzip.compress(as_csv(frame))),
    "xlsx": ("application/octet-stream", workbook),
    "parquet": ("application/vnd.apache.parquet", lambda frame: frame.to_parquet(index=False)),
    "records": ("application/json", lambda frame: frame.to_json(orient="records").encode()),
    "split": ("application/json", lambda frame: frame.to_json(orient="split", index=False).encode()),
    "lines": ("application/x-ndjson", lambda frame: frame.to_json(orient="records", lines=True).encode()),
}
LABELLED = {
    "copies with ids": pd.concat([NEW] * 20),
    "copies with none": pd.concat([NEW] * 20 + [NEW[:7]]).drop(columns=["id", "farm"]),
    "ids that only count": pd.concat([NEW] * 3).assign(id=range(180)).drop(columns="farm"),
    "groups": clouds(2, 300, gap=2).assign(farm=lambda rows: "H" + (rows.index // 10).astype(str)),
    "some fitted rows": pd.concat([TRAINING[:200], NEW]),
    "another population": clouds(3, 400, gap=-4),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    options = {"algorithm": "classic", "group": "farm", "recall": {"yes": 0.7}, "delta": 0.01}
    paceptron.train("m", TRAINING, "y", models=folder, **options)
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory, store):
    started = Server(tmp_path_factory.mktemp("server"), "--models", store)
    yield started
    started.stop()


@pytest.fixture
def evaluate(server, store, command, tmp_path):
    """Evaluates a file's bytes in all three ways, and gives the service's reply once they agree."""

    def run(content, media, **options):
        (path := tmp_path / "rows").write_bytes(content)
        library = paceptron.evaluate(paceptron.load("m", models=store), path, "y", **options)
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        assert (
            json.loads(command("evaluate", "m", path, "--target", "y", "--json", "--models", store, *flags))
            == library
        )
        reply = server.post(
            "/evaluate/m", data=content, headers={"Content-Type": media}, params=options
        ).json()
        assert reply["evaluation"] == library
        assert (reply["rows"], reply["errors"]) == (library["bound_rows"], library["bound_errors"])
        assert (
            reply["risk"][0] <= reply["errors"] / reply["rows"] <= reply["risk"][1] == library["risk_bound"]
        )
        assert (reply["status"] == "broken") == bool(library["refuted"])
        return reply

    return run


@pytest.mark.parametrize("table", LABELLED)
def test_every_kind_of_table_gets_one_evaluation(evaluate, table):
    reply = evaluate(as_csv(LABELLED[table]), "text/csv")
    rows = {"groups": 30, "another population": 400}.get(table, 60)
    assert reply["rows"] == rows or (table == "some fitted rows" and reply["fitted_on"] > 100)
    assert (reply["status"] == "broken") == (table == "another population")


def test_every_format_gets_one_evaluation(evaluate):
    bounds = {evaluate(write(NEW), media, delta=0.1)["risk_bound"] for media, write in FORMATS.values()}
    cases = json.dumps(body_of(NEW.drop(columns="farm"))).encode()
    assert bounds == {evaluate(cases, "application/json", delta=0.1)["risk_bound"]}
    assert evaluate(as_csv(NEW), "text/csv", group="colour")["rows"] == 3


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gets_the_same_answers(server, store, command, tmp_path, format):
    (media, write), model = FORMATS[format], paceptron.load("m", models=store)
    (path := tmp_path / "rows").write_bytes(write(NEW))
    expected = model.predict(NEW)
    assert model.predict(path) == expected
    reply = server.post(
        "/predict/m", data=path.read_bytes(), headers={"Content-Type": media, "Accept": "text/csv"}
    )
    command("predict", "m", path, "--models", store, "-o", "answers.csv")
    assert (tmp_path / "answers.csv").read_text() == reply.text
    served = pd.read_csv("answers.csv", dtype=str)
    assert (list(served.id), list(map(float, served.confidence))) == (expected.ids, expected.confidences)


def test_a_delta_that_is_no_share_is_the_callers_mistake(server):
    reply = server.post("/evaluate/m?delta=2", data=as_csv(NEW), headers={"Content-Type": "text/csv"})
    assert (reply.status_code, "?delta=" in reply.json()["detail"]) == (422, True)
