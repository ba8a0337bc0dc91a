"""No acknowledged case, and no value of one, is lost or counted twice."""

import io
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import paceptron
from paceptron.monitoring import labelled_cases
from paceptron.monitoring.cases import MAX_TEXT_LENGTH, Cases
from paceptron.monitoring.export import csv_parts
from service.app import create_app
from service.settings import Settings
from tests.monitoring.clouds import add, body_of, clouds, flipped
from tests.monitoring.test_routes import GOOD, ROW, post_table
from tests.server import eventually


@pytest.fixture
def client(store, url):
    app = create_app(Settings(models=store, database=url))
    yield app.test_client()
    app.extensions["watcher"].stop()


@pytest.fixture
def exported(database, model):
    return lambda: pd.read_csv(io.StringIO("".join(csv_parts(database, model))), dtype={"id": str})


def counts(reply):
    assert reply.status_code == 200, reply.text
    return reply.json["added"], reply.json["corrected"], reply.json["repeated"]


def test_a_version_with_fewer_features_keeps_the_other_columns_and_the_alarm(client, store, exported):
    frame, options = flipped(clouds(1, 200)), {"models": store, "algorithm": "classic", "stage": True}
    paceptron.train("clouds", clouds(0, 300).rename(columns={"a": "A"}), "y", ignore="c", **options)
    post_table(client, frame)
    assert counts(post_table(client, frame.drop(columns="c"), version="candidate")) == (0, 0, 200)

    frame.loc[0, "y"], frame.loc[1, "a"] = flipped(frame).y[0], 9.5
    reply = post_table(client, frame.drop(columns="c"), version="candidate")
    assert (counts(reply), reply.json.get("warnings")) == ((0, 2, 198), None)
    pd.testing.assert_frame_equal(exported(), frame, check_dtype=False)
    status = client.get("/monitor/clouds").json
    assert (status["status"], status["feedback"]["rows"]) == ("broken", 200)

    # Another case under an old id does not inherit the old one's values.
    post_table(client, frame[:1].assign(a=7, b=7, colour="mauve").drop(columns="c"), version="candidate")
    assert np.isnan(exported().c[0])


@pytest.mark.parametrize("form", ["table", "records"])
def test_a_guessed_id_that_repeats_is_refused_by_name(client, form):
    frame = clouds(1, 50).rename(columns={"id": "ticket"}).assign(store_id=list("ABCDE") * 10)

    def post(frame, **query):
        if form == "table":
            return post_table(client, frame, **query)
        body = frame.drop(columns="store_id" if query else "ticket").to_json(orient="records")
        return client.post("/feedback/clouds", data=body, content_type="application/json", query_string=query)

    refused = post(frame)
    assert refused.status_code == 422
    assert "'store_id'" in refused.json["detail"]
    assert "?id=" in refused.json["detail"]
    assert "'tocket'" in post(frame, id="tocket").json["detail"]
    assert counts(post(frame, id="ticket")) == (50, 0, 0)


def test_ids_that_start_again_draw_a_warning_and_corrected_labels_do_not(client):
    monday, tuesday = (clouds(seed, 40).assign(id=range(40)) for seed in (1, 2))
    assert "warnings" not in post_table(client, monday).json
    assert "warnings" not in post_table(client, flipped(monday)).json
    assert "40 of these 40 cases replaced" in post_table(client, tuesday).json["warnings"][0]
    within = post_table(client, clouds(3, 40).assign(id=["x", "y"] * 20))
    assert "38 of these 40 cases replaced" in within.json["warnings"][0]


def test_a_whole_number_is_one_id_however_it_is_written(client, database, exported):
    frame = clouds(1, 3)
    add(database, frame[:1].assign(id="99999.0"))
    assert counts(post_table(client, frame.assign(id=[99999, 100000, 100001]))) == (2, 0, 1)
    assert counts(post_table(client, frame.assign(id=["99999.0", "1e+05", "100001.00"]))) == (0, 0, 3)
    assert counts(client.post("/feedback/clouds", json=body_of(frame[2:].assign(id="100001.0")))) == (0, 0, 1)
    assert counts(post_table(client, frame.assign(id=["0100001", "100001.5", "100001.10"]))) == (3, 0, 0)
    assert client.delete("/feedback/clouds?id=99999&id=100001.0").json["deleted"] == 2
    assert list(exported().id) == ["100000", "0100001", "100001.5", "100001.10"]


def test_is_feedback_can_be_deleted_through_a_real_server(start_server, store, url):
    server = start_server("--models", store, PACEPTRON_DATABASE=url)
    ids = ["/first", "a//b", "last/", "two\nlines", "end\n", "100%", "a?b#c"]
    for path, these in ("/feedback/clouds/", ids), ("/feedback/clouds?id=", [*ids, "..", "a/../b"]):
        assert server.post("/feedback/clouds", json={"cases": [GOOD | {"id": case} for case in these]}).ok
        for case in these:
            assert server.request("DELETE", path + quote(case, safe="")).json()["deleted"] == 1, case
    assert server.request("DELETE", "/feedback/clouds").status_code == 422


