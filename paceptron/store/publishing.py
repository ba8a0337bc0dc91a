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
from paceptron.store.catalogue import CURRENT, Store, check_name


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


def _install(home: Path, version: str, files: dict[str, bytes], stage: Path) -> None:
    draft = stage / home.name
    (draft / version).mkdir(parents=True)
    for name, content in files.items():
        _write(draft / version / name, content)
    _write(draft / CURRENT, f"{version}\n".encode())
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
    _move(draft / CURRENT, home / CURRENT)


def publish(store: Store, model: Model, estimator: bytes | None) -> str:
    """Store a model with its pickled estimator, make it live, and return its version."""
    version, files = artifact.pack(model, estimator)
    with staging(store) as stage:
        _install(store.folder / check_name(model.name), version, files, stage)
    return version


def use(store: Store, name: str, version: str) -> None:
    """Make a stored version live. A shipped one is copied, so that it outlasts an upgrade of the package."""
    source = store.locate(name, version)
    with staging(store) as stage:
        artifact.read(source)
        files = {path.name: path.read_bytes() for path in source.iterdir() if path.is_file()}
        _install(store.folder / name, version, files, stage)


def prune(store: Store, keep: int) -> list[Path]:
    """Delete all of each model's versions but the live one and the `keep` newest others. Return those."""
    doomed: list[Path] = []
    with staging(store) as stage:
        for name in store.homes():
            live = store.folder / name / store.load(name).version  # a damaged one needs the others
            others = [
                path for path in store.versions(name).values() if path.parent == live.parent and path != live
            ]
            doomed += sorted(others, key=lambda path: path.stat().st_mtime_ns, reverse=True)[keep:]
        for index, path in enumerate(doomed):
            path.rename(stage / str(index))
    return doomed


def remove(store: Store, name: str) -> None:
    """Delete a model from the store. A shipped one of the same name is then live again."""
    if store.home(name).parent != store.folder:
        raise StoreError(f"{name} is shipped with the package, and is not in {store.folder} to be removed.")
    with staging(store) as stage:
        (store.folder / name).rename(stage / name)
