"""A file as a source of bytes that can be opened again, gzipped or not, and the options for reading it.

A limit counts the unpacked bytes, and unpacking stops as soon as they pass it.
"""

import codecs
import gzip
import io
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from paceptron.errors import SettingError, TooLarge, Unreadable, quoted
from paceptron.limits import OFFLINE, Limits

# Opens the file afresh, so that it can be read more than once without being held in memory.
Source = Callable[[], BinaryIO]

# The size of an Excel sheet.
MAX_COLUMNS = 2**14
MAX_EMPTY_ROWS = 2**20

MAX_LINE = 2**20  # characters in a row


@contextmanager
def source_of(path: Path) -> Iterator[Source]:
    """A path as a source. A pipe, or `-` for standard input, can be read only once, so it is copied first."""
    if str(path) != "-" and path.is_file():
        yield lambda: path.open("rb")
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with (
            open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb") as pipe,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        yield lambda: copy.open("rb")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None  # of a text file, such as cp1250
    sheet: str | None = None  # the name of a workbook's sheet
    decimal: str | None = None  # the decimal mark: a point or a comma

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise SettingError(
                f"Expected . or , as the decimal mark, got {quoted(self.decimal)}.",
                advice="Correct {decimal}.",
            )
        if self.encoding is not None and not _is_for_files(self.encoding):
            raise SettingError(
                f"Expected an encoding such as utf-8, cp1250 or gbk, got {quoted(self.encoding)}.",
                advice="Correct {encoding}.",
            )


# Python counts these among its text encodings, but no file is written in them, and some are very slow.
_NOT_FOR_FILES = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7")


def _is_for_files(encoding: str) -> bool:
    try:
        # This refuses codecs that are not for text, such as zlib or rot13.
        io.TextIOWrapper(io.BytesIO(), encoding)
        return codecs.lookup(encoding).name not in _NOT_FOR_FILES
    except (LookupError, ValueError):
        return False


AS_FOUND = ReadOptions()


GZIP_SIGNATURE = b"\x1f\x8b"
# zlib's setting for a stream with either header: gzip's, or the one that HTTP calls deflate.
_EITHER_HEADER = 32 + zlib.MAX_WBITS
# Deflate packs about a thousand bytes into one at most, so a step overshoots a limit by 4 MiB at most.
_STEP_BYTES = 4096


def _damaged(reason: object) -> Unreadable:
    return Unreadable(f"The compressed data is damaged ({reason}). Compress it again, or leave it as it is.")


def unpack(packed: bytes, limits: Limits) -> bytes:
    """What gzip or deflate data holds, in all its members."""
    file, content = io.BytesIO(packed), io.BytesIO()
    member = zlib.decompressobj(_EITHER_HEADER)
    while step := member.unused_data or file.read(_STEP_BYTES):
        if member.eof:
            member = zlib.decompressobj(_EITHER_HEADER)
        try:
            content.write(member.decompress(step))
        except zlib.error as error:
            raise _damaged(error) from None
        if content.tell() > limits.max_bytes:
            raise TooLarge(
                f"Unpacked, the data is over the limit of {limits.max_bytes:,} bytes. Send it in parts."
            )
    if not member.eof:
        raise _damaged("it is cut short")
    return content.getvalue()


class _GzipStream(io.RawIOBase):
    """A gzipped file that, unlike a bare `GzipFile`, closes the file beneath it and raises our own error."""

    def __init__(self, packed: BinaryIO) -> None:
        self._packed, self._file = packed, gzip.GzipFile(fileobj=packed, mode="rb")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise _damaged(error) from None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise _damaged(error) from None

    def close(self) -> None:
        self._file.close()
        self._packed.close()
        super().close()


def unpacked(source: Source, limits: Limits) -> Source:
    """What a file holds if it is gzipped, or else the file itself. Offline, it is unpacked as it is read."""
    with source() as file:
        if file.read(len(GZIP_SIGNATURE)) != GZIP_SIGNATURE:
            return source
        if limits.max_bytes < OFFLINE.max_bytes:
            return partial(io.BytesIO, unpack(GZIP_SIGNATURE + file.read(), limits))
    return lambda: io.BufferedReader(_GzipStream(source()))
