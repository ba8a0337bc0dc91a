"""An import finder for the modules and names that a release had, and that have since moved.

Each release's TOML file has up to three parts:

- `homes` gives, for a module that no longer exists, the modules in which its names are looked up, in order.
- `names` gives the place of a single name: one that was renamed or adapted, or left a module that still exists.
- `gone` lists the names that a home also has, but for something that cannot be called as the release's was.

A module with one home and no single names is that very module. Any other is a stand-in, which imports a home
when a name is first asked for. The files are read only once an import or an attribute has been missed.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

# Where two releases give one name different places, the first of these wins.
RELEASES = ("1.0", "1.1")
PACKAGES = ("paceptron", "paceptron_cli", "service", "training")
ROOT = Path(__file__).parents[2]


class Moves:
    """Where the names of one released module are today."""

    def __init__(self) -> None:
        self.homes: list[str] = []
        self.names: dict[str, str] = {}
        self.gone: set[str] = set()

    @property
    def is_whole(self) -> bool:
        return len(self.homes) == 1 and not self.names and not self.gone


def read_release(release: str) -> dict[str, Any]:
    # Deferred, since they take longer to import than all of `import paceptron`.
    import tomllib
    from importlib.resources import files

    return tomllib.loads(files("paceptron.released").joinpath(f"{release}.toml").read_text("utf-8"))


@cache
def moves() -> dict[str, Moves]:
    """The moves of all releases, by the module's released path."""
    found: dict[str, Moves] = defaultdict(Moves)
    for release in map(read_release, RELEASES):
        for module, homes in release["homes"].items():
            found[module].homes += [home for home in homes if home not in found[module].homes]
        for module, names in release["names"].items():
            found[module].names = names | found[module].names
        for module, names in release.get("gone", {}).items():
            found[module].gone.update(names)
    return dict(found)


def resolve(place: str) -> Any:
    """The object at `module:name`."""
    module, name = place.split(":")
    return getattr(import_module(module), name)


def _public(module: ModuleType) -> list[str]:
    return [name for name in vars(module) if not name.startswith("_")]


def _missing(module: ModuleType, name: str) -> AttributeError:
    return AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)


def _serve_departed_names(module: ModuleType) -> None:
    """Give a module of today a `__getattr__`, which Python calls only for a name that the module lacks."""
    own_getattr = vars(module).get("__getattr__")

    def departed(name: str) -> Any:
        if own_getattr and name in vars(module).get("__all__", ()):
            return own_getattr(name)
        # `from package import submodule` asks for the attribute first, which is no reason to read the files.
        is_submodule = PathFinder.find_spec(name, vars(module).get("__path__", [])) is not None
        if is_submodule or (name.startswith("_") and name != "__all__"):
            raise _missing(module, name)
        names = moves().get(module.__name__, Moves()).names
        if name == "__all__" and names:
            return [*_public(module), *names]
        if name in names:
            return resolve(names[name])
        if own_getattr:
            return own_getattr(name)
        raise _missing(module, name)

    vars(module)["__getattr__"] = departed


def _stand_in(module: ModuleType, moved: Moves) -> None:
    def exported() -> list[str]:
        at_home = {name for home in moved.homes for name in _public(import_module(home))}
        return sorted({*at_home, *moved.names} - moved.gone)

    def look_up(name: str) -> Any:
        if name == "__all__":
            return exported()
        if name in moved.names:
            return resolve(moved.names[name])
        if not name.startswith("_") and name not in moved.gone:
            for home in map(import_module, moved.homes):
                if name in vars(home):
                    return vars(home)[name]
        raise _missing(module, name)

    vars(module).update(__getattr__=look_up, __dir__=exported)


class _PresentLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _serve_departed_names(module)


class _MovedLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python, which makes an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        moved = moves()[module.__name__]
        if moved.is_whole:
            # An import gives whatever `sys.modules` holds once the loader has run.
            sys.modules[module.__name__] = import_module(moved.homes[0])
        else:
            _stand_in(module, moved)


class Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if path is None or package not in PACKAGES:
            return None
        if getattr(sys.modules.get(package), "__path__", None) != [str(ROOT / package)]:
            return None  # A user's own package may be called `service` or `training` too.
        spec = PathFinder.find_spec(name, path, target)
        # A spec with no origin is a bare folder, such as one that holds only a moved package's `__pycache__`.
        if spec and spec.origin:
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _PresentLoader(name, spec.origin)
            return spec
        if name not in moves():
            return None
        is_package = any(other.startswith(f"{name}.") for other in moves())
        return ModuleSpec(name, _MovedLoader(), is_package=is_package)  # type: ignore[arg-type]


def install() -> None:
    if Finder not in sys.meta_path:
        # Just ahead of the finder that it wraps, so that other tools' import hooks keep their turn.
        sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder)
        _serve_departed_names(import_module("paceptron.errors"))  # which is loaded before the finder is
