import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from paceptron.errors import StoreError
from paceptron.store import Store, artifact, publishing
from tests.samples import publish_toy
from tests.server import environment

# Copies the live toy model from one store to another, and dies at its nth touch of the file system.
KILLED = """
import os, sys
from pathlib import Path
from paceptron.store import publishing
from paceptron.store import Store

model, left = Store(Path(sys.argv[1])).load("toy"), int(sys.argv[3])
def die(event, arguments):
    global left
    if event in ("open", "os.mkdir", "os.rename", "os.rmdir") and (left := left - 1) == 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
publishing.publish(Store(Path(sys.argv[2])), model, b"estimator")
"""


@pytest.mark.parametrize("first_version", [True, False])
def test_a_writer_killed_at_any_step_leaves_a_whole_store(tmp_path, first_version):
    new, seen = publish_toy(tmp_path / "source", ("no", "new")), []
    for step in count(1):
        store = Store(tmp_path / str(step))
        old = None if first_version else publish_toy(store.folder)
        command = [sys.executable, "-c", KILLED, tmp_path / "source", store.folder, str(step)]
        status = subprocess.run(command, env=environment()).returncode
        seen.append(store.load("toy").version if "toy" in store.homes() else None)
        if status != -signal.SIGKILL:
            break
        assert publish_toy(store.folder, ("no", "later")) == store.load("toy").version
    assert status == 0
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert seen.count(old) > 8


@pytest.mark.parametrize("writes", range(4))
def test_a_full_disk_leaves_the_old_model_and_no_litter(tmp_path, monkeypatch, writes):
    old = publish_toy(tmp_path)
    before, calls = sorted(tmp_path.rglob("*")), count()

    def fill_up(_):
        if next(calls) == writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(StoreError, match="No space left"):
        publish_toy(tmp_path, ("no", "new"))
    assert Store(tmp_path).load("toy").version == old
    assert sorted(tmp_path.rglob("*")) == before


def test_writers_at_once_all_land(tmp_path):
    with ThreadPoolExecutor(8) as writers:
        versions = set(writers.map(lambda n: publish_toy(tmp_path, ("no", str(n % 12))), range(24)))
    store = Store(tmp_path)
    assert {
        artifact.read(path, with_estimator=True).version for path in store.versions("toy").values()
    } == versions
    assert store.load("toy").version in versions


@pytest.mark.parametrize("name", ["manifest.json", "weights.npz"])
def test_no_damage_goes_unnoticed(tmp_path, name):
    folder = tmp_path / "toy" / publish_toy(tmp_path)
    whole, info, rng = (folder / name).read_bytes(), artifact.read(folder).info, np.random.default_rng(0)
    refused = 0
    for at in rng.integers(len(whole), size=300):
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :]:
            (folder / name).write_bytes(content)
            try:
                assert artifact.read(folder).info == info  # a changed space, say, changes nothing
            except StoreError:
                refused += 1
    assert refused > 550


def test_weights_that_hold_a_pickle_are_refused_even_with_a_right_checksum(tmp_path):
    folder = tmp_path / "toy" / publish_toy(tmp_path)
    np.savez(folder / "weights.npz", **{"encoder.column": np.array([{}], object)})
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["checksums"]["weights.npz"] = artifact._digest((folder / "weights.npz").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(StoreError, match="allow_pickle"):
        artifact.read(folder)


def test_a_store_lies_over_the_shipped_models_and_can_go_back_to_them(tmp_path):
    store = Store(tmp_path)
    shipped = store.load("tumor").version
    own = publish_toy(tmp_path, name="tumor")
    assert (store.load("tumor").version, sorted(store.homes())) == (own, ["digit", "tumor"])
    publishing.use(store, "tumor", shipped)
    assert artifact.read(tmp_path / "tumor" / store.live_version("tumor")).version == shipped


def test_list_use_and_prune(paceptron, tmp_path):
    first, second, third = (publish_toy(tmp_path, ("no", label)) for label in "abc")
    (tmp_path / "toy" / second / "weights.npz").unlink()
    os.utime(tmp_path / "toy" / second, (0, 0))

    def models(*arguments):
        return paceptron("models", *arguments, env={"PACEPTRON_MODELS": tmp_path})

    assert "damaged" in models("use", "toy", second).stderr
    assert models("use", "toy", first).stdout == f"toy {first} is live.\n"
    listed = {line.split()[1]: line for line in models("list").stdout.splitlines() if line.startswith("toy")}
    assert ("*" in listed[first], "damaged" in listed[second], "*" in listed[third]) == (True, True, False)
    assert models("prune", "--keep", 1).stdout == f"Deleted toy {second}.\n"
    assert models("prune").stdout == f"Deleted toy {third}.\n"
    assert list(Store(tmp_path).versions("toy")) == [first]


def test_remove_deletes_a_model_of_your_own_but_no_shipped_one(paceptron, tmp_path):
    publish_toy(tmp_path, ("no", "yes"))
    assert paceptron("models", "remove", "toy", "--models", tmp_path).stdout == "Removed toy.\n"
    for name, words in ("toy", "no model"), ("..", "no model"), ("tumor", "is shipped"):
        assert words in paceptron("models", "remove", name, "--models", tmp_path).stderr
    assert sorted(Store(tmp_path).homes()) == ["digit", "tumor"]


def test_prune_keeps_everything_while_the_live_version_is_damaged(tmp_path):
    good, live = (publish_toy(tmp_path, ("no", label)) for label in "ab")
    (tmp_path / "toy" / live / "weights.npz").write_bytes(b"")
    with pytest.raises(StoreError, match="models use toy"):
        publishing.prune(Store(tmp_path), keep=0)
    assert Store(tmp_path).load("toy", good).version == good
