"""Delimited text to cells: decodes it, finds the separator, and refuses quotes that would swallow rows."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any

from paceptron.errors import TooLarge, Unreadable
from paceptron.model.cells import is_number
from paceptron.readers.bare_numbers import HAS_SIMDJSON, is_bare
from paceptron.readers.files import MAX_EMPTY_ROWS, MAX_LINE, ReadOptions, Source
from paceptron.readers.tables.plain_lines import Layout, PlainLines
from paceptron.readers.tables.table import CHUNK_ROWS, WESTERN
from paceptron.readers.tables.untyped import Grid

# Any bytes decode as Latin-1. Offered last, it stops UnicodeDammit from guessing at other code pages with
# whichever detector is installed, and from replacing the bytes that it cannot decode.
_NO_MATCH = "latin-1"
# Characters such as U+4E00 have a zero as their other byte, so only a separator's zero is sure to be the high one.
_ZERO_BESIDE_SEPARATOR = re.compile(rb"(?<=[,\t;| \r\n])\0|\0(?=[,\t;| \r\n])")
_BLOCK = 2**16
_ADVICE = "Name its encoding with {encoding}, or save the table as CSV in UTF-8."

_SEPARATORS = ",\t;| "
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 2**15
_FIRST_LINES, _LAST_LINES, _RUN_CHARACTERS = 64, 32, 2**17
_ROWS_AFTER_A_RUN = 8
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\n])"?[,;\s]*', re.IGNORECASE)
_UNSPLIT = re.compile(r'[,\t;|"]|\d +[-\d]|^\d+ .* -?\d+$')
_QUOTE_ADVICE = 'Close the quote or remove it; inside a quoted cell, write a quote as "".'


def encoding_of(source: Source) -> str:
    """The encoding that the file's byte-order mark names, or else the first of `_candidates` that decodes it."""
    sample = _first_block_beyond_ascii(source)
    if not sample:
        return "utf-8"

    from bs4.dammit import UnicodeDammit  # slow to import, and most tables are ASCII

    encoding = UnicodeDammit(sample, user_encodings=[*_candidates(sample), _NO_MATCH]).original_encoding
    if encoding is None or encoding == _NO_MATCH:
        raise Unreadable("The file is not text in UTF-8, UTF-16 or Windows-1252.", advice=_ADVICE)
    return encoding


def _first_block_beyond_ascii(source: Source) -> bytes:
    """The first block that has a zero byte or one over 127. It is empty if the whole file is plain ASCII."""
    with source() as file:
        while block := file.read(_BLOCK):
            if not block.isascii() or b"\0" in block:
                # Read on to an ASCII byte, since a block that ends inside a character would not decode.
                while not block[-1:].isascii() and len(block) < 2 * _BLOCK and (more := file.read(4)):
                    block += more
                break
    return block


def _candidates(sample: bytes) -> list[str]:
    """The encodings to try on text that has no byte-order mark.

    UnicodeDammit does not recognise UTF-16 without a mark, and nearly any bytes would pass for it. Its sign is
    the zero byte in each ASCII character, whose place in the pair gives the byte order.
    """
    zeros = sample.count(0)
    if not zeros:
        return ["utf-8", WESTERN]
    beside_separator = _ZERO_BESIDE_SEPARATOR.search(sample)
    place = beside_separator.start() if beside_separator else sample.index(0)
    utf_16 = "utf-16le" if place % 2 else "utf-16be"
    # A few zeros are more often damage to other text, which `decoded_lines` reports with its line.
    return [utf_16, WESTERN] if zeros > 1 + len(sample) / 50 else ["utf-8", WESTERN, utf_16]


def decoded_lines(source: Source, encoding: str) -> Generator[str, None, None]:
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
                if line != "\x1a":  # DOS ends a file with this character, which is no row.
                    # Files that were joined end to end have a byte-order mark at each seam.
                    yield line.lstrip("\ufeff")
        except UnicodeError:
            name = encoding.upper().replace("_", "-")
            raise Unreadable(
                f"The file is read as {name}, but at line {number + 1} or soon after, it is not.",
                advice=_ADVICE,
            ) from None


def text_grid(source: Source, reading: ReadOptions) -> Grid:
    encoding = reading.encoding or encoding_of(source)
    sample = _sample(source, encoding)
    if not sample:
        raise Unreadable("Expected a table, but the file is empty.")
    hint = _EXCEL_HINT.fullmatch(sample[0])
    separator = hint[1] if hint else max(_SEPARATORS, key=lambda candidate: _fit(sample, candidate))
    return Grid(
        partial(_records, source, encoding, separator),
        implies_point=separator in ", ",
        quotes_first_cell=sample[-1].startswith('"') and any(map(is_number, sample[-1].split(separator))),
        decimal=reading.decimal,
        assumed_encoding=None if reading.encoding else encoding,
        in_runs=None
        if separator == " " or not HAS_SIMDJSON
        else partial(_records, source, encoding, separator),
    )


