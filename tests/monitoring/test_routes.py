"""What /feedback, /monitor and /evaluate take and refuse."""

import io

import pandas as pd
import pytest

from paceptron.monitoring.database import Database
from paceptron.monitoring.export import csv_parts
from tests.monitoring.clouds import FEATURES, body_of, clouds, flipped, post_table

ROW = {"a": 1, "b": None, "c": 2, "colour": "red"}
GOOD = {"id": "good", "features": ROW, "label": "yes"}


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/monitoring.db"


@pytest.fixture
def client(open_client):
    return open_client()


def test_json_and_a_table_give_the_same_cases_and_the_export_gives_them_back(client, url, model):
    frame = clouds(1, 40)
    frame.loc[3, "colour"] = "mauve, or nearly"
    assert client.post("/feedback/clouds", json=body_of(frame)).json == {
        "model": "clouds",
        "added": 40,
        "corrected": 0,
        "repeated": 0,
    }
    assert post_table(client, frame.iloc[::-1, ::-1]).json["repeated"] == 40
    exported = pd.read_csv(io.StringIO("".join(csv_parts(Database(url), model))))
    pd.testing.assert_frame_equal(exported, frame, check_dtype=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, "expected a class, got 'maybe'"),
        ({"label": ""}, "expected a class, got ''"),
        ({"label": None}, "may not be null"),
        ({"label": ["yes"]}, "expected text, a number"),
        ({"id": ""}, "expected an id of 1 to 200"),
        ({"id": "x" * 201}, "expected an id of 1 to 200"),
        ({"id": "a\0"}, "expected an id of 1 to 200"),
        ({"id": 1.5}, "expected text or a whole number"),
        ({"features": ROW | {"a": "tall"}}, "expected a number"),
        ({"features": ROW | {"a": 1e31}}, "expected a number"),
        ({"features": ROW | {"c": None}}, "expected a number"),
        ({"features": [1, 2]}, "expected 4 values"),
        ({"lable": "yes"}, "expected only the fields"),
    ],
)
def test_one_bad_case_refuses_the_request(client, change, message):
    reply = client.post("/feedback/clouds", json={"cases": [GOOD, GOOD | {"id": "bad"} | change]})
    assert reply.status_code == 422
    assert reply.json["errors"][0]["row"] == 2
    assert message in reply.json["errors"][0]["message"]
    assert client.get("/monitor/clouds").json["feedback"]["stored"] == 0


@pytest.mark.parametrize("body", [{}, [], {"cases": []}, {"cases": GOOD}, {"cases": [3]}, {"cases": [{}]}])
def test_other_shapes_are_refused(client, body):
    assert client.post("/feedback/clouds", json=body).status_code == 422


def test_a_table_needs_ids_and_labels_that_are_explained(client):
    frame = clouds(1, 30)
    assert "column named id" in post_table(client, frame.drop(columns="id")).json["detail"]
    indexed = frame.drop(columns="id").to_csv()  # whose index would be the same in the next file
    assert client.post("/feedback/clouds", data=indexed, content_type="text/csv").status_code == 422
    coded = frame.drop(columns="y").assign(truth=frame.y.map({"yes": "p", "no": "q"}))
    assert "?label=" in post_table(client, coded, target="truth").json["detail"]
    assert post_table(client, coded, target="truth", label="p=perhaps").status_code == 422
    assert post_table(client, coded, target="truth", label=["p=yes", "q=no"]).json["added"] == 30
    assert post_table(client, frame).json["repeated"] == 30


def test_a_class_that_the_model_lacks_is_an_error_once_it_is_declared(client):
    assert post_table(client, clouds(1, 5).assign(y="maybe"), new_class="maybe").json["added"] == 5
    assert client.get("/monitor/clouds").json["feedback"]["errors"] == 5


def test_the_cap_and_deleting_by_id(open_client):
    client, frame = open_client(max_cases=2), clouds(1, 3).assign(id=["a/b c?", "é", "third"])
    post_table(client, frame[:2])
    refused = post_table(client, frame[2:])
    assert refused.status_code == 409
    assert "PACEPTRON_MAX_CASES" in refused.json["detail"]
    assert [client.delete("/feedback/clouds/a%2Fb%20c%3F").json["deleted"] for _ in range(2)] == [1, 0]
    assert post_table(client, frame[2:]).json["added"] == 1


@pytest.mark.parametrize(
    ("origin", "listed", "status"),
    [
        ("https://localhost", (), 200),
        ("https://app.example", ("https://app.example",), 200),
        ("https://other.example", ("https://app.example",), 403),
        ("https://other.example", ("*",), 403),
        ("http://localhost:81", (), 403),
        ("null", (), 403),
    ],
)
def test_another_sites_page_cannot_change_feedback(open_client, origin, listed, status):
    client, headers = open_client(cors_origins=listed), {"Origin": origin}
    assert client.post("/feedback/clouds", json={"cases": [GOOD]}, headers=headers).status_code == status
    assert client.delete("/feedback/clouds/good", headers=headers).status_code == status


def test_feedback_can_be_kept_to_keys_of_its_own(open_client):
    client = open_client(api_keys=("reader",), feedback_keys=("writer",))

    def statuses(key):
        options = {"json": {"cases": [GOOD]}, "headers": {"X-API-Key": key}}
        return [client.post(f"/{route}/clouds", **options).status_code for route in ("feedback", "evaluate")]

    assert statuses("reader") == [401, 200]
    assert statuses("writer")[0] == 200
    assert client.get("/monitor/clouds").status_code == 401


@pytest.mark.parametrize("database", [None, "off"])
def test_without_a_database_a_table_can_still_be_evaluated(open_client, model, database):
    client, frame = open_client(database=database), clouds(1, 200)
    for reply in post_table(client, frame), client.get("/monitor/clouds"):
        assert reply.status_code == 503
        assert "PACEPTRON_DATABASE" in reply.json["detail"]
    good = post_table(client, frame.drop(columns="id"), "/evaluate/clouds").json
    assert good["status"] == "no_alarm"
    assert good["errors"] == (frame.y != model.predict(frame[FEATURES]).predictions).sum()
    assert post_table(client, flipped(frame), "/evaluate/clouds").json["status"] == "broken"


def test_pictures_and_refused_batches_are_not_counted(open_client, request):
    client = open_client()
    picture = (request.config.rootpath / "docs/examples/seven.png").read_bytes()
    assert client.post("/predict/digit", data=picture, content_type="image/png").status_code == 200
    rows = [[0] * 64] * 5000  # of which a first block is answered before the bad row is reached
    assert client.post("/predict/digit", json={"instances": [*rows, [99] * 64]}).status_code == 422
    assert client.post("/predict/digit", json={"instances": rows[:3]}).status_code == 200
    assert client.post("/predict/digit", json={"features": rows[0]}).status_code == 200
    client.application.extensions["watcher"].stop()  # which stores the last counts
    assert client.get("/monitor/digit").json["traffic"]["rows"] == 4
