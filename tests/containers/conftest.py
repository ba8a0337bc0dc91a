import secrets
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.containers.bases import base_images, is_stand_in
from tests.containers.commands import require, run
from tests.containers.stack import Stack

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def bases():
    require("docker", "for the container tests")
    if run("docker", "info", check=False).returncode:
        pytest.fail("No Docker engine answers. Start one, or set DOCKER_HOST.", pytrace=False)
    return base_images(ROOT)


@pytest.fixture(scope="session")
def model_requirements():
    """Those of a Python model. LightGBM is in neither lock, and needs a library that the base image lacks."""
    return " ".join(f"{name}=={version(name)}" for name in ("scikit-learn", "lightgbm"))


@pytest.fixture(scope="session")
def checkout(bases, model_requirements, tmp_path_factory):
    """The project to build from, cloned with Git for Windows's line ends and under a strict umask.

    It also holds files of the kind that must stay out of an image.
    """
    folder = tmp_path_factory.mktemp("containers")
    origin, clone = folder / "origin.git", folder / "checkout"
    run("git", "init", "--bare", origin)
    git = "git", f"--git-dir={origin}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test"
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--message=The working tree", cwd=ROOT)
    run("git", "clone", "--config=core.autocrlf=true", origin, clone, umask=0o027)
    shutil.copytree(clone / "models/tumor", clone / "models/private")
    (clone / "private.csv").write_text("patient,result\n")
    # A host with no registry may give containers no package index either.
    if is_stand_in(bases["PYTHON_IMAGE"]):
        script = clone / "deploy/download_wheels.py"
        run(sys.executable, script, "--model-requirements", model_requirements, umask=0o027)
    return clone


@pytest.fixture(scope="session")
def images(bases):
    """Compose's image variables, with a name of this run's own for what it builds."""
    name = f"paceptron-test-{secrets.token_hex(4)}"
    yield bases | {"IMAGE": name}
    tags = ":local", ":next", ":python", "-train:local", "-train:python"
    run("docker", "rmi", *(name + tag for tag in tags), check=False)


@pytest.fixture(scope="session")
def stack(checkout, images):
    """What `docker compose up --build` starts. A test leaves it with two sound replicas."""
    stack = Stack(checkout, **images)
    try:
        stack.up("--build")
        yield stack
    finally:
        stack.down()


@pytest.fixture(scope="session")
def training_build(stack):
    """In the background, so that a test that mostly waits can ask for it early."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(stack.compose, "build", "train")


@pytest.fixture(scope="session")
def python_stack(checkout, images, model_requirements):
    """A second stack, not yet built or started, whose images have a Python model's requirements."""
    return Stack(
        checkout,
        **images,
        TAG="python",
        MODEL_REQUIREMENTS=model_requirements,
        REPLICAS="1",
        PACEPTRON_WORKERS="1",
    )


@pytest.fixture(scope="session")
def python_build(python_stack, training_build):
    """Also in the background. It comes after the default images' build, whose layers it shares."""

    def build():
        training_build.result()
        python_stack.compose("build", "api", "train")

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(build)
