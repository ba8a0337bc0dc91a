import pytest

from service.app import create_app
from service.settings import Settings
from tests.samples import ZERO

ORIGIN = "https://app.example.com"


def test_keys_guard_all_but_the_probes_and_pages(start_server, tmp_path):
    (tmp_path / "keys").write_text("from-file\r\n\n")
    server = start_server(PACEPTRON_API_KEYS="one, two", PACEPTRON_API_KEYS_FILE=tmp_path / "keys")
    for path in "/", "/docs", "/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready":
        assert server.get(path).status_code == 200
    for path in (
        "/model-info",
        "/model-info/digit",
        "/metrics",
        "/openapi.json",
        "/v2",
        "/v2/models/digit/ready",
        "/x",
    ):
        reply = server.get(path)
        assert (reply.status_code, reply.headers["WWW-Authenticate"].strip().lower()) == (401, "bearer")
    assert server.request("OPTIONS", "/x").status_code == 401
    missing = server.get("/static/nothing.js")
    assert missing.status_code == 404
    assert "tumor" not in missing.text

    def status(headers):
        return server.post("/predict/digit", json={"features": ZERO}, headers=headers).status_code

    for good in {"X-API-Key": "one"}, {"Authorization": "bearer two"}, {"Authorization": "Bearer from-file"}:
        assert status(good) == 200
    for bad in {}, {"X-API-Key": ""}, {"X-API-Key": "on"}, {"X-API-Key": "é"}, {"Authorization": "Basic one"}:
        assert status(bad) == 401
    assert "from-file" not in server.stdout.read_text()


@pytest.mark.parametrize(
    ("settings", "may_predict", "may_label"),
    [
        ({"PACEPTRON_API_KEYS": "general"}, {"general"}, {"general"}),
        ({"PACEPTRON_FEEDBACK_KEYS": "own"}, {"", "general", "own"}, {"own"}),
        ({"PACEPTRON_API_KEYS": "general", "PACEPTRON_FEEDBACK_KEYS": "own"}, {"general"}, {"own"}),
    ],
)
def test_feedback_can_be_kept_to_keys_of_its_own(settings, may_predict, may_label):
    client = create_app(Settings.from_environment(settings)).test_client()

    def admitted(path):
        replies = {
            key: client.post("/", environ_overrides={"PATH_INFO": path}, headers={"X-API-Key": key})
            for key in ("", "general", "own")
        }
        return {key for key, reply in replies.items() if reply.status_code != 401}

    assert admitted("/predict/tumor") == may_predict
    assert admitted("/feedback/tumor") == admitted("//feedback/tumor") == may_label


def test_cross_origin_calls_are_off_by_default(orchard_server):
    assert (
        "Access-Control-Allow-Origin"
        not in orchard_server.get("/model-info", headers={"Origin": ORIGIN}).headers
    )


@pytest.mark.parametrize("method", ["OPTIONS", "POST"])
def test_only_listed_origins_are_allowed(start_server, method):
    server = start_server(PACEPTRON_CORS_ORIGINS=ORIGIN, PACEPTRON_API_KEYS="key")
    listed, other = (
        server.request(method, "/predict/digit", headers={"Origin": o}) for o in (ORIGIN, ORIGIN + ".evil")
    )
    assert listed.status_code == (200 if method == "OPTIONS" else 401)
    assert (listed.headers["Access-Control-Allow-Origin"], listed.headers["Vary"]) == (ORIGIN, "Origin")
    assert "Access-Control-Allow-Origin" not in other.headers
