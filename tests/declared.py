"""What pyproject.toml says that the package runs on."""

import tomllib

from packaging.specifiers import SpecifierSet

from tests.server import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(100)))
EXTRAS: dict[str, list[str]] = PROJECT["optional-dependencies"]
DECLARED: list[str] = [*PROJECT["dependencies"], *(line for extra in EXTRAS.values() for line in extra)]
