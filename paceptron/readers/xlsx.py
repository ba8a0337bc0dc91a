"""Excel workbooks, parsed in bounded memory whatever the file claims of itself.

openpyxl's reader builds a tree of each part or row, so a small file can make it take gigabytes.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from xml.parsers import expat

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from paceptron.errors import TooLarge, Unreadable, Unsupported
from paceptron.limits import Limits
from paceptron.model.cells import reads_two_ways
from paceptron.readers.files import MAX_COLUMNS, MAX_LINE, Source
from paceptron.readers.tables.numbers import Percentage
from paceptron.readers.tables.untyped import Grid, Records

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

DATE, PERCENT = "date", "percent"
UNCALCULATED = "#FORMULA with no saved value: open and save the workbook"

_ESCAPED = re.compile("_x(00(?!00)[0-9A-Fa-f]{2})_")

_MAX_SHEETS = 100
_MAX_FORMAT = 255
# The date formats that depend on the reader's country, which openpyxl does not list.
_LOCAL_DATES = {str(number) for number in (*range(27, 37), *range(50, 59))}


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


@dataclass(frozen=True)
class Book:
    """What the sheets of a workbook share."""

    texts: list[str]
    formats: dict[str, str]  # for each style's number, what `_formats` says that it means
    from_1904: bool
    never_calculated: bool  # a library wrote the file, and put 0 for the result of each formula
    decimal: str  # the decimal mark of numbers typed as text; numeric cells are spelled with it too


def unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def records(package: Package, part: str, book: Book) -> Records:
    sheet = _Sheet(book)
    for _ in package.parse(part, sheet.start, sheet.end):
        # Check the cells' size too: a long shared text, or a cell far to the right, takes few bytes of XML.
        package.check_size(sheet.size)
        for absent, cells in sheet.rows:
            yield from ([] for _ in range(absent))
            if sum(map(len, cells.values())) > MAX_LINE:
                raise TooLarge(f"The sheet has a row of over {MAX_LINE:,} characters. Shorten its texts.")
            row = [""] * (max(cells, default=-1) + 1)
            for index, text in cells.items():
                row[index] = text
            yield row
        sheet.rows.clear()


class _Sheet:
    def __init__(self, book: Book) -> None:
        self._book = book
        # For each finished row, how many rows the file leaves out just above it, and its cells by column.
        self.rows: list[tuple[int, dict[int, str]]] = []
        self._absent = 0
        self.size = 0
        self._cells: dict[int, str] = {}
        self._row, self._column = 0, -1
        self._cell: Attributes = {}
        self._value: list[str] = []
        self._formula = False

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            self._cell, self._value, self._formula = attributes, [], False
            letters = attributes.get("r", "").rstrip("0123456789")
            self._column = column_index_from_string(letters) - 1 if letters else self._column + 1
            if self._column >= MAX_COLUMNS:
                raise TooLarge(f"The sheet has a row of over {MAX_COLUMNS:,} cells. Save the table as CSV.")
        elif tag == "row":
            previous, self._row = self._row, int(attributes.get("r", self._row + 1))
            self._absent = self._row - previous - 1
            self._cells, self._column = {}, -1

    def end(self, tag: str, text: str) -> None:
        if tag == "v" or tag == "t":
            if len(self._value) > MAX_COLUMNS:
                raise ValueError("more runs of text than a cell can hold")
            self._value.append(text)
        elif tag == "c":
            text = self._text("".join(self._value))
            # pandas writes a missing value as empty text. A cell that has only a style is no cell at all.
            if (text or self._cell.get("t") in ("s", "inlineStr")) and self._column >= 0:
                self._cells[self._column] = text
                self.size += len(text)
        elif tag == "f":
            self._formula = True
        elif tag == "rPh" and self._value:
            self._value.pop()
        elif tag == "row":
            self.rows.append((self._absent, self._cells))
            self.size += max(self._cells, default=0)

    def _text(self, value: str) -> str:
        kind = self._cell.get("t", "n")
        if self._formula and (
            (not value and kind != "str") or (value == "0" and self._book.never_calculated)
        ):
            return UNCALCULATED
        if not value:
            return ""
        if kind == "n":
            return self._number(value)
        if kind == "s":
            return self._book.texts[abs(int(value))]
        if kind == "b":
            return "FALSE" if value in ("0", "false") else "TRUE"
        return unescaped(value)

    def _number(self, value: str) -> str:
        style = self._book.formats.get(self._cell.get("s", "0"))
        if style == DATE:
            try:
                moment = from_excel(float(value), MAC_EPOCH if self._book.from_1904 else WINDOWS_EPOCH)
            except (OverflowError, ValueError):
                return "#DATE out of range"
            return str(moment).removesuffix(" 00:00:00")
        if not value.isdigit() and (len(value) > 15 or "E" in value.upper() or value.endswith(".0")):
            number = float(value)
            value = str(int(number)) if number.is_integer() and abs(number) < 1e21 else repr(number)
        if style and style != PERCENT and value.isdigit():
            return value.zfill(len(style))
        # Spell a numeric 1.234 as 1.2340, or it could be read as 1234 beside text with decimal commas.
        if value[-4:-3] == "." and reads_two_ways(value):
            value += "0"
        value = value.replace(".", self._book.decimal)
        return Percentage(value) if style == PERCENT else value


def sheets(source: Source, limits: Limits, decimal: str | None, with_hidden: bool) -> Iterator[Grid]:
    package = Package(source, limits)
    main = next((part for kind, part in _related(package, "").values() if kind == "officeDocument"), "")
    if not posixpath.basename(main).startswith("workbook") or not main.endswith(".xml"):
        kind = "an OpenDocument file" if "content.xml" in package.names else "another kind of zip archive"
        raise Unsupported(f"Expected an .xlsx workbook, got {kind}. Save the table as CSV or as .xlsx.")
    related = _related(package, main)
    parts = dict(related.values())
    elements = package.elements(main, "sheet", "workbookPr", "calcPr")
    settings = {
        name for _, attributes in elements for name, value in attributes.items() if value in ("1", "true")
    }
    book = Book(
        texts=_shared_texts(package, parts["sharedStrings"], limits) if "sharedStrings" in parts else [],
        formats=_formats(package, parts["styles"]) if "styles" in parts else {},
        from_1904="date1904" in settings,
        never_calculated="fullCalcOnLoad" in settings,
        decimal=decimal or ".",
    )
    listed = [sheet for tag, sheet in elements if tag == "sheet"]
    wanted = [sheet for sheet in listed if with_hidden or sheet.get("state", "visible") == "visible"]
    if len(wanted) > _MAX_SHEETS:
        raise TooLarge(f"The workbook has over {_MAX_SHEETS} sheets. Save the one with the table on its own.")
    seen = set()
    for sheet in wanted:
        kind, part = related.get(next((v for name, v in sheet.items() if name.endswith(":id")), ""), ("", ""))
        if part in seen or not part:
            raise Unreadable("The workbook's list of sheets is damaged. Save it again as .xlsx, or as CSV.")
        seen.add(part)
        if kind == "worksheet":
            yield Grid(
                partial(records, package, part, book),
                sheet.get("name", ""),
                implies_point=True,
                decimal=decimal,
            )


def _related(package: Package, part: str) -> dict[str, tuple[str, str]]:
    """The kind and path of each part that `part` refers to, by the id that it uses."""
    folder, name = posixpath.split(part)
    index = posixpath.join(folder, "_rels", f"{name}.rels")
    return {
        link.get("Id", ""): (
            posixpath.basename(link.get("Type", "")),
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for _, link in (package.elements(index, "Relationship") if index in package.names else ())
    }


def _shared_texts(package: Package, part: str, limits: Limits) -> list[str]:
    texts: list[str] = []
    runs: list[str] = []
    size = 0

    def end(tag: str, text: str) -> None:
        nonlocal size
        if tag == "t":
            runs.append(text)
            size += len(text) * (1 if text.isascii() else 4) + 64
        elif tag == "rPh" and runs:  # a reading aid above Japanese text
            runs.pop()
        elif tag == "si":
            texts.append(unescaped("".join(runs)))
            runs.clear()
            size += 64 * (not texts[-1])

    for _ in package.parse(part, lambda tag, attributes: None, end):
        if size > 4 * limits.max_bytes:
            raise TooLarge("The workbook holds too much text. Save the table as CSV.")
    return texts


def _formats(package: Package, part: str) -> dict[str, str]:
    """For the styles that change what a number means: `DATE`, `PERCENT`, or the zeros that pad it."""
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()} | dict.fromkeys(
        _LOCAL_DATES, "yy"
    )
    styles: list[Attributes] = []
    for tag, attributes in package.elements(part, "numFmt", "cellXfs", "xf", "dxfs"):
        if tag == "numFmt":
            codes[attributes.get("numFmtId", "")] = attributes.get("formatCode", "")[:_MAX_FORMAT]
        elif tag == "cellXfs":
            styles.clear()
        elif tag == "xf":
            styles.append(attributes)
        else:
            break
    used = {number: codes.get(number, "") for number in {style.get("numFmtId", "") for style in styles}}
    meanings = {number: DATE for number, code in used.items() if is_date_format(code)}
    meanings |= {number: PERCENT for number, code in used.items() if re.search(r"[0#] ?%", code)}
    meanings |= {number: code for number, code in used.items() if set(code) == {"0"}}
    numbers = (style.get("numFmtId", "") for style in styles)
    return {str(index): meanings[number] for index, number in enumerate(numbers) if number in meanings}