def test_whatever_is_stored_can_be_exported_and_sent_again(client, database, model):
    def post(colour):
        return client.post(
            "/feedback/clouds", json={"cases": [GOOD | {"features": ROW | {"colour": colour}}]}
        )

    refused = post("x" * (MAX_TEXT_LENGTH + 1))
    assert refused.status_code == 413
    assert "colour" in refused.json["detail"]
    assert "10,000" in refused.json["detail"]
    assert post("nul\0").status_code == 422
    assert counts(post('"é' * (MAX_TEXT_LENGTH // 2))) == (1, 0, 0)
    table = "".join(csv_parts(database, model))
    assert counts(client.post("/feedback/clouds", data=table, content_type="text/csv")) == (0, 0, 1)


def test_cases_come_in_any_form_that_predict_takes(client):
    frame = clouds(1, 20)
    cases = body_of(frame)["cases"]
    records = [{"id": case["id"], **case["features"], "y": case["label"]} for case in cases]
    labelled = [{"id": case["id"], **case["features"], "label": case["label"]} for case in cases]
    split = {"columns": list(records[0]), "data": [list(record.values()) for record in records]}
    assert counts(client.post("/feedback/clouds", json=records)) == (20, 0, 0)
    for body in cases, labelled, {"instances": records}, split, {"dataframe_split": split}:
        assert counts(client.post("/feedback/clouds", json=body)) == (0, 0, 20)
    assert client.post("/evaluate/clouds", json=records).json["rows"] == 20
    assert client.post("/evaluate/clouds", json=[ROW | {"y": "no"}]).json["rows"] == 1

    assert "no column 'y'" in client.post("/feedback/clouds", json=[ROW | {"id": "a"}]).json["detail"]
    assert "named id" in client.post("/feedback/clouds", json=[ROW | {"y": "no"}]).json["detail"]
    unlabelled = client.post("/feedback/clouds", json=[records[0], ROW | {"id": "a"}])
    assert "no label and are left out: row 2" in unlabelled.json["notes"][0]
    sparse = {"id": "sparse", "a": 1, "c": 2, "colour": "red", "y": "no"}
    assert counts(client.post("/feedback/clouds", json=[sparse])) == (1, 0, 0)
    assert "lacks" in client.post("/feedback/clouds", json=[sparse | {"bee": 1}]).json["detail"]


def test_a_case_that_has_no_score_is_set_aside_and_the_others_count(store, url, request):
    frame = clouds(1, 600, gap=0).assign(y=lambda rows: np.where(rows.c > 1, "yes", "no"))[["id", "c", "y"]]
    theirs = make_pipeline(FunctionTransformer(np.log), LogisticRegression()).fit(
        frame[["c"]][:200], frame.y[:200]
    )
    paceptron.import_model("logged", theirs, frame[200:400], "y", models=store)
    app = create_app(Settings(models=store, database=url))
    new = flipped(frame[400:]).assign(c=lambda rows: rows.c.mask(rows.index % 50 == 0, -2))
    post_table(app.test_client(), new, "/feedback/logged")
    status = app.test_client().get("/monitor/logged").json
    app.extensions["watcher"].stop()
    assert (status["status"], status["feedback"]["rows"], status["feedback"]["unreadable"]) == (
        "broken",
        196,
        4,
    )

    command = request.getfixturevalue("paceptron")
    run = command("predict", "logged", "-", "--keep-going", "--models", store, input=new.to_csv(index=False))
    assert list(pd.read_csv(io.StringIO(run.stdout)).error.notna()) == list(new.c < 0)
    negative = frame.assign(c=frame.c - 1)
    assert paceptron.train("logged", negative, "y", models=store, algorithm="classic").report.test_score > 0.9


def test_one_models_damaged_cases_silence_no_other_alarm(start_server, store, url, database):
    paceptron.train("another", clouds(5, 300), "y", models=store, algorithm="classic")
    labelled_cases.add(database, "another", Cases(tuple(ROW), ["damaged"], [b"not JSON"]), 10)
    add(database, flipped(clouds(1, 200)))
    server = start_server("--models", store, PACEPTRON_DATABASE=url)
    eventually(lambda: "guarantee_broken" in server.post("/predict/clouds", json={"features": ROW}).text)
    eventually(lambda: "paceptron_monitoring_up 0" in server.get("/metrics").text)


def test_an_id_that_lost_digits_is_refused(client):
    records = [ROW | {"id": 2**70 + n, "y": "no"} for n in range(4)]
    for reply in (
        client.post("/feedback/clouds", json=records),
        post_table(client, clouds(1, 1).assign(id="1.23457E+11")),
    ):
        assert (reply.status_code, "all its digits" in reply.json["detail"]) == (422, True)


def test_an_id_that_the_release_stored_in_another_spelling_is_found(client, database):
    frame = clouds(1, 3)
    add(database, frame.assign(id=["a", "b", "c"]))
    with database.writing() as sql:
        sql.run_each(
            "UPDATE paceptron_cases SET id = ? WHERE id = ?",
            [("1002.00", "a"), ("1e+05", "b"), ("1004,0", "c")],
        )
    assert counts(post_table(client, frame.assign(id=[1002, 100000, 1004]))) == (0, 0, 3)
