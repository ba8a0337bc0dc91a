"""Every module path and name of a release can be imported, in every way, at no cost to other programs."""

import pickle
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from paceptron.released import finder
from tests.server import ROOT, environment

HERE = Path(__file__).resolve().parent


def unresolved(places):
    """Each `module:name`, or bare module, that cannot be imported, with the reason."""
    failures = []
    for place in places:
        try:
            finder.resolve(place) if ":" in place else import_module(place)
        except (ImportError, AttributeError) as error:
            failures.append(f"{place} ({error})")
    return failures


def printed(program, cwd=ROOT, path=ROOT):
    command = [sys.executable, "-c", program]
    run = subprocess.run(command, cwd=cwd, env=environment(PYTHONPATH=path), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()[-1]


@pytest.mark.parametrize("release", finder.RELEASES)
def test_every_released_name_resolves(release):
    places = []
    for line in (HERE / f"names-{release}.txt").read_text().splitlines()[1:]:
        module, names = line.split(":")
        places += [module, *(f"{module}:{name}" for name in names.split())]
    assert len(places) > 400
    if failures := unresolved(places):
        pytest.fail("\n".join([f"Give these a place in {release}.toml:", *failures]), pytrace=False)


@pytest.mark.parametrize("release", finder.RELEASES)
def test_every_place_in_the_data_exists(release):
    data = finder.read_release(release)
    homes = {home for homes in data["homes"].values() for home in homes}
    places = {place for names in data["names"].values() for place in names.values()}
    failures = unresolved(sorted(homes | places))
    failures += [
        f"{home} (it has moved itself)" for home in sorted(homes & finder.moves().keys()) if not is_file(home)
    ]
    failures += [
        f"{module} (it exists, so it needs single names)" for module in data["homes"] if is_file(module)
    ]
    if failures:
        pytest.fail("\n".join([f"Correct these in {release}.toml:", *failures]), pytrace=False)


def is_file(module):
    path = ROOT.joinpath(*module.split("."))
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("paceptron.publishing", "paceptron.store.publishing"),
        ("paceptron.schema", "paceptron.model.schema"),
        ("training.trainer", "paceptron.learning.trainer"),
        ("service.runtime.server", "service.server"),
    ],
)
def test_a_module_that_moved_whole_is_the_same_object(old, new):
    package, _, name = old.rpartition(".")
    assert import_module(old) is import_module(new) is getattr(import_module(package), name)
    assert import_module(old).__spec__.name == new


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("paceptron.tables", {"ReadOptions", "Rows", "read_table", "to_csv"}),
        ("paceptron.decision", {"Calibration", "log_softmax"}),
        ("training.bounds", {"risk_bound", "rows_needed"}),
        ("paceptron.guarantees.sequential", {"mean_wealth", "interval"}),
    ],
)
def test_a_star_import_gives_the_released_names(module, names):
    namespace = {}
    exec(f"from {module} import *", namespace)
    assert names <= namespace.keys()


@pytest.mark.parametrize(
    "statement",
    [
        "import paceptron.nothing",
        "import paceptron.tables.nothing",
        "from paceptron.decision import nothing",
        "from paceptron.store import nothing",
        "from paceptron.model import nothing",
        "from service.submission import read_submission",
    ],
)
def test_what_has_no_place_is_an_import_error(statement):
    with pytest.raises(ImportError, match=statement.replace(".", " ").split()[-1]):
        exec(statement, {})


def test_a_pickle_finds_its_class_by_the_released_name():
    from paceptron.model.decision import Rule
    from paceptron.model.schema import Feature

    assert pickle.loads(b"cpaceptron.decision\nCalibration\n.") is Rule
    assert pickle.loads(b"cpaceptron.model.feature\nFeature\n(Vage\ntR.") == Feature("age")


@pytest.mark.parametrize("module", ["training", "paceptron_cli"])
def test_the_released_commands_run_as_modules(module):
    run = subprocess.run([sys.executable, "-m", module, "--help"], cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stdout[:6]) == (0, "usage:")


def test_importing_the_package_reads_no_data():
    program = "import sys, paceptron; print({'tomllib', 'numpy'} & sys.modules.keys())"
    assert printed(program) == "set()"


SERVING = """
import sys
from service.app import create_app
from service.settings import Settings
client = create_app(Settings()).test_client()
example = client.get("/model-info/tumor").json["example"]
assert client.post("/predict/tumor", json=example).status_code == 200
"""


def test_a_request_never_reaches_the_finder(tmp_path):
    program = """
from paceptron.released import finder
files = set()
sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
client.post("/predict/tumor", json=example)
sys.setprofile(None)
print(len(files) > 10, finder.__file__ in files, finder.moves.cache_info().misses, file=sys.stderr)
"""
    command = [sys.executable, "-c", SERVING + program]
    run = subprocess.run(
        command, cwd=tmp_path, env=environment(PYTHONPATH=ROOT), capture_output=True, text=True
    )
    assert run.stderr.splitlines()[-1] == "True False 0"


def test_serving_under_the_released_names_needs_no_scikit_learn(tmp_path):
    program = """
from paceptron import artifact, publishing
from paceptron.tables import ReadOptions, Rows, read_table, to_csv
from service.access import require_keys
from service.rows import read_rows
from service.runtime.admission import admit_heavy
from service.runtime.server import serve
assert not {"sklearn", "scipy", "joblib"} & sys.modules.keys()
"""
    command = [sys.executable, "-c", SERVING + program]
    run = subprocess.run(
        command, cwd=tmp_path, env=environment(PYTHONPATH=ROOT), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


def test_a_users_own_package_of_the_same_name_is_left_alone(tmp_path):
    (tmp_path / "training").mkdir()
    (tmp_path / "training" / "__init__.py").touch()
    program = "import importlib.util, paceptron; print(importlib.util.find_spec('training.bounds'))"
    assert printed(program, cwd=tmp_path) == "None"


def test_a_folder_that_an_upgrade_left_behind_hides_nothing(tmp_path):
    shutil.copytree(ROOT / "paceptron", tmp_path / "paceptron")
    (tmp_path / "paceptron" / "tables" / "__pycache__").mkdir(parents=True, exist_ok=True)
    program = "from paceptron.tables import to_csv; print(to_csv.__name__)"
    assert printed(program, cwd=tmp_path, path=tmp_path) == "to_csv"


def test_the_data_reaches_the_wheel(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    program = "from training import bounds; from paceptron.inputs import form; print(bounds.__file__)"
    assert printed(program, cwd=tmp_path, path=tmp_path / "site").startswith(str(tmp_path))
