"""The record of predictions, and labels by id."""

import io
import time
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

import paceptron
from paceptron.monitoring import record
from service.runtime import recorder
from tests.monitoring.clouds import FEATURES, body_of, clouds, post_table, rows_of
from tests.server import eventually

ROW = {"a": 1.5, "b": None, "c": 2.0, "colour": "mauve"}


@pytest.fixture
def client(open_client):
    return open_client(record_days=30)


def ask(client, case, **query):
    return client.post("/predict/clouds", json={"id": case, "features": ROW}, query_string=query).json


def recorded(client, case):
    return client.get(f"/predictions/clouds/{case}").json.get("predictions", [])


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str})


def test_a_lookup_gives_what_was_told_and_then_its_label(client, model):
    answer, _ = ask(client, "a/1 é"), ask(client, "a/1 é")
    first, second = recorded(client, "a/1 é")
    assert first["time"] <= second["time"]
    assert abs(datetime.fromisoformat(first["time"]) - datetime.now(UTC)) < timedelta(minutes=1)
    assert (first["features"], first["version"]) == (ROW, model.version)
    assert [first[key] for key in ("prediction", "confidence")] == [
        answer["prediction"],
        answer["confidence"],
    ]
    assert first["warnings"] == [warning["code"] for warning in answer["warnings"]]

    assert client.get("/predictions/clouds/a/1 é").json["label"] is None
    client.post("/feedback/clouds", json=[{"id": "a/1 é", "label": "NO"}])
    assert client.get("/predictions/clouds/a/1 é").json["label"] == "no"
    assert client.delete("/predictions/clouds/a/1 é").json["deleted"] == 2
    assert "no prediction on record" in client.get("/predictions/clouds/a/1 é").json["detail"]


def test_every_way_of_asking_is_recorded_alike(client, command):
    frame = pd.DataFrame([ROW])

    def tensors(**values):
        return [
            {"name": name, "shape": [1], "datatype": "BYTES", "data": [value]}
            for name, value in values.items()
        ]

    whole_row = {"name": "rows", "shape": [1, 4], "datatype": "BYTES", "data": list(ROW.values())}
    client.post("/predict/clouds", json=[ROW | {"id": 1}, ROW])
    client.post("/predict/clouds?id=ref", json=[ROW | {"ref": 2, "id": "other"}])
    post_table(client, frame.assign(id="3.0"), "/predict/clouds")
    post_table(client, frame.assign(ref=4, id="other"), "/predict/clouds", id="ref")
    client.post("/v2/models/clouds/infer", json={"id": "5", "inputs": tensors(**ROW)})
    client.post("/v2/models/clouds/infer", json={"id": "request", "inputs": tensors(id="6", **ROW)})
    client.post("/v2/models/clouds/infer", json={"inputs": [*tensors(id="7"), whole_row]})
    assert [[one["features"] for one in recorded(client, case)] for case in range(1, 8)] == [[ROW]] * 7
    exported = table(command("predictions", "clouds", "-o", "-"))
    assert exported.id.tolist() == list("1234567")
    assert exported.columns.tolist()[:8] == ["id", "time", "version", *FEATURES, "prediction"]
    assert table(command("predictions", "clouds", "--since", "2999-01-01")).empty


def test_what_is_no_case_is_not_recorded(client, command, model):
    ask(client, "probe", monitor="false")
    assert client.post("/predict/clouds", json=[ROW | {"id": "refused"}, {"a": "bad"}]).status_code == 422
    client.post(
        "/predict/clouds", data=pd.DataFrame([ROW]).to_csv(), content_type="text/csv"
    )  # with an index
    assert "No row has an id" in client.post("/predict/clouds?id=ref", json=[ROW]).json["detail"]
    ask(client, "x" * 201), ask(client, "kept")
    assert recorded(client, "kept")
    assert table(command("predictions", "clouds")).id.tolist() == ["kept"]
    assert "paceptron_record_dropped_rows_total 1.0" in client.get("/metrics").text
    eventually(lambda: client.get("/monitor/clouds").json["traffic"]["rows"] == 3)


