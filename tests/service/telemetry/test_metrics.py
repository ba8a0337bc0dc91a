import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families

from paceptron.model import Model
from service.app import create_app
from service.settings import Settings
from tests.samples import MALIGNANT, TUMORS


def test_metrics_add_up_across_workers(start_server):
    server = start_server("--workers", 3)
    bodies = [{"instances": TUMORS.data.tolist()}, {"features": MALIGNANT[::-1]}] * 15
    with ThreadPoolExecutor(6) as clients:
        replies = list(clients.map(lambda body: server.post("/predict/tumor", json=body).json(), bodies))
    answers = [answer for reply in replies for answer in reply.get("predictions", [reply])]
    server.request("PROPFIND", "/secret-path")

    text = server.get("/metrics").text
    found = {
        (
            sample.name.removeprefix("paceptron_"),
            *(value for _, value in sorted(sample.labels.items())),
        ): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert found["requests_total", "POST", "/predict/<name>", "200"] == 30
    assert found["request_seconds_count", "/predict/<name>"] == 30
    assert found["requests_total", "OTHER", "unmatched", "404"] == 1
    for label, count in Counter(answer["prediction"] for answer in answers).items():
        assert found["predictions_total", "tumor", label] == count
    assert found["multi_label_rows_total", "tumor"] == sum(len(a["prediction_set"]) > 1 for a in answers) > 0
    assert found["warned_rows_total", "tumor"] == sum(bool(a["warnings"]) for a in answers) > 0
    assert found["warned_rows_total", "digit"] == 0


def test_each_request_has_one_log_line_and_no_value_reaches_it(start_server):
    server = start_server()
    replies = [
        server.post("/predict/tumor", json={"features": [424242.5, *MALIGNANT[1:]]}),
        server.post("/predict/tumor", json={"features": [-424242.5, *MALIGNANT[1:]]}),
        server.post("/predict/424242.5?x=424242.5", data="424242.5"),
    ]
    lines = server.log()[1:]
    assert [(line["request_id"], line["status"]) for line in lines] == [
        (reply.headers["X-Request-ID"], reply.status_code) for reply in replies
    ]
    assert (lines[0]["model"], lines[0]["rows"], lines[0]["route"]) == ("tumor", 1, "/predict/<name>")
    assert "424242.5" not in server.stdout.read_text() + server.stderr.read_text()


def test_our_own_fault_is_a_500_whose_log_line_has_the_place_but_not_the_message(
    monkeypatch, capfd, tmp_path
):
    monkeypatch.setattr(Model, "answer", lambda *_, **__: int(f"row {MALIGNANT[0]}"))
    reply = create_app(Settings(tmp_path)).test_client().post("/predict/tumor", json={"features": MALIGNANT})
    assert (reply.status_code, reply.mimetype) == (500, "application/problem+json")
    out, err = capfd.readouterr()
    assert json.loads(out)["error"] == "ValueError"
    assert "test_metrics.py" in json.loads(out)["traceback"][-1]
    assert "row 17.99" not in out + err + reply.text
