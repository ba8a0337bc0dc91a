"""Changing a store. Everything is written aside, synced and renamed, so a crash leaves the old model live."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paceptron.errors import StoreError
from paceptron.model import Model
from paceptron.store import artifact
from paceptron.store.catalogue import CANDIDATE, CURRENT, Store, check_name, shipped_folder
from paceptron.store.history import HISTORY, with_change

# These were released, so programs may ask for them. Pruning spares them where the store is the shipped folder.
RELEASED_VERSIONS = {
    ("digit", "e9dbe5697038"),
    ("digit", "2344166fa1bc"),
    ("digit", "933a537230a2"),
    ("tumor", "1444bbb3d07b"),
    ("tumor", "55b8b63417d7"),
}


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _move(source: Path, target: Path) -> None:
    source.replace(target)
    _sync(target.parent)


@contextmanager
def staging(store: Store) -> Iterator[Path]:
    """Hold the store's lock, and lend an empty folder that readers do not look in."""
    stage = store.folder / ".staging"
    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        with (store.folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(stage, ignore_errors=True)  # left by a writer that was killed
            try:
                stage.mkdir()
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {store.folder}: {error.strerror}. The live models are as they were.",
            advice="Put that right, or choose another folder with {models}.",
        ) from error


def _is_whole(folder: Path) -> bool:
    try:
        artifact.read(folder, with_estimator=True)
    except StoreError:
        return False
    return True


def _install(home: Path, version: str, files: dict[str, bytes], pointer: str, stage: Path) -> None:
    draft = stage / home.name
    (draft / version).mkdir(parents=True)
    for name, content in files.items():
        _write(draft / version / name, content)
    _write(draft / pointer, f"{version}\n".encode())
    _sync(draft / version)
    _sync(draft)
    if not home.exists():
        _move(draft, home)
        return
    if not (home / version).exists():
        _move(draft / version, home / version)
    elif not _is_whole(home / version):
        for name in files:
            _move(draft / version / name, home / version / name)
    _move(draft / pointer, home / pointer)


def _make_live(store: Store, name: str, version: str, files: dict[str, bytes], stage: Path, how: str) -> None:
    history = stage / f".{HISTORY}"  # which is no model's name
    _write(history, with_change(store, name, version, how))
    _install(store.folder / name, version, files, CURRENT, stage)
    _move(history, store.folder / name / HISTORY)
    if store.candidate_version(name) == version:
        (store.folder / name / CANDIDATE).unlink()


def publish(
    store: Store, model: Model, estimator: bytes | None, as_candidate: bool = False, how: str = "trained"
) -> str:
    """Store a model with its pickled estimator, make it live or the candidate, and return its version."""
    name = check_name(model.name)
    version, files = artifact.pack(model, estimator)
    with staging(store) as stage:
        if as_candidate:
            _install(store.folder / name, version, files, CANDIDATE, stage)
        else:
            _make_live(store, name, version, files, stage, how)
    return version


def use(store: Store, name: str, version: str, in_place_of: str | None = None, how: str = "chosen") -> str:
    """Make a stored version live, and return it. With `in_place_of`, only if that version is live still.

    A shipped version is copied, so that it outlasts an upgrade of the package.
    """
    store.locate(name, version)  # A mistyped name should leave no trace, not even a lock.
    with staging(store) as stage:
        source = store.locate(name, version)
        if in_place_of and store.live_version(name) != in_place_of:
            raise StoreError(f"Another version of {name} went live meanwhile, and stays live. Try again.")
        artifact.read(source)
        files = {path.name: path.read_bytes() for path in source.iterdir() if path.is_file()}
        _make_live(store, name, source.name, files, stage, how)
    return source.name


def _age(folder: Path) -> tuple[str, int]:
    """A key that sorts damaged versions first, then the oldest. File times only break ties, as copying resets them."""
    try:
        return artifact.read(folder).report.trained_at, folder.stat().st_mtime_ns
    except StoreError:
        return "", 0


def spares(store: Store, keep: int, name: str | None = None) -> list[Path]:
    """The versions that may go, of one model or of all: all but the live one, the candidate and the `keep` newest."""
    found: list[Path] = []
    for model in store.names() if name is None else [name]:
        needed = {store.candidate_version(model)}
        if model in store.homes():
            # Loading fails if the live version is damaged, and then the others are needed.
            needed.add(store.read(model).version)
        if store.folder.resolve() == shipped_folder():
            needed |= {version for owner, version in RELEASED_VERSIONS if owner == model}
        others = [
            folder
            for version, folder in store.versions(model).items()
            if folder.parent == store.folder / model and version not in needed
        ]
        found += sorted(others, key=_age, reverse=True)[keep:]
    return found


def prune(store: Store, keep: int, name: str | None = None) -> list[Path]:
    """Delete the `spares`, and return them."""
    with staging(store) as stage:
        doomed = spares(store, keep, name)
        for index, folder in enumerate(doomed):
            folder.rename(stage / str(index))
    return doomed


def remove(store: Store, name: str) -> None:
    """Delete a model from the store. A shipped one of the same name is then live again."""
    if store.candidate_version(name) is None and store.home(name).parent != store.folder:
        raise StoreError(f"{name} is shipped with the package, and is not in {store.folder} to be removed.")
    with staging(store) as stage:
        (store.folder / name).rename(stage / name)
