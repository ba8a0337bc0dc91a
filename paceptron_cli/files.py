"""The files of an offline run: inputs that tell how far they are read, and output that is whole or absent."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from tqdm import tqdm

from paceptron.errors import PaceptronError, SettingError
from paceptron.readers.files import Source, source_of


class InputFile:
    def __init__(self, path: Path, source: Source) -> None:
        self.name = "stdin" if str(path) == "-" else str(path)
        self._source = source
        self._handles: list[BinaryIO] = []
        with source() as file:
            self.size = file.seek(0, os.SEEK_END)

    @classmethod
    @contextmanager
    def opened(cls, path: Path) -> Iterator["InputFile"]:
        with source_of(path) as source:
            yield cls(path, source)

    def open(self) -> BinaryIO:
        self._handles = [*(handle for handle in self._handles if not handle.closed), self._source()]
        return self._handles[-1]

    def position(self) -> int:
        return next((handle.tell() for handle in self._handles if not handle.closed), self.size)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the file's name in front of any error."""
        try:
            yield
        except PaceptronError as error:
            error.args = (f"{self.name}: {error.args[0]}",)
            raise


@contextmanager
def progress_bar(files: Sequence[InputFile]) -> Iterator[Callable[[InputFile], object]]:
    """A progress bar, as a function to call with the file being read. It shows after a second."""
    *starts, total = accumulate((file.size for file in files), initial=0)
    start_of = dict(zip(files, starts, strict=True))
    interval = 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=total, unit="B", unit_scale=True, delay=1, mininterval=interval) as bar:
        yield lambda file: bar.update(start_of[file] + file.position() - bar.n)


@contextmanager
def whole_output(path: Path | None, inputs: Sequence[Path]) -> Iterator[Callable[[str], object]]:
    """A function to write text with, which reaches `path` (or standard output) only if the block ends well.

    The draft has no name until then, so even a run that is killed leaves nothing behind.
    """
    if path is not None and str(path) == "-":
        path = None
    if path is not None:
        _check_output(path, inputs)
    replaceable = path.resolve() if path and (path.is_file() or not path.exists()) else None
    folder = replaceable.parent if replaceable else None
    with TemporaryFile(dir=folder) as draft:
        yield lambda text: draft.write(text.encode(errors="backslashreplace"))
        draft.seek(0)
        if replaceable:
            _replace(replaceable, draft)
        else:
            _pour(path, draft)


def _check_output(path: Path, inputs: Sequence[Path]) -> None:
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise SettingError(f"{path} is also an input, and would be overwritten. Give -o another file.")
    if path.is_dir():
        raise SettingError(f"{path} is a folder. Give -o the name of a file.")
    if not path.resolve().parent.is_dir():
        raise SettingError(f"The folder {path.parent} does not exist. Make it, or give -o another file.")
    if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise SettingError(f"{path} cannot be written to. Give -o another file.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".parquet", ".gz", ".zip"):
        raise SettingError(f"The answers are CSV, which {path.name} does not say. End the name in .csv.")


def _replace(path: Path, content: IO[bytes]) -> None:
    aside = path.with_name(f".paceptron-{secrets.token_hex(4)}")
    try:
        with aside.open("xb") as file:
            if path.exists():
                shutil.copymode(path, aside)
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def _pour(path: Path | None, content: IO[bytes]) -> None:
    """Copy to standard output, a pipe or a device. A reader that stops early, like `head`, is no error."""
    try:
        with path.open("wb") if path else open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            shutil.copyfileobj(content, stream)
    except BrokenPipeError:
        pass
