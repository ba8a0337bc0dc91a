"""What can be checked of the deployment's files with no container engine."""

import dataclasses
import re

import pytest
import yaml

from deploy.download_wheels import pins
from deploy.model_constraints import constraints
from service.settings import PREFIX, Settings
from tests.server import ROOT

LOCK = """\
colorama==0.4.6 ; sys_platform == 'win32' \\
    --hash=sha256:a
flask==3.1.3 \\
    --hash=sha256:b \\
    --hash=sha256:c
numpy==2.4.6 ; python_full_version < '3.12' \\
    --hash=sha256:d
numpy==2.5.5 ; python_full_version >= '3.12' \\
    --hash=sha256:e
"""


def test_compose_passes_on_every_setting_that_the_image_does_not_fix():
    passed = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["api"]["environment"]
    names = {field.name for field in dataclasses.fields(Settings)} - {"models", "host", "port"}
    names |= {"api_keys_file", "feedback_keys_file", "allow_python"}
    assert set(passed) == {PREFIX + name.upper() for name in names}
    assert all(value.startswith(f"${{{name}:-") for name, value in passed.items())


@pytest.mark.parametrize(
    ("python", "numpy"), [("3.11", "numpy==2.4.6 --hash=sha256:d"), ("3.13", "numpy==2.5.5 --hash=sha256:e")]
)
def test_wheels_are_chosen_for_the_images_python_and_not_for_ours(python, numpy):
    chosen = [re.sub(" +", " ", pin) for pin in pins(LOCK, python, "x86_64")]
    assert chosen == ["flask==3.1.3 --hash=sha256:b --hash=sha256:c", numpy]


def test_a_pin_may_depend_on_the_patch_release():
    lock = "soupsieve==4.1.6 ; python_full_version >= '3.11.5' \\\n    --hash=sha256:a\n"
    assert pins(lock, "3.11.0", "x86_64") == []
    assert pins(lock, "3.11.99", "x86_64") == ["soupsieve==4.1.6 --hash=sha256:a"]


@pytest.mark.parametrize("requirement", ["scikit-learn==1.8.0", "Scikit_Learn[docs]<1.9", "scikit.learn"])
def test_only_a_package_that_a_model_names_leaves_the_lock(requirement):
    usual, loosened = set(constraints([])), set(constraints([requirement, "lightgbm"]))
    (freed,) = usual - loosened
    assert freed.startswith("scikit-learn==")
    assert any(entry.startswith("scikit-learn>=") for entry in loosened)
    assert any(entry.startswith("scipy==") for entry in loosened)
