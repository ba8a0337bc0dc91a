"""Print pip's constraints for adding a Python model's requirements, given as arguments, to an image.

A package that the requirements name may leave its locked version, within Paceptron's own range for it.
Every other keeps the version in the training image's lock, so that a model is served as it was imported.
"""

import re
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def name_of(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement, maxsplit=1)[0]
    return re.sub(r"[-_.]+", "-", name).lower()


def constraints(requirements: Iterable[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [entry for group in project["optional-dependencies"].values() for entry in group]
    # pip takes no extras, such as psycopg's [binary], in a constraint.
    ranges = [re.sub(r"\[.*?\]", "", entry) for entry in project["dependencies"] + extras]
    locked = re.findall(r"^(\S+==.*?) *\\$", (ROOT / "requirements/train.txt").read_text(), re.MULTILINE)
    named = set(map(name_of, requirements))
    return ranges + [entry for entry in locked if name_of(entry) not in named]


if __name__ == "__main__":
    print(*constraints(sys.argv[1:]), sep="\n")
