"""The examples in the docs run and say what the docs show, and the links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from itertools import groupby
from pathlib import Path

import pytest

import paceptron
from paceptron_cli import COMMANDS, parser
from tests.server import ROOT, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
ADDRESS = "127.0.0.1:8000"
PATIENCE = 15  # seconds for a service to notice what the command before has done


def examples(page):
    return re.findall(r"^```(console|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def as_pattern(shown):
    """`...` stands for anything, and a decimal for any that starts with its first three places."""
    pattern = re.escape(shown.strip()).replace(re.escape("..."), ".*")
    return re.sub(r"(\d\\\.\d{3})\d+", r"\1\\d*", pattern)


def check_step(step, folder, env):
    """A command that only reads may be tried again, since a service follows its store and database with a lag."""
    command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
    only_reads = re.match(r"curl(?!.*/feedback/)|paceptron monitor", command, re.DOTALL)
    for _ in range(PATIENCE if only_reads else 1):
        run = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
        if re.fullmatch(as_pattern(shown), run.stdout.strip(), re.DOTALL) and not run.returncode:
            return
        time.sleep(1)
    pytest.fail(f"{command} exited with {run.returncode}, and printed:\n{run.stdout}{run.stderr}")


@pytest.mark.skipif(not shutil.which("curl"), reason="the examples need curl")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, start_server, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    database = {"PACEPTRON_DATABASE": f"sqlite:///{tmp_path / 'paceptron.db'}"}
    address = start_server("--models", tmp_path / "models", **database).url.removeprefix("http://")
    env = environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", **database)
    for language, blocks in groupby(examples(page), key=lambda example: example[0]):
        text = "".join(block for _, block in blocks).replace(ADDRESS, address)
        if language == "python":  # Blocks with no command between them are one program.
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, env=env, check=True)
        else:
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                check_step(step, tmp_path, env)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for target in re.findall(r"(?m)(?:^|`)make ([\w-]+)", text):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("module", COMMANDS, ids=lambda module: module.__name__)
def test_each_commands_help_has_an_example_that_parses(module, capsys):
    lines = [shlex.split(line, comments=True) for line in module.EXAMPLE.replace("\\\n", "").splitlines()]
    for words in lines:
        assert parser().parse_args(words[words.index("paceptron") + 1 :]).run is module.run
    with pytest.raises(SystemExit):
        parser().parse_args([module.__name__.split(".")[-1].rstrip("_"), "--help"])
    assert module.EXAMPLE.splitlines()[0] in capsys.readouterr().out


def test_the_python_page_names_everything_that_is_public():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in paceptron.__all__ if not re.search(rf"`{name}\b", page)] == []


def test_every_file_that_the_architecture_page_names_exists():
    files = [
        str(path.relative_to(ROOT))
        for top in ("paceptron*", "service", "training", "tests")
        for path in ROOT.glob(f"{top}/**/*.*")
    ]
    named = re.findall(r"`([\w/]+\.(?:py|toml))`", (ROOT / "docs" / "architecture.md").read_text())
    assert len(named) > 40
    assert [
        name
        for name in named
        if not any(f"/{file}".endswith(f"/{name}") for file in [*files, "pyproject.toml"])
    ] == []