def _sample(source: Source, encoding: str) -> list[str]:
    sample: list[str] = []
    size = 0
    with closing(decoded_lines(source, encoding)) as text:
        for line in filter(str.strip, islice(text, MAX_EMPTY_ROWS)):
            sample.append(line)
            size += len(line)
            if len(sample) == _SAMPLE_LINES or size > _SAMPLE_CHARACTERS * (1 if len(sample) > 4 else 8):
                break
        if not sample and next(text, None):
            raise TooLarge(f"The file starts with over {MAX_EMPTY_ROWS:,} empty rows. Delete them.")
    return sample


def _fit(sample: list[str], separator: str) -> float:
    """How much of the sample the separator cuts into rows of one width, with cells that look whole."""
    # A word counts for little between spaces, since prose splits at spaces as neatly as a table does.
    word = 0.1 if separator == " " else 0.7
    by_width: Counter[int] = Counter()
    with suppress(csv.Error):
        for line in (_tidied(line, separator) for line in sample):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if len(cells) > 1 and (filled := [cell for cell in map(str.strip, cells[:40]) if cell]):
                whole = sum(
                    1 if is_number(cell) else 0.01 if _UNSPLIT.search(cell) else word for cell in filled
                )
                by_width[len(cells)] += round(100 * len(line) * whole / len(filled))
    # Spaces score half in a file that has tabs, since reading tabs as spaces would close up empty cells.
    doubt = 2 if separator == " " and "\t" in sample[-1] else 1
    return max(by_width.values(), default=0) / doubt


def _tidied(line: str, separator: str, in_quotes: bool = False) -> str:
    """A line without the stray spaces that the csv module would stumble on."""
    if separator == " ":
        return line.replace("\t", " ").strip() + "\n"
    if '" ' not in line and ' "' not in line:
        return line
    opening = '"' if in_quotes else ""
    quoted_cell = rf'(?:^|(?<={re.escape(separator)})) *+("(?:[^"]|"")*+"?) *'
    return re.sub(quoted_cell, r"\1", opening + line).removeprefix(opening)


class _Lines:
    """Lines for the csv module, of which a run that is plain can be taken out ahead of it."""

    def __init__(self, text: Iterator[str]) -> None:
        self._text, self._ahead = text, deque[str]()
        self.number = 0  # of the last line that was given out

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._ahead.popleft() if self._ahead else next(self._text)
        self.number += 1
        return line

    def plain_run(self, separator: str, layout: Layout) -> PlainLines | None:
        """The next lines, if they are plain. A table's first and last never are, as they may be more than rows."""
        if self.number < _FIRST_LINES or len(self._ahead) > _LAST_LINES:
            return None
        lines, size = list(self._ahead), 0
        for line in self._text:
            lines.append(line)
            if (size := size + len(line)) > _RUN_CHARACTERS or len(lines) == CHUNK_ROWS:
                break
        # Empty lines and notes must not pass for the last rows, among which there may be a total.
        after = lines[-_LAST_LINES:][:_ROWS_AFTER_A_RUN] if len(lines) > _LAST_LINES else [""]
        goes_on = all(any(map(is_bare, line[:-1].split(separator))) for line in after)
        run = PlainLines.of(lines[:-_LAST_LINES], separator, layout) if goes_on else None
        self._ahead = deque(lines[-_LAST_LINES:] if run else lines)
        self.number += len(run.lines) if run else 0
        return run


def _records(source: Source, encoding: str, separator: str, layout: Layout | None = None) -> Any:
    """Each record's cells. With a `layout`, plain lines come many at a time."""
    with closing(decoded_lines(source, encoding)) as decoded:
        text, line = _Lines(decoded), 1  # the line on which the next record starts
        tidied = (_tidied(part, separator, in_quotes=text.number > line) for part in text)
        # A cell keeps its spaces, as it does in pandas, since a Python model may have been fitted on them.
        reader = csv.reader(tidied, delimiter=separator, skipinitialspace=separator == " ", strict=True)
        try:
            for record in reader:
                if text.number > line and _holds_rows(record, separator):
                    raise Unreadable(
                        f"A quote that opens in line {line} runs on to line {text.number} and takes in "
                        f"the rows between. {_QUOTE_ADVICE}"
                    )
                if line > 1 or not _EXCEL_HINT.fullmatch(separator.join(record)):
                    yield record
                while layout and (run := text.plain_run(separator, layout)):
                    yield run
                line = text.number + 1
        except csv.Error:
            raise Unreadable(
                f"Line {line} has a quote that is not closed at the end of its cell, or a cell of over "
                f"{csv.field_size_limit():,} characters. {_QUOTE_ADVICE}"
            ) from None


def _holds_rows(record: list[str], separator: str) -> bool:
    """Whether a record of several lines is really several rows, joined by a pair of stray quotes."""
    parts = [part for part in separator.join(record).split("\n") if part]
    if len(parts) < 2 or sum(part.count(separator) == len(record) - 1 for part in parts) < 0.9 * len(parts):
        return False
    # In a narrow table, two lines of an address can have a row's count of commas by chance.
    inside = (piece for cell in record if "\n" in cell for piece in cell.split(separator))
    return (
        len(record) > 3
        or len(parts) > 3
        or any(is_number(line) for piece in inside for line in piece.split("\n"))
    )
