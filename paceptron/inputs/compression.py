"""gzip and deflate. A limit counts the unpacked bytes, and unpacking stops as soon as they pass it."""

import gzip
import io
import zlib
from functools import partial
from typing import Any, BinaryIO

from paceptron.errors import TooLarge, Unreadable
from paceptron.limits import OFFLINE, Limits
from paceptron.tables.grid import Source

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
    """Unlike a bare `GzipFile`, it closes the file beneath it and raises our own error."""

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
