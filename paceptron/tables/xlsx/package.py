"""The XML parts of a zipped workbook, parsed in bounded memory whatever the file claims of itself.

openpyxl's reader builds a tree of each part or row, so a small file can make it take gigabytes.
"""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from xml.parsers import expat

from paceptron.errors import TooLarge, Unreadable
from paceptron.limits import Limits
from paceptron.tables.grid import Source

Attributes = dict[str, str]

# Real workbooks unpack to 5 to 30 times their size.
_MAX_RATIO, _ALWAYS_ALLOWED, _BODY_LIMITS = 100, 2**22, 8
_MAX_PARTS, _MAX_DEPTH, _MAX_NAMES, _MAX_TOKEN = 5000, 64, 2000, 2**20
_MAX_ELEMENTS, _MAX_SMALL_PART, _PIECE = 140_000, 2**24, 2**14
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)


class Package:
    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        with source() as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(max(0, size - 2**20))
            # Listing the parts costs memory too, so count their entries first.
            if file.read().count(b"PK\x01\x02") > _MAX_PARTS:
                raise TooLarge(f"The workbook has over {_MAX_PARTS:,} parts. Save the table as CSV.")
        self.allowance = min(max(_MAX_RATIO * size, _ALWAYS_ALLOWED), _BODY_LIMITS * limits.max_bytes)
        with self._archive() as archive:
            parts = archive.infolist()
            if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
                raise ValueError("zipfile unpacks other methods with no bound on memory")
        self.names = {part.filename for part in parts}
        # zipfile stops at the size that a part declares, so these sizes cannot be too small.
        self.check_size(sum(part.file_size for part in parts))

    def check_size(self, unpacked: int) -> None:
        if unpacked > self.allowance:
            raise TooLarge(f"The workbook unpacks to over {self.allowance:,} bytes. Save the table as CSV.")

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        with self._source() as file:
            try:
                with zipfile.ZipFile(file) as archive:
                    yield archive
            except _DAMAGE:
                raise Unreadable("The workbook is damaged. Save it again as .xlsx, or as CSV.") from None

    def parse(
        self, part: str, start: Callable[[str, Attributes], None], end: Callable[[str, str], None]
    ) -> Iterator[None]:
        """Call `start` with each tag and its attributes, and `end` with its text. Yields after each piece."""
        names: dict[str, str] = {}
        parser = expat.ParserCreate(intern=names)
        text: list[str] = []
        open_tags: list[str] = []

        def on_start(name: str, attributes: Attributes) -> None:
            tag = name.rpartition(":")[2] if ":" in name else name
            open_tags.append(tag)
            text.clear()
            start(tag, attributes)

        def on_end(_: str) -> None:
            end(open_tags.pop(), "".join(text))
            text.clear()

        def on_doctype(*_: object) -> None:
            raise ValueError("a workbook declares no entities")

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, on_doctype
        with self._archive() as archive, archive.open(part) as stream:
            while piece := stream.read(_PIECE):
                parser.Parse(piece)
                pending = stream.tell() - parser.CurrentByteIndex + sum(map(len, text))
                if pending > _MAX_TOKEN or len(open_tags) > _MAX_DEPTH or len(names) > _MAX_NAMES:
                    raise TooLarge(
                        "The workbook holds XML far larger than any cell needs. Save the table as CSV."
                    )
                yield
            parser.Parse(b"", True)
            yield

    def elements(self, part: str, *tags: str) -> list[tuple[str, Attributes]]:
        """The elements with these tags in a small part, in order."""
        found: list[tuple[str, Attributes]] = []

        def start(tag: str, attributes: Attributes) -> None:
            if tag in tags:
                found.append((tag, attributes))

        for pieces, _ in enumerate(self.parse(part, start, lambda tag, text: None)):
            if len(found) > _MAX_ELEMENTS or pieces * _PIECE > _MAX_SMALL_PART:
                raise TooLarge(
                    "The workbook has far more styles or sheets than a table needs. Save it as CSV."
                )
        return found
