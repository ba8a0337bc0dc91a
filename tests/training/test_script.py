"""`python -m training` shows the steps of `paceptron train`, and has to store what that stores."""

import subprocess
import sys

import pytest

from paceptron.store import Store
from tests.server import ROOT, environment

TABLE = ["--data", ROOT / "docs/examples/customers.csv", "--target", "churned"]
OWN = ["--recall", "yes=0.8", "--seed", 3, "--held-out", 0.3, "--expect-missing", "months", "--stage"]


def script(*words):
    command = [sys.executable, "-m", "training", *map(str, words)]
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


@pytest.mark.parametrize("words", [["tumor"], ["churn", *TABLE, *OWN]], ids=["shipped", "own"])
def test_it_stores_the_version_that_the_command_does(tmp_path, command, words):
    words = [*words, "--algorithm", "classic", "--models"]
    run = script(*words, tmp_path / "script")
    assert run.returncode == 0, run.stderr
    command("train", *words, tmp_path / "command")
    version = "candidate" if "--stage" in words else None
    by_script, by_command = (Store(tmp_path / name).load(words[0], version) for name in ("script", "command"))
    assert by_script.info | {"trained_at": ""} == by_command.info | {"trained_at": ""}
    assert by_script.version in run.stdout


def test_a_mistake_gets_the_commands_message(tmp_path):
    run = script("churn", *TABLE[:3], "nothing", "--models", tmp_path)
    assert (run.returncode, "Check --target." in run.stderr) == (1, True)
