"""What a file leaves in doubt, and the options that settle it."""

import subprocess
import sys

import numpy as np
import pytest

from paceptron.errors import InvalidInput, SettingError, Unreadable, Unsupported
from paceptron.learning.table import load_table
from paceptron.limits import Limits
from paceptron.model.schema import Feature, Schema
from paceptron.readers.files import ReadOptions
from paceptron.readers.formats import read_table
from tests.readers.samples import ABC, read, refusal, workbook

TABLE = [["a", "b", "c"], [1, 2, 3]]


def read_with(content, schema=ABC, **options):
    return read_table(content, schema, Limits(), reading=ReadOptions(**options))


@pytest.mark.parametrize(
    "options", [{"decimal": ";"}, *({"encoding": e} for e in ("elvish", "zlib", "idna"))]
)
def test_an_option_that_cannot_be_used_is_named(options):
    with pytest.raises(SettingError, match=f"`{next(iter(options))}`"):
        ReadOptions(**options)


@pytest.mark.parametrize(("name", "encoding"), [("Łódź", "cp1250"), ("Иванов", "cp1251"), ("是", "gbk")])
def test_another_code_page_is_the_user_s_to_name(name, encoding):
    content = f"id,a,b,c\n{name},1,2,3".encode(encoding)
    named, assumed = read_with(content, encoding=encoding), read(content)
    assert (named.ids, named.notes) == ([name], [])
    assert "Windows-1252" in assumed.notes[0]
    assert "`encoding`" in assumed.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["Ü", "ñ", "ÄÖÜß", "£5", "“x”", "½ °C"])
@pytest.mark.parametrize(("plain_rows", "rows"), [(0, 1), (0, 40), (9000, 1)])
def test_the_usual_encodings_need_no_name(encoding, name, plain_rows, rows):
    content = "id,a,b,c\n" + "x,1,2,3\n" * plain_rows + f"{name},1,2,3\n" * rows
    found = read(content.encode(encoding))
    assert (found.ids[-1], bool(found.notes)) == (name, encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    found = read("\ufeffid,a,b,c\nŁódź,1,2,3\n".encode(encoding))
    assert (found.ids, found.notes) == (["Łódź"], [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Иванов", "Ā" * 9, "一" * 9, "这的" * 200], ids=lambda name: name[:2])
def test_utf_16_with_no_mark_may_be_mostly_beyond_ascii(encoding, name):
    assert read(f"{name},1,2,3\n".encode(encoding)).ids == [name]


def test_utf_8_that_would_also_decode_as_windows_1252_is_utf_8():
    found = read("Ü\nÜ\nÜ\n", Schema((Feature("a", categories=("U", "Ü")),), ("no", "yes")))
    assert (found.X.tolist(), found.notes) == ([[1], [1], [1]], [])


def test_bytes_of_no_usual_encoding_are_neither_guessed_at_nor_replaced(caplog):
    refused = refusal(("id,a,b,c\n" + "あいうえお、かきくけこ。,1,2,3\n" * 50).encode("shift_jis"))
    assert (type(refused), caplog.records) == (Unreadable, [])
    assert "not text in UTF-8, UTF-16 or Windows-1252" in str(refused)


def test_an_ascii_table_does_not_load_the_detector():
    program = (
        "import io, sys; from paceptron.readers.text import encoding_of; "
        "encoding_of(lambda: io.BytesIO(b'a,b')); sys.exit('bs4' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("shift", range(3))
def test_a_character_across_the_end_of_a_block(shift):
    content = "id,a,b,c\n" + "x" * shift + ("体" * 1000 + ",1,2,3\n") * 30
    assert read(content).ids[-1] == "体" * 1000


def test_a_late_byte_of_another_encoding_is_refused():
    content = ("id,a,b,c\né,1,2,3\n" + "x,1,2,3\n" * 9000).encode() + "ç€,1,2,3\n".encode("cp1252")
    refused = refusal(content)
    assert (type(refused), "`encoding`" in str(refused)) == (Unreadable, True)


@pytest.mark.parametrize(("mark", "values"), [(".", [1.234, 5678, 3]), (",", [1234, 5.678, 3])])
def test_the_decimal_mark(mark, values):
    content = b"a;b;c\n1.234;5,678;3"
    assert "`decimal`" in str(refusal(content))
    assert read_with(content, decimal=mark).X.tolist() == [values]


def test_a_workbook_s_true_numbers_need_no_mark():
    assert read_with(workbook([TABLE[0], [1.234, "2,5", 3]]), decimal=",").X.tolist() == [[1.234, 2.5, 3]]


def test_a_percentage_in_a_workbook_is_read_as_its_feature_was_trained():
    def as_percentages(book):
        for cell in book["S1"][2]:
            cell.number_format = "0.0%"

    schema = Schema((Feature("a", unit="%"), Feature("b")), ("no", "yes"))
    content = workbook([["a", "b"], [0.063, 0.063], [6.3, 6.3]], edit=as_percentages)
    np.testing.assert_allclose(read(content, schema).X, [[6.3, 0.063], [6.3, 6.3]])


def test_the_sheet():
    content = workbook(TABLE, [TABLE[0], [4, 5, 6]])
    assert "`sheet`" in str(refusal(content))
    assert read_with(content, sheet="s2").X.tolist() == [[4, 5, 6]]
    with pytest.raises(InvalidInput, match="Its sheets are 'S1', 'S2'"):
        read_with(content, sheet="Data")


def test_a_sheet_that_only_describes_the_columns_is_passed_over(tmp_path):
    about = [["column", "meaning"], ["size", "in cm"], ["kind", "the label"], ["note", "any remark"]]
    (tmp_path / "book").write_bytes(workbook(about, [["size", "kind"], [1.5, "a"], [2, "b"], [3, "a"]]))
    assert load_table(tmp_path / "book", "kind").X.tolist() == [[1.5], [2], [3]]


def test_arff_is_refused_by_name_unless_it_reads_as_plain_rows(tmp_path):
    attributes = "@attribute a numeric\n@attribute b numeric\n@attribute kind {x, y}\n"
    (tmp_path / "pets").write_text(f"% Pets\n@RELATION pets\n{attributes}@data\n" + "1,2,x\n3,4,y\n" * 10)
    assert len(load_table(tmp_path / "pets", "3").X) == 20
    with pytest.raises(Unsupported, match="ARFF"):
        load_table(tmp_path / "pets", "kind")
