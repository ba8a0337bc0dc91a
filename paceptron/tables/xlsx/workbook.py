"""An .xlsx workbook's sheets, with what their cells refer to: shared texts and number formats."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format

from paceptron.errors import TooLarge, Unreadable, Unsupported
from paceptron.limits import Limits
from paceptron.tables.grid import Grid, Source
from paceptron.tables.xlsx.package import Attributes, Package
from paceptron.tables.xlsx.sheet import DATE, PERCENT, Book, records, unescaped

_MAX_SHEETS = 100
_MAX_FORMAT = 255
# The date formats that depend on the reader's country, which openpyxl does not list.
_LOCAL_DATES = {str(number) for number in (*range(27, 37), *range(50, 59))}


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
