import datetime
import io
import tracemalloc
import zipfile

import pytest

from paceptron.errors import InvalidInput, TooLarge, Unreadable, Unsupported
from tests.readers.samples import raw_workbook, read, refusal, repacked, workbook

HEADER = ["id", "a", "b", "c"]
TABLE = [HEADER, ["x", 1.5, 2, 3], [7, 1.234, 5e-9, -6]]
VALUES = [[1.5, 2, 3], [1.234, 5e-9, -6]]
SHEET = "xl/worksheets/sheet1.xml"
NUMBERS = "<c><v>1</v></c><c><v>2</v></c><c><v>3</v></c>"


def hide_the_first(book):
    book["S1"].sheet_state = "hidden"
    book.active = 1


@pytest.mark.parametrize(
    "content",
    [
        workbook(TABLE),
        workbook([["Report"], [], *([None, None, *row] for row in TABLE), [], ["Checked by Ann"]]),
        workbook([["Read me"], ["The data is on the next sheet"]], [], TABLE),
        workbook([HEADER, ["y", 0, 0, 0]], TABLE, edit=hide_the_first),
        workbook([HEADER, [*TABLE[1], None, "a remark"], TABLE[2]]),
        workbook([HEADER, ["x", "1,5", "2,0", "3,0"], [7, "1,234", 5e-9, -6]]),
        workbook(TABLE[1:]),
        workbook([[None, None, *row] for row in TABLE[1:]]),
        repacked(workbook(TABLE), SHEET, lambda xml: xml.replace('ref="A1:D3"', 'ref="A1"')),
    ],
    ids=[
        "plain",
        "moved",
        "third sheet",
        "hidden",
        "remark",
        "text",
        "no header",
        "moved bare",
        "wrong size",
    ],
)
def test_reads_as_the_clean_table(content):
    rows = read(content)
    assert (rows.X.tolist(), rows.ids) == (VALUES, ["x", "7"])


def test_ids_are_as_the_sheet_shows_them():
    def pad(book):
        book["S1"]["A2"].number_format = "000"

    ids = [7, 1e17, datetime.date(2024, 3, 1), True]
    rows = read(workbook([HEADER, *([cell, 1, 2, 3] for cell in ids)], edit=pad))
    assert rows.ids == ["007", "100000000000000000", "2024-03-01", "TRUE"]


def test_shared_rich_text_and_saved_formulas():
    texts = "<si><r><t>山</t></r><r><t>田</t></r><rPh><t>やまだ</t></rPh></si>"
    row = '<row><c t="s"><v>0</v></c><c><f>1+1</f><v>2</v></c><c><v>17.989999999999998</v></c><c><v>3</v></c></row>'
    rows = read(raw_workbook(row, texts))
    assert (rows.ids, rows.X.tolist()) == (["山田"], [[2, 17.99, 3]])


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (datetime.date(2024, 5, 1), "2024-05-01"),
        (True, "TRUE"),
        ("=1+1", "no saved value"),
        ("#DIV/0!", "#DIV/0!"),
        (None, "no value"),
    ],
)
def test_what_is_no_number_is_not_read_as_one(cell, words):
    fault = refusal(workbook([*TABLE, ["z", 1, cell, 3]])).faults[0]
    assert (fault.row, fault.field) == (3, "b")
    assert words in fault.message


def test_a_true_number_is_no_thousand_beside_decimal_commas():
    assert (
        refusal(workbook([HEADER, ["x", "1,5", "2,5", "3,5"], ["y", "900", 1.234, 3]])).faults[0].field == "b"
    )


def test_a_library_s_zero_for_a_formula_is_not_its_value():
    row = "<row><c/><c><f>1+1</f><v>0</v></c><c><v>2</v></c><c><v>3</v></c></row>"
    assert "no saved value" in str(refusal(raw_workbook(row)))


def archive(name):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as file:
        file.writestr(name, "a,b,c")
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [
        (workbook(TABLE, TABLE), InvalidInput, "'S1' and 'S2' both fit"),
        (workbook([], [HEADER[:3], [1, 2, 3]]), InvalidInput, "lacks 1"),
        (workbook(TABLE)[:-200], Unreadable, "damaged"),
        (repacked(workbook(TABLE), SHEET, lambda xml: xml[:-30]), Unreadable, "damaged"),
        (repacked(workbook(TABLE), SHEET, '<!DOCTYPE a [<!ENTITY b "c">]>'.__add__), Unreadable, "damaged"),
        (raw_workbook(f'<row><c t="s"><v>9</v></c>{NUMBERS}</row>'), Unreadable, "damaged"),
        (raw_workbook(f"<row><c/>{NUMBERS}</row>", compression=zipfile.ZIP_BZIP2), Unreadable, "damaged"),
        (archive("data.csv"), Unsupported, "zip"),
        (archive("content.xml"), Unsupported, "OpenDocument"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, error, words):
    refused = refusal(content)
    assert type(refused) is error
    assert words in str(refused)


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (lambda: " " * 2**23, ""),
        (lambda: "<row>" + "<c/>" * 500_000 + "</row>", ""),
        (lambda: "<a>" * 500_000, ""),
        (lambda: "".join(f"<a{number}/>" for number in range(100_000)), ""),
        (lambda: f'<row r="{"1" * 2**21}"/>', ""),
        (lambda: '<row><c r="XFD1"><v>1</v></c></row>' * 50_000, ""),
        (lambda: f'<row><c t="s"><v>0</v></c>{NUMBERS}</row>' * 20_000, f"<si><t>{'x' * 30_000}</t></si>"),
        (lambda: "", "<si/>" * 100_000),
    ],
    ids=[
        "padding",
        "wide row",
        "deep",
        "many tags",
        "long token",
        "far cells",
        "one text reused",
        "many texts",
    ],
)
def test_a_small_file_cannot_take_much_memory(rows, texts):
    content = raw_workbook(rows(), texts)
    tracemalloc.start()
    try:
        refused = refusal(content, max_bytes=2**20)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(refused, TooLarge)
    assert peak < 20 * 2**20
