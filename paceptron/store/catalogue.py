"""Finding models: `<store>/<name>/<version>/`, with `<name>/current` naming the live version.

`<name>/candidate`, where there is one, names the version that waits to replace it.
A user's folder lies over the models shipped in the package.
"""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from paceptron.errors import NotLoadable, SettingError, StoreError, UnknownModel, quoted
from paceptron.model import Model
from paceptron.scorers.python import Python
from paceptron.store import artifact

Folder = str | os.PathLike[str]

DEFAULT_FOLDER = Path("models")
CURRENT, CANDIDATE = "current", "candidate"
NAME = re.compile(r"[a-z0-9_-]{1,64}")
VERSION = re.compile(r"[0-9a-f]{12}")


@cache
def shipped_folder() -> Path:
    """The shipped models: inside the package when installed, beside it in a clone."""
    package = Path(__file__).resolve().parent.parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent / "models"


def check_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise SettingError(
            f"A model's name is 1 to 64 lower-case letters, digits, - and _, not {quoted(name)}."
        )
    return name


def _folders(parent: Path, pattern: re.Pattern[str]) -> list[Path]:
    if not parent.is_dir():
        return []
    return sorted(child for child in parent.iterdir() if pattern.fullmatch(child.name) and child.is_dir())


def _holds_a_model(home: Path) -> bool:
    """Whether a folder is a model's. Versions with no pointer are a damaged model, but a lone candidate is none."""
    return (home / CURRENT).exists() or (bool(_folders(home, VERSION)) and not (home / CANDIDATE).exists())


def _pointed_to(pointer: Path) -> str:
    try:
        return pointer.read_text("ascii", errors="replace").strip()
    except OSError:
        return ""


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def open(cls, folder: Folder | None = None) -> "Store":
        """The store in `folder`, which must exist, or else in `./models`, which need not."""
        if folder is not None and not Path(folder).is_dir():
            raise StoreError(
                f"The models folder {folder} does not exist.",
                advice="Correct {models} or PACEPTRON_MODELS, or train a model into it.",
            )
        return cls(Path(folder or DEFAULT_FOLDER).absolute())

    @classmethod
    def for_writing(cls, folder: Folder | None = None) -> "Store":
        """The store in `folder` or `./models`. Publishing makes the folder."""
        return cls(Path(folder or DEFAULT_FOLDER))

    def homes(self) -> dict[str, Path]:
        """For each model, the folder whose `current` decides its live version."""
        layers = shipped_folder(), self.folder
        return {home.name: home for layer in layers for home in _folders(layer, NAME) if _holds_a_model(home)}

    def home(self, name: str) -> Path:
        for layer in self.folder, shipped_folder():
            if NAME.fullmatch(name) and _holds_a_model(layer / name):
                return layer / name
        if self._is_staged(name):
            raise UnknownModel(
                f"{name} has only a candidate. Make it live with `paceptron models promote {name}`."
            )
        raise UnknownModel(
            f"There is no model {quoted(name)}. The models are: {', '.join(sorted(self.homes()))}."
        )

    def versions(self, name: str) -> dict[str, Path]:
        """The folder of each stored version of a model."""
        if not self._is_staged(name):
            self.home(name)  # which refuses an unknown name
        homes = shipped_folder() / name, self.folder / name
        return {folder.name: folder for home in homes for folder in _folders(home, VERSION)}

    def live_version(self, name: str) -> str:
        pointer = self.home(name) / CURRENT
        version = _pointed_to(pointer)
        if version not in self.versions(name):
            raise StoreError(
                f"{pointer} is missing or names no stored version. Train the model again with "
                f"`paceptron train {name}`, or choose a version with `paceptron models use {name} VERSION`."
            )
        return version

    def candidate_version(self, name: str) -> str | None:
        if not self._is_staged(name):
            return None
        version = _pointed_to(self.folder / name / CANDIDATE)
        return version if version in self.versions(name) else None

    def names(self) -> list[str]:
        """Every model, with those that have only a candidate."""
        staged = [home.name for home in _folders(self.folder, NAME) if self._is_staged(home.name)]
        return sorted({*self.homes(), *staged})

    def _is_staged(self, name: str) -> bool:
        return bool(NAME.fullmatch(name)) and (self.folder / name / CANDIDATE).exists()

    def locate(self, name: str, version: str) -> Path:
        """The folder of a version, or of the one that `candidate` stands for."""
        versions = self.versions(name)
        if version == CANDIDATE:
            if (staged := self.candidate_version(name)) is None:
                raise UnknownModel(
                    f"{name} has no candidate. Stage one with `paceptron train {name} --stage`."
                )
            version = staged
        if version not in versions:
            raise UnknownModel(f"{name} has no version {quoted(version)}. It has: {', '.join(versions)}.")
        return versions[version]

    def read(self, name: str, version: str | None = None) -> Model:
        """A stored version of a model, by default the live one, whether or not it could answer here."""
        return artifact.read(self.locate(name, self.live_version(name) if version is None else version))

    def load(self, name: str, version: str | None = None) -> Model:
        """As `read`, for a version that is to answer."""
        return runnable(self.read(name, version))


def runnable(model: Model) -> Model:
    """The model, unless it is Python code that may not or cannot run here."""
    try:
        if isinstance(model.scorer, Python):
            model.scorer.check()
    except NotLoadable as error:
        raise NotLoadable(f"{model.name} {model.version} is not loaded. {error}") from None
    return model


def load(name: str, *, models: Folder | None = None, version: str | None = None) -> Model:
    """A shipped model, or one from the store in `models` (by default ./models). By default its live version."""
    return Store.open(models).load(name, version)
