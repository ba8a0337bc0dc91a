"""The user's own code: finding it where they would, and pickling it so that it needs none of their files."""

import ast
import dis
import importlib
import io
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import metadata
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from paceptron.errors import Unsupported, first_line

OURS = ("paceptron", "paceptron_cli")
# Our code that adapts a user's objects is stored with them, so that later releases may change it.
ADAPTORS = ("paceptron.learning.importing.raw_boosters",)
HOST_NEEDS = ("numpy", "pandas")
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


def is_own(module: str) -> bool:
    """Whether a loaded module is the user's, and not an installed library's."""
    found = sys.modules.get(module)
    place = getattr(found, "__file__", None) or next(iter(getattr(found, "__path__", ())), None)
    if module == "__main__" or module.partition(".")[0] in OURS or not place:
        return module == "__main__"
    path = Path(place)
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (is_installed or path.is_relative_to(sysconfig.get_path("stdlib")))


@contextmanager
def on_path(*folders: Path) -> Iterator[None]:
    """Let a pickle or an app find the user's modules in these folders, and forget those modules afterwards.

    A pickle that a script wrote names that script's classes as those of `__main__`, so they are looked for too.
    """
    entries, before, main = (
        [str(folder.resolve()) for folder in folders],
        set(sys.modules),
        sys.modules["__main__"],
    )
    found: dict[str, Any] = {}

    def from_a_script(name: str) -> Any:
        if name not in found:
            found[name] = _defined_in_a_script(name, entries, set(sys.modules) - before)
        return found[name]

    sys.path[:0] = entries
    importlib.invalidate_caches()
    vars(main).setdefault("__getattr__", from_a_script)
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.dont_write_bytecode = writes_bytecode
        if vars(main)["__getattr__"] is from_a_script:
            del main.__getattr__
        for name in [name for name in set(sys.modules) - before if is_own(name)]:
            del sys.modules[name]
        for entry in entries:
            sys.path.remove(entry)


def _defined_in_a_script(name: str, folders: list[str], loaded: set[str]) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    for module in filter(is_own, sorted(loaded)):  # an app that loads the pickle has the class at hand
        if name in vars(sys.modules[module]):
            return vars(sys.modules[module])[name]
    scripts = {path: _statements(path) for folder in folders for path in sorted(Path(folder).glob("*.py"))}
    definitions = {
        path: ast.dump(statement)
        for path, statements in scripts.items()
        for statement in statements
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) and statement.name == name
    }
    if len(set(definitions.values())) != 1:
        raise AttributeError(name)
    path = next(iter(definitions))
    return _run_for(name, scripts[path], path)


def _statements(path: Path) -> list[ast.stmt]:
    try:
        return [node for node in ast.parse(path.read_bytes()).body if isinstance(node, DEFINITIONS)]
    except (OSError, SyntaxError, ValueError):
        return []


def _names(code: CodeType, *operations: str) -> set[str]:
    """The names that these operations take in the code, and in the functions and classes inside it."""
    inner = (_names(constant, *operations) for constant in code.co_consts if isinstance(constant, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname in operations}.union(*inner)


def _run_for(name: str, statements: list[ast.stmt], path: Path) -> Any:
    """Run only the statements of a script that one definition needs, so that it does not train again."""
    codes = [compile(ast.Module([statement], []), str(path), "exec") for statement in statements]
    binds = [
        {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"} for code in codes
    ]
    needed, chosen = {name}, set[int]()
    while more := {at for at, bound in enumerate(binds) if bound & needed} - chosen:
        chosen |= more
        needed = needed.union(*(_names(codes[at], "LOAD_NAME", "LOAD_GLOBAL") for at in more))
    namespace: dict[str, Any] = {"__name__": "__main__", "__file__": str(path)}
    for at in sorted(chosen):
        exec(codes[at], namespace)
    return namespace[name]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes the modules that the pickle will import, as it loads and as it runs."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules = set(HOST_NEEDS)

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            self.modules |= _names(thing, "IMPORT_NAME")
        elif isinstance(thing, ModuleType):
            self.modules.add(thing.__name__)
        elif callable(thing):
            self.modules.add(str(getattr(thing, "__module__", "")))
        return super().reducer_override(thing)


def standing_alone(thing: Any) -> tuple[bytes, dict[str, str]]:
    """A pickle that holds the user's own code by value, and the installed packages that it needs."""
    already = cloudpickle.list_registry_pickle_by_value()
    names = [name for name in list(sys.modules) if name in ADAPTORS or is_own(name)]
    modules = [sys.modules[name] for name in names if name == getattr(sys.modules[name], "__name__", None)]
    modules = [module for module in modules if module.__name__ not in already]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    pickler = _Pickler(file := io.BytesIO())
    try:
        pickler.dump(thing)
    except Exception as error:  # the user's objects may raise anything
        raise Unsupported(
            f"The model cannot be stored ({first_line(error)}). It must not hold on to an open file, a "
            "connection or the web app: keep the function, and the models that it uses, apart from those."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    tops = {module.partition(".")[0] for module in pickler.modules} - {*OURS, *names}
    providers = metadata.packages_distributions()
    packages = {package for top in tops for package in providers.get(top, ())}
    return file.getvalue(), {
        package: metadata.version(package) for package in sorted(packages, key=str.lower)
    }
