import threading
from concurrent.futures import ThreadPoolExecutor

from tests.samples import publish_toy
from tests.server import eventually

ROW = {"features": [3, 0]}


def serves(server, version, name="toy"):
    """Whether many fresh connections, and so all workers, get this version."""
    return all(server.post(f"/predict/{name}", json=ROW).json().get("version") == version for _ in range(20))


def test_versions_change_under_load_and_each_reply_is_from_the_one_that_it_names(
    start_server, paceptron, tmp_path
):
    first = publish_toy(tmp_path, ("no", "first"))
    server, done = start_server("--models", tmp_path, "--workers", 2), threading.Event()

    def load():
        seen = set()
        while not done.wait(0.005):
            reply = server.post("/predict/toy", json={"instances": [ROW["features"]] * 5}).json()
            seen |= {(reply["version"], answer["prediction"]) for answer in reply["predictions"]}
        return seen

    with ThreadPoolExecutor(2) as clients:
        results = [clients.submit(load) for _ in range(2)]
        try:
            second = publish_toy(tmp_path, ("no", "second"))
            eventually(lambda: serves(server, second))
            assert server.post(f"/predict/toy?version={first}", json=ROW).json()["prediction"] == "first"
            assert paceptron("models", "use", "toy", first, "--models", tmp_path).returncode == 0
            eventually(lambda: serves(server, first))
        finally:
            done.set()
    assert results[0].result() | results[1].result() == {(first, "first"), (second, "second")}


def test_a_new_model_appears_beside_the_shipped_ones(start_server, tmp_path):
    server = start_server("--models", tmp_path)
    version = publish_toy(tmp_path)
    eventually(lambda: serves(server, version))
    assert list(server.get("/model-info").json()["models"]) == ["digit", "toy", "tumor"]
    assert "/predict/toy" in server.get("/openapi.json").json()["paths"]


def test_a_damaged_version_is_refused_and_logged_once_until_it_is_mended(start_server, tmp_path):
    bad, good = publish_toy(tmp_path, ("no", "bad")), publish_toy(tmp_path, ("no", "good"))
    server = start_server("--models", tmp_path)
    (tmp_path / "toy" / bad / "weights.npz").write_bytes(b"PK")
    (tmp_path / "next").write_text(bad)
    (tmp_path / "next").replace(tmp_path / "toy" / "current")

    eventually(lambda: 'paceptron_refused_versions_total{model="toy"} 1' in server.get("/metrics").text)
    assert serves(server, good)
    assert server.post(f"/predict/toy?version={bad}", json=ROW).json()["status"] == 500
    assert publish_toy(tmp_path, ("no", "bad")) == bad
    eventually(lambda: serves(server, bad))
    (refusal,) = [line for line in server.log() if line["event"] == "model_refused"]
    assert bad in refusal["reason"]


def test_a_manifest_of_endless_nesting_spoils_no_other_model(start_server, tmp_path):
    version = publish_toy(tmp_path / "store")
    server = start_server("--models", tmp_path / "store")
    bad = publish_toy(tmp_path / "elsewhere", name="deep")
    (tmp_path / "elsewhere" / "deep" / bad / "manifest.json").write_text("[" * 100_000 + "]" * 100_000)
    (tmp_path / "elsewhere" / "deep").rename(tmp_path / "store" / "deep")
    eventually(lambda: 'paceptron_refused_versions_total{model="deep"} 1' in server.get("/metrics").text)
    assert serves(server, version)
    assert list(server.get("/model-info").json()["models"]) == ["digit", "toy", "tumor"]


def test_models_outlast_a_store_that_vanishes(start_server, tmp_path):
    version = publish_toy(tmp_path / "store")
    server = start_server("--models", tmp_path / "store")
    (tmp_path / "store").rename(tmp_path / "elsewhere")
    eventually(
        lambda: (
            server.get("/model-info") and any(line["event"] == "store_unreadable" for line in server.log())
        )
    )
    assert serves(server, version)
