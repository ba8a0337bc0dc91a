"""A worksheet's cells as text. The size that a sheet declares is often wrong, and is not used."""

import re
from dataclasses import dataclass

from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from paceptron.errors import TooLarge
from paceptron.model.cells import reads_two_ways
from paceptron.tables.grid import MAX_COLUMNS, MAX_LINE, Records
from paceptron.tables.numbers import Percentage
from paceptron.tables.xlsx.package import Attributes, Package

DATE, PERCENT = "date", "percent"
UNCALCULATED = "#FORMULA with no saved value: open and save the workbook"

_ESCAPED = re.compile("_x(00(?!00)[0-9A-Fa-f]{2})_")


@dataclass(frozen=True)
class Book:
    """What the sheets of a workbook share."""

    texts: list[str]
    formats: dict[str, str]  # by style
    from_1904: bool
    never_calculated: bool  # a library wrote the file, and put 0 for the result of each formula
    decimal: str  # the mark of the numbers that were typed as text, which true numbers take too


def unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def records(package: Package, part: str, book: Book) -> Records:
    sheet = _Sheet(book)
    for _ in package.parse(part, sheet.start, sheet.end):
        # One long shared text, or one cell far to the right, stands for much more than its bytes.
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
        self.rows: list[tuple[int, dict[int, str]]] = []  # each after the count of absent rows above it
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
            # pandas writes a gap as empty text. A cell that has only a style is no cell at all.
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
        # A true number must not pass for a thousand beside numbers typed as text with decimal commas.
        if value[-4:-3] == "." and reads_two_ways(value):
            value += "0"
        value = value.replace(".", self._book.decimal)
        return Percentage(value) if style == PERCENT else value