def test_nothing_is_kept_by_default_and_the_record_needs_the_feedback_key(open_client):
    client = open_client(api_keys=("usual",), feedback_keys=("labels",))
    client.post("/predict/clouds", json={"id": "a", "features": ROW}, headers={"X-API-Key": "usual"})
    for method in client.get, client.delete:
        assert method("/predictions/clouds/a", headers={"X-API-Key": "usual"}).status_code == 401
    assert (
        "PACEPTRON_RECORD_DAYS"
        in client.get("/predictions/clouds/a", headers={"X-API-Key": "labels"}).json["detail"]
    )
    reply = client.post(
        "/feedback/clouds", json=[{"id": "a", "label": "no"}], headers={"X-API-Key": "labels"}
    ).json
    assert (reply["unmatched"], "PACEPTRON_RECORD_DAYS" in reply["warnings"][0]) == (["a"], True)
    with pytest.raises(paceptron.SettingError, match="PACEPTRON_RECORD_DAYS needs a database"):
        open_client(record_days=1, database="off")


def test_labels_by_id_make_the_same_cases_as_their_features_would(client, command, tmp_path):
    rows = clouds(1, 90)
    post_table(client, rows.drop(columns="y"), "/predict/clouds")
    by_id = [{"id": case, "label": label} for case, label in zip(rows.id, rows.y, strict=True)]
    mixed = [*by_id[:20], {"id": "never", "label": "no"}, *body_of(rows[20:30])["cases"]]
    reply = client.post("/feedback/clouds", json={"cases": mixed}).json
    assert (reply["added"], reply["unmatched"]) == (30, ["never"])
    assert (
        post_table(client, rows[30:60][["y", "id"]].rename(columns={"id": "ref"}), id="ref").json["added"]
        == 30
    )
    rows[["id", "y"]].to_csv(tmp_path / "labels.csv", index=False)
    assert "added: 30. Corrected: 10. Repeated: 50" in command(
        "feedback", "clouds", "--add", tmp_path / "labels.csv"
    )

    exported = table(command("feedback", "clouds", "-o", "-"))
    pd.testing.assert_frame_equal(exported.drop(columns="time"), rows)
    assert exported.time.str.startswith(datetime.now(UTC).isoformat()[:4]).all()
    assert post_table(client, exported).json["repeated"] == 90


def test_a_bad_case_among_labels_by_id_is_named_by_its_own_row(client):
    cases = [{"id": "a", "label": "no"}, {"id": "b", "features": ROW | {"a": "x"}, "label": "no"}]
    (fault,) = client.post("/feedback/clouds", json={"cases": cases}).json["errors"]
    assert (fault["row"], fault["field"]) == (2, "a")
    assert client.post("/evaluate/clouds", json={"cases": cases[:1]}).json["errors"][0]["field"] == "features"
    assert "lacks 3 of" in post_table(client, clouds(1, 5)[["id", "a", "y"]]).json["detail"]


def test_a_label_takes_the_latest_prediction_even_of_a_version_with_other_features(client, store, command):
    ask(client, "a"), ask(client, "b")
    narrow = paceptron.train(
        "clouds", clouds(0, 300), "y", models=store, algorithm="classic", ignore="c", stage=True
    )
    client.post("/predict/clouds?version=candidate", json={"id": "a", "features": [-3, 0, "red"]})
    assert recorded(client, "a")[1]["version"] == narrow.version
    client.post("/feedback/clouds", json=[{"id": case, "label": "no"} for case in "ab"])
    exported = table(command("feedback", "clouds", "-o", "-"))
    assert (exported.a.tolist(), exported.c.isna().tolist()) == ([-3, 1.5], [True, False])


