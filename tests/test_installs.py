"""The wheel works at both ends of the ranges that it declares, with no lock file and away from the checkout."""

import csv
import io
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.containers.commands import conda_install, run
from tests.declared import DECLARED, EXTRAS, PYTHONS
from tests.pictures.writing import heic
from tests.samples import ZERO
from tests.server import ROOT, Server, environment

pytestmark = pytest.mark.installs

EXAMPLES = ROOT / "docs" / "examples"
# The scaler, the PCA and the regression have no converter of ours, so each goes through skl2onnx.
FIT = """
import json, sys
import joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

fitted_on, held_out = (pd.read_csv(path).drop(columns="customer_id") for path in sys.argv[1:])
columns = make_column_transformer((OneHotEncoder(), ["contract"]), remainder=StandardScaler())
pipeline = make_pipeline(columns, PCA(4), LogisticRegression())
pipeline.fit(fitted_on.drop(columns="churned"), fitted_on.churned)
joblib.dump(pipeline, "pipeline.joblib")
print(json.dumps(pipeline.predict(held_out.drop(columns="churned")).tolist()))
"""
# A plane divides each sample. With SciPy 1.15, a fifth of them are called inseparable.
SEPARATE = """
import numpy as np
from paceptron.learning.rosenblatt import shortest_separator, signed_rows

samples = np.random.default_rng(0).normal(size=(1000, 40, 3))
print(sum(shortest_separator(signed_rows(Z, Z[:, 0] > 0)) is not None for Z in samples))
"""


@dataclass(frozen=True)
class Install:
    folder: Path

    def run(self, program: str, *arguments: object) -> str:
        """A program of this install, which is given no way to the checkout's code."""
        command = [self.folder / "venv" / "bin" / program, *arguments]
        return run(*command, cwd=self.folder, env=environment(PYTHONPATH="")).stdout


def squares(rows: int, seed: int) -> pd.DataFrame:
    """A board of two by four squares, whose shades trees learn far better than a perceptron does."""
    rng = np.random.default_rng(seed)
    x, y, side = rng.uniform(0, 2, rows), rng.uniform(0, 4, rows), rng.choice(["front", "back"], rows)
    shade = np.where((x // 1 + y // 1) % 2 == 0, "dark", "light")
    return pd.DataFrame({"x": x, "y": y, "side": side, "shade": shade})


def predictions(server: Server, model: str, content: bytes) -> list[str]:
    reply = server.post(f"/predict/{model}", files={"file": content}, headers={"Accept": "text/csv"})
    assert reply.status_code == 200, reply.text
    return [row["prediction"] for row in csv.DictReader(io.StringIO(reply.text))]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["lowest", "newest"])
def install(request: pytest.FixtureRequest, wheel: Path) -> Iterator[Install]:
    """In a folder that is removed at once, since it takes most of a gigabyte."""
    lowest = request.param == "lowest"
    with tempfile.TemporaryDirectory() as name:
        made, target = Install(Path(name)), f"{wheel}[{','.join(EXTRAS)}]"
        conda_install(made.folder / "conda", f"python={PYTHONS[0] if lowest else PYTHONS[-1]}")
        run(made.folder / "conda" / "bin" / "python", "-m", "venv", made.folder / "venv")
        if lowest:
            # uv lowers only what it is asked for by name, which a wheel's dependencies are not.
            uv = [sys.executable, "-m", "uv", "pip", "install", "--python", made.folder / "venv"]
            run(*uv, "--only-binary=:all:", "--resolution=lowest-direct", target, *DECLARED)
        else:
            made.run("pip", "install", "--only-binary=:all:", "--no-compile", target)
        yield made


@pytest.fixture
def served(install: Install, start_server: Callable[..., Server]) -> Callable[[], Server]:
    """Starts the install's own service, on the models that it has made so far."""
    (install.folder / "models").mkdir(exist_ok=True)
    command = [install.folder / "venv" / "bin" / "paceptron"]
    return partial(start_server, "--models", install.folder / "models", command=command, PYTHONPATH="")


@pytest.mark.parametrize("install", ["lowest"], indirect=True)
def test_every_floor_is_the_version_that_runs(install: Install) -> None:
    listed = json.loads(install.run("pip", "list", "--format=json"))
    installed = {canonicalize_name(package["name"]): Version(package["version"]) for package in listed}
    for requirement in map(Requirement, DECLARED):
        floors = [Version(bound.version) for bound in requirement.specifier if bound.operator == ">="]
        assert floors == [installed[canonicalize_name(requirement.name)]], requirement


def test_the_code_comes_from_the_wheel(install: Install) -> None:
    place = install.run("python", "-c", "import paceptron; print(paceptron.__file__)")
    assert Path(place.strip()).is_relative_to(install.folder)
    install.run("pip", "check")


def test_a_committee_is_trained_and_answers_csv_and_parquet(
    install: Install, served: Callable[[], Server]
) -> None:
    squares(800, seed=0).to_csv(install.folder / "board.csv", index=False)
    install.run("paceptron", "train", "board", "--data", "board.csv", "--target", "shade")
    server, new = served(), squares(300, seed=1)
    assert server.get("/model-info/board").json()["algorithm"] == "committee"
    answers = predictions(server, "board", new.drop(columns="shade").to_csv(index=False).encode())
    assert np.mean(new.shade == answers) > 0.9
    assert predictions(server, "board", new.drop(columns="shade").to_parquet()) == answers


def test_an_imported_pipeline_answers_as_it_does_in_scikit_learn(
    install: Install, served: Callable[[], Server]
) -> None:
    held_out = EXAMPLES / "new_customers.csv"
    expected = json.loads(install.run("python", "-c", FIT, EXAMPLES / "customers.csv", held_out))
    assert set(expected) == {"no", "yes"}
    install.run("paceptron", "import", "churn", "pipeline.joblib", "--data", held_out, "--target", "churned")
    assert predictions(served(), "churn", held_out.read_bytes()) == expected


def test_separable_samples_are_called_separable(install: Install) -> None:
    assert int(install.run("python", "-c", SEPARATE)) == 1000


def test_the_shipped_models_answer(served: Callable[[], Server]) -> None:
    server = served()
    for name, digit in ("three", 3), ("six_sideways_in_tiles", 6):
        reply = server.post("/predict/digit", files={"file": heic(name)})
        assert reply.json().get("prediction") == digit, reply.text
    assert server.post("/predict/digit", json={"features": ZERO}).json()["prediction"] == 0
    assert predictions(server, "tumor", (EXAMPLES / "biopsies.csv").read_bytes())[:2] == [
        "malignant",
        "benign",
    ]
