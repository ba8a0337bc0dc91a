"""The built wheel works away from the checkout, and `make` takes the Pythons that the wheel does."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.declared import PYTHONS
from tests.samples import ZERO
from tests.server import ROOT, environment


def test_the_wheel_serves_and_trains_from_any_folder(tmp_path, start_server):
    site, work = tmp_path / "site", tmp_path / "work"
    # By way of the source archive, as a release would be built.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name}
    assert tops == {"paceptron", "paceptron_cli", "service", "training"}
    shutil.rmtree(site / "paceptron" / "shipped" / "tumor")  # so that the checkout's copy would show

    command = [site / "bin" / "paceptron"]
    server = start_server(command=command, PYTHONPATH=site)
    assert list(server.get("/model-info").json()["models"]) == ["digit"]
    assert server.post("/predict/digit", json={"features": ZERO}).json()["prediction"] == 0
    assert "<title>" in server.get("/").text

    work.mkdir()
    subprocess.run(
        [sys.executable, "-m", "training", "tumor"], cwd=work, env=environment(PYTHONPATH=site), check=True
    )
    assert list(work.glob("models/tumor/*/weights.npz"))
    assert not (site / "paceptron" / "shipped" / "tumor").exists()


@pytest.mark.parametrize("minor", range(9, 20))
def test_make_takes_the_pythons_that_the_wheel_declares(minor):
    (check,) = re.findall(r"\$\(PYTHON\) -c '(.*)'", (ROOT / "Makefile").read_text())
    program = f"import sys; sys.version_info = (3, {minor}, 0); {check}"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    refusal = f"Python {PYTHONS[0]} to {PYTHONS[-1]} is needed: set PYTHON.\n"
    assert (run.returncode, run.stderr) == ((0, "") if f"3.{minor}" in PYTHONS else (1, refusal))