def test_rows_expire_even_once_recording_is_off_and_a_case_outlasts_them(client, database, monkeypatch):
    ask(client, "old")
    client.post("/feedback/clouds", json=[{"id": "old", "label": "no"}])
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert not recorded(client, "old")
    assert client.post("/feedback/clouds", json=[{"id": "old", "label": "yes"}]).json["corrected"] == 1
    while record.expire(database, None):
        pass
    with database.reading() as sql:
        assert sql.run("SELECT COUNT(*) FROM paceptron_predictions") == [(0,)]


def test_the_oldest_rows_make_room_and_a_full_queue_drops_rows(open_client, command, monkeypatch):
    client = open_client(record_days=1, max_records=3)
    for case in "abcde":
        ask(client, case)
    assert not recorded(client, "b")
    monkeypatch.setattr(recorder, "MOST_WAITING_BYTES", 0)
    assert ask(client, "f")["id"] == "f"
    assert table(command("predictions", "clouds")).id.tolist() == list("cde")
    assert "paceptron_record_dropped_rows_total 1.0" in client.get("/metrics").text


def test_forget_erases_an_id_or_a_group_from_every_model(open_client, store, command):
    def visits(seed):
        return clouds(seed, 300).assign(customer=[f"C{seed}-{n // 3}" for n in range(300)])

    paceptron.train("clouds", visits(0), "y", models=store, algorithm="classic", group="customer")
    client, rows = open_client(record_days=1), visits(1)
    post_table(client, rows[:6].drop(columns="y"), "/predict/clouds")
    client.post(
        "/predict/clouds",
        json=[row | {"id": case} for row, case in zip(rows_of(rows[6:9]), rows.id[6:9], strict=True)],
    )
    client.post("/predict/tumor", json=paceptron.load("tumor").info["example"] | {"id": rows.id[0]})
    assert post_table(client, rows[:9][["id", "y"]]).json["added"] == 9
    assert command("forget", rows.id[0]) == "Predictions deleted: 2. Cases deleted: 1.\n"
    assert command("forget", "--group", "C1-1") == "Predictions deleted: 3. Cases deleted: 3.\n"
    assert table(command("feedback", "clouds", "-o", "-")).customer.tolist() == ["C1-0"] * 2 + ["C1-2"] * 3


def test_a_candidate_is_replayed_on_the_record(client, store, model, monkeypatch):
    monkeypatch.setattr("paceptron.monitoring.replay.ROWS_A_STEP", 70)
    rows = clouds(1, 500, gap=1)
    post_table(client, rows[:300].drop(columns="y"), "/predict/clouds")
    keen = paceptron.certify("clouds", clouds(2, 500), "y", models=store, threshold="yes=0.01", stage=True)

    def replay_of(count):
        found = client.get("/monitor/clouds").json["candidate"]["replay"]
        return found["rows"] == count and found

    eventually(lambda: replay_of(300))
    post_table(client, rows[300:].drop(columns="y"), "/predict/clouds")
    changed = sum(
        a != b for a, b in zip(*(one.predict(rows).predictions for one in (model, keen)), strict=True)
    )
    assert eventually(lambda: replay_of(500))["changes"] == {"no": {"yes": changed}}


def test_a_clean_stop_loses_nothing_that_waited_for_a_locked_database(
    start_server, store, url, database, command
):
    server, rows = (
        start_server("--models", store, PACEPTRON_DATABASE=url, PACEPTRON_RECORD_DAYS=1),
        clouds(1, 9000),
    )
    with database.writing() as sql:
        sql.run("UPDATE paceptron_record SET last = last")
        table_text = rows.drop(columns="y").to_csv(index=False)
        assert server.post("/predict/clouds", data=table_text, headers={"Content-Type": "text/csv"}).ok
        server.process.terminate()
    assert server.stop() == 0
    assert table(command("predictions", "clouds")).id.tolist() == rows.id.tolist()
    assert str(rows.a[0]) not in server.stdout.read_text()
