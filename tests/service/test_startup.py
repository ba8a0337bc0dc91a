import json
import shutil
import socket
import subprocess
import sys

import pytest

from paceptron.errors import SettingError
from paceptron.store.artifact import FORMAT
from service.server import usable_cpus
from service.settings import Settings
from tests.samples import ZERO, publish_toy
from tests.server import environment


def one_line(run):
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    return line


def newer_format(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": FORMAT + 1}))


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (shutil.rmtree, "paceptron train toy"),
        (lambda folder: (folder / "weights.npz").write_bytes(b""), "paceptron models use toy"),
        (newer_format, "Upgrade Paceptron"),
    ],
)
def test_a_model_that_cannot_be_served_stops_start_up(paceptron, tmp_path, damage, advice):
    damage(tmp_path / "toy" / publish_toy(tmp_path))
    assert advice in one_line(paceptron("serve", "--port", 0, "--models", tmp_path, timeout=60))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"PACEPTRON_MODELS": "nowhere"}, "nowhere does not exist"),
        ({"PACEPTRON_WORKER": "2"}, "PACEPTRON_WORKERS"),
    ],
)
def test_a_mistyped_setting_stops_start_up(paceptron, setting, words):
    assert words in one_line(paceptron("serve", "--port", 0, env=setting, timeout=60))


def test_a_port_in_use_stops_start_up(paceptron):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in one_line(paceptron("serve", "--port", taken.getsockname()[1], timeout=60))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("PORT", "70000"),
        ("WORKERS", "0"),
        ("MAX_BYTES", "16M"),
        ("MAX_ROWS", "1.5"),
        ("API_KEYS", " , "),
        ("API_KEYS", "sécret"),
        ("API_KEYS_FILE", "/nowhere"),
        ("API_KEYS_FILE", "/dev/null"),
        ("CORS_ORIGINS", "example.com"),
        ("FEEDBACK_KEYS", "sécret"),
        ("DATABASE", "mysql://me:sécret@host/base"),
        ("MAX_WAITING", "0"),
    ],
)
def test_a_bad_value_is_named_and_a_key_is_not_shown(name, value):
    with pytest.raises(SettingError, match=f"PACEPTRON_{name} ") as raised:
        Settings.from_environment({f"PACEPTRON_{name}": value})
    assert "sécret" not in str(raised.value)


def test_the_default_is_loopback_and_an_empty_variable_is_unset():
    assert Settings.from_environment({"PACEPTRON_HOST": ""}).host == "127.0.0.1"


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "300000 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
    ],
)
def test_workers_follow_the_cpu_quota(tmp_path, monkeypatch, membership, files, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    for name, content in (
        {f"sys/fs/cgroup/{k}": v for k, v in files.items()} | {"proc/self/cgroup": membership}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert usable_cpus(tmp_path) == expected


def test_serving_imports_no_training_library_and_unpickles_nothing(tmp_path):
    script = f"""
import sys
unpickled = []
sys.addaudithook(lambda event, _: event == "pickle.find_class" and unpickled.append(event))
from service.app import create_app
assert create_app().test_client().post("/predict/digit?explain=true", json={{"features": {ZERO}}}).status_code == 200
heavy = {{"sklearn", "scipy", "joblib", "PIL", "onnxruntime", "pandas", "psycopg", "sqlite3"}}
found = unpickled or heavy & set(sys.modules)
sys.exit(str(found) if found else 0)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment(), capture_output=True)
    assert run.returncode == 0, run.stderr
