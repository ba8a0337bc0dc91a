"""Bytes to lines of text, whatever the line ends."""

import io
import math
import re
from collections.abc import Generator

from paceptron.errors import TooLarge, Unreadable
from paceptron.tables.grid import MAX_LINE, Source

# Given a free choice, detectors take Western text for other code pages. So those are the user's to name.
WESTERN = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", WESTERN]
_UNMARKED = ["utf_16_le", "utf_16_be"]  # which nearly any bytes would pass for, so only where some are zero
_BLOCK = 2**16
_ADVICE = "Name its encoding with {encoding}, or save the table as CSV in UTF-8."


def encoding_of(source: Source) -> str:
    sample = _first_block_beyond_ascii(source)
    if not sample:
        return "utf_8"

    from charset_normalizer import from_bytes  # slow to import, and most tables are ASCII

    encodings = _ENCODINGS + _UNMARKED if b"\0" in sample else _ENCODINGS
    # Its own ranking is made for prose, and takes some tables in UTF-8 for Windows-1252.
    readings = from_bytes(sample, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise Unreadable("The file is not text in UTF-8, UTF-16 or Windows-1252.", advice=_ADVICE)
    return max(readings, key=lambda reading: _ascii_share(str(reading))).encoding


def _first_block_beyond_ascii(source: Source) -> bytes:
    with source() as file:
        while block := file.read(_BLOCK):
            if not block.isascii() or b"\0" in block:
                # A block must not end inside a character.
                while not block[-1:].isascii() and len(block) < 2 * _BLOCK and (more := file.read(4)):
                    block += more
                break
    return block


def _ascii_share(text: str) -> float:
    if text.count("\0") > 1 + len(text) / 50:  # as in UTF-16 that is read a byte at a time
        return 0
    return len(re.sub(r"[^ -~]+", "", text)) / max(len(text), 1)


def lines(source: Source, encoding: str) -> Generator[str, None, None]:
    """The file's lines, each with `\\n` for whatever ended it."""
    with source() as file, io.TextIOWrapper(file, encoding) as text:
        number = 0
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise TooLarge(f"Line {number} has over {MAX_LINE:,} characters. Put each row on a line.")
                if "\0" in line:
                    raise Unreadable(
                        f"Line {number} holds a NUL byte, so the file is binary or damaged.", advice=_ADVICE
                    )
                if line != "\x1a":  # DOS's end of file
                    # Files that were joined end to end have a byte-order mark at each seam.
                    yield line.lstrip("\ufeff")
        except UnicodeError:
            name = encoding.upper().replace("_", "-")
            raise Unreadable(
                f"The file is read as {name}, but at line {number + 1} or soon after, it is not.",
                advice=_ADVICE,
            ) from None
