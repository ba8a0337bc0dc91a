"""Small tables, and ways to save them."""

import csv
import io
import zipfile

import openpyxl
import pytest

from paceptron.errors import PaceptronError
from paceptron.limits import Limits
from paceptron.model.schema import Feature, Schema
from paceptron.readers.formats import read_table
from training import builtin

TUMORS, DIGITS = builtin.tumor(), builtin.digit()
ABC = Schema((Feature("a"), Feature("b"), Feature("c")), ("no", "yes"))
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def read(content, schema=ABC, **limits):
    return read_table(content.encode() if isinstance(content, str) else content, schema, Limits(**limits))


def refusal(content, schema=ABC, **limits):
    with pytest.raises(PaceptronError) as caught:
        read(content, schema, **limits)
    return caught.value


def text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def workbook(*sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    edit(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def repacked(content, part, change, compression=zipfile.ZIP_DEFLATED):
    """The workbook with `change` applied to the text of one part."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w", compression) as new:
        for name in dict.fromkeys([*old.namelist(), part]):
            data = old.read(name).decode() if name in old.namelist() else ""
            new.writestr(name, change(data) if name == part else data)
    return out.getvalue()


def raw_workbook(rows, texts="", compression=zipfile.ZIP_DEFLATED):
    """A workbook from the XML of its rows and its shared texts, with the header a, b, c."""
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("id", "a", "b", "c"))
    sheet = f'<worksheet xmlns="{MAIN}"><sheetData><row>{header}</row>{rows}</sheetData></worksheet>'
    link = '<Relationship Id="texts" Type="kinds/sharedStrings" Target="texts.xml"/></Relationships>'
    content = repacked(
        workbook([]), "xl/_rels/workbook.xml.rels", lambda xml: xml.replace("</Relationships>", link)
    )
    content = repacked(content, "xl/texts.xml", lambda _: f'<sst xmlns="{MAIN}">{texts}</sst>')
    return repacked(content, "xl/worksheets/sheet1.xml", lambda _: sheet, compression)
