"""Text tables: each way of saving one gives the same rows, or an error that names the cause."""

import gzip

import numpy as np
import pytest

from paceptron.errors import InvalidInput, OnlyAHeader, TooLarge, Unreadable, Unsupported
from paceptron.model.schema import UNSEEN, Feature, Schema
from tests.readers.samples import read, refusal, workbook

CLEAN = "id,a,b,c\n007,1.5,2,3\nSuë,4,5.25,-6\n"
SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'id,a,b,c\n007,"1,5",2,3\nSuë,4,"5,25",-6\n',
    "aligned with spaces": "  id    a     b   c\n 007  1.5     2   3\n Suë    4  5.25  -6  \n",
    "tabs, one after the header": "id\tnote\ta\tb\tc\t\n007\t\t1.5\t2\t3\nSuë\t\t4\t5.25\t-6\n",
    "markdown": "| id | a | b | c |\n|---|--:|---|---|\n| 007 | 1.5 | 2 | 3 |\n| Suë | 4 | 5.25 | -6 |\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "DOS end of file": CLEAN + "\x1a",
    "titles": f"Results, March 2024\nExported:,2024-03-01\n\n{CLEAN}",
    "group names": f",Sizes,,Other\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n , ,,\n\n"),
    "footnotes": f"{CLEAN}\nMade by the lab\nSource: page 4,,,\n",
    "row count": f"{CLEAN}(2 rows)\n",
    "two files joined": "\ufeffid,a,b,c\n007,1.5,2,3\n\ufeffid,a,b,c\nSuë,4,5.25,-6",
    "stray spaces": ' "id" , "a" ,b , c\n "007" ,1.5 , 2,\xa03\nSuë , 4,"5.25" ,\N{MINUS SIGN}6 \n',
    "any order and case": "C,B,ID,A\n3,2,007,1.5\n-6,5.25,Suë,4\n",
    "comma after the header": CLEAN.replace("c\n", "c,\n"),
    "comma after each row": CLEAN.replace("\n", ",\n"),
    "comma after the data only": "id,a,b,c\n007,1.5,2,3,\nSuë,4,5.25,-6,\n",
    "R's row names": '"a" "b" "c"\n"007" 1.5 2 3\n"Suë" 4 5.25 -6\n',
    "a note of two lines": 'id,a,b,c,note\n007,1.5,2,3,"one, ""two""\nthree"\nSuë,4,5.25,-6,5" wide\n',
    "no header": "007,1.5,2,3\nSuë,4,5.25,-6\n",
    "no header, under a title": "My cases\n007,1.5,2,3\nSuë,4,5.25,-6\n",
    "pandas' numbers": ",0,1,2\n007,1.5,2,3\nSuë,4,5.25,-6\n",
    **{
        code: CLEAN.encode(code)
        for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252")
    },
}


@pytest.mark.parametrize("kind", SAME)
def test_reads_as_the_clean_file(kind):
    rows = read(SAME[kind])
    assert rows.X.tolist() == [[1.5, 2, 3], [4, 5.25, -6]]
    assert rows.ids == ["007", "Suë"]


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("a,b,c\n1.234,2,3", [1.234, 2, 3]),
        ('a,b,c\n"1,234",2.5,"1,234,567.5"', [1234, 2.5, 1234567.5]),
        ("a;b;c\n1.234;2,5;1.234,5", [1234, 2.5, 1234.5]),
        ("a;b;c\n1,234;0,125;1\xa0000", [1.234, 0.125, 1000]),
        ("a;b;c\n1.234;2.5;1'000.5", [1.234, 2.5, 1000.5]),
        ("a;b;c\n1.365;2;3\n364;2;3\n2.24;2;3\n673;2;3", [1.365, 2, 3]),
        ("a;b;c\n1,5E-3;+2;,5", [0.0015, 2, 0.5]),
        ("a;b;c\n1,234;2;3\n" + "1;2;3\n" * 5000 + "0,5;2;3", [1.234, 2, 3]),
    ],
)
def test_the_file_settles_its_decimal_mark(content, values):
    assert read(content).X[0].tolist() == values


@pytest.mark.parametrize(
    ("content", "row", "field", "words"),
    [
        ("a;b;c\n1;2;3\n1;1.234;3", 2, "b", "1234 or 1.234"),
        ("a\tb\tc\n1,234\t2\t3", 1, "a", "ambiguous"),
        ('a,b,c\n1,2,"1,234"', 1, "c", "ambiguous"),
        ("a;b;c\n0.5;2.5;3\n1,5;2.5;3", 2, "a", "decimal point"),
        ("a;b;c\n0.5;2.5;3\n1,095;2.5;3", 2, "a", "ambiguous"),
        ("a;b;c\n0,5;2,5;3\n1.095;2,5;3", 2, "a", "ambiguous"),
        ("a;b;c\n364;2.1;3\n1.365;1.0;3\n2.242;1.0;3\n673;2.1;3", 2, "a", "1365 or 1.365"),
        ("a,b,c\n1,2,3\n\n1,,3", 2, "b", "no value"),
        ("a,b,c\n1,2,3\n1,5,2,3\n1,2,3", 2, None, "expected 3 cells"),
        ("a,b,c,\n1,2,3\n1,5,2,3\n1,2,3", 2, None, "expected 3 cells"),
        ("a,b,c,note\n1,2,3,\n1,5,2,3,\n1,2,3,", 2, None, "expected 4 cells"),
        ("a,b,c,note\n1,2,3,x\n1,3,4\n1,2,3,x", 2, None, "got 3"),
        ("a,b,c\n7,2,3,1\n9,2,3,0", 1, None, "a name may be missing"),
        ("id,a,b,c\n1,5,2,3,1\n2,5,2,3,0\n3,6,2,3,0", 1, None, "a name may be missing"),
        ("id,a,b,c\nAnn Lee,1,2,3\nBo Chan,,,", 2, "a", "no value"),
        ("id,a,b,c\nx,1,2,3\n\nSecond batch\ny,1,2,3", 2, None, "may be a note"),
        ("id,a,b,c\nx,1,2,3\ny,1,2,3\nMean,1,2,3", 3, "id", "summary"),
        ("a,b,c\n1,2,3\nc,b,a\n3,2,1", 2, "a", "'c'"),
        ("1.5,2\n1.5,2,3\n1.5,2,3", 1, None, "got 2"),
        ("a,b,c,A\n1,2,3,4", None, "a", "columns 1 and 4"),
        ("a,b,cc\n1,2,3", None, "c", "got none"),
        *(
            (f"a,b,c\n1,2,3\n1,{cell},3", 2, "b", "expected a number")
            for cell in (
                "1_0",
                "nan",
                "inf",
                "-Infinity",
                "1e999",
                "1e31",
                "٣",
                "\uff13",
                "0x1",
                "5%",
                "1 2",
                "TRUE",
            )
        ),
    ],
)
def test_a_fault_names_its_cell(content, row, field, words):
    fault = refusal(content).faults[0]
    assert (fault.row, fault.field) == (row, field)
    assert words in fault.message


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [
        (b"", Unreadable, "empty"),
        ("a,b,c\n", OnlyAHeader, "only a header"),
        (",,\n,,\n", InvalidInput, "empty"),
        ("7,2,3\na,b,c\n4,5,6", InvalidInput, "header above the data"),
        ("0,1,2\n4,5,6", InvalidInput, "may be data"),
        ("x,y,z\n1,2,3", InvalidInput, "another data set"),
        ("1,2,3,4\n5,6,7,1", InvalidInput, "more than one way"),
        ('a,b,c,note\n1,2,3,"open\n1,2,3,x\n', Unreadable, "Line 2"),
        ('a,b,c,note\n1,2,3,"\n4,5,6,"\n7,8,9,x\n', Unreadable, "line 2 runs on to line 3"),
        ('a,b,c\n"1"5,2,3', Unreadable, "quote"),
        ("a,b,c\n1,2\0,3", Unreadable, "NUL"),
        ("id,a,b,c\nŤ,1,2,3".encode("cp1250"), Unreadable, "`encoding`"),
        ("a,b,c\n1,2,3".encode("utf-16")[:-1], Unreadable, "damaged"),
        (gzip.compress(b"a,b,c\n1,2,3"), Unsupported, "compressed"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", Unsupported, ".xls"),
        (b"PAR1\x15\x04", Unreadable, "Parquet"),
        ('{"a": 1, "b": 2, "c": 3}', Unsupported, "JSON"),
        ("<html><table>", Unsupported, "HTML"),
    ],
)
def test_a_refusal_names_its_cause(content, error, words):
    refused = refusal(content)
    assert type(refused) is error
    assert words in str(refused)


@pytest.mark.parametrize(
    ("piece", "words"),
    [("1,", "characters"), ("\n", "empty rows"), ("," * 20_000 + "\n", "cells"), ("1,2,3\n", "100 rows")],
)
@pytest.mark.parametrize("start", ["", "a,b,c\n1,2,3\n"])
def test_runaway_text_is_too_large(start, piece, words):
    refused = refusal(start + piece * (2**21 // len(piece)), max_rows=100)
    assert isinstance(refused, TooLarge)
    assert words in str(refused)


def test_the_row_limit_is_exact():
    assert len(read("a,b,c\n" + "1,2,3\n\n" * 10, max_rows=10).X) == 10
    assert isinstance(refusal("a,b,c\n" + "1,2,3\n" * 11, max_rows=10), TooLarge)


MAY_BE_EMPTY = Schema((Feature("a", nullable=True), Feature("b", nullable=True)), ("no", "yes"))


@pytest.mark.parametrize(
    ("content", "empty"),
    [
        ("a,b\n,\n1,2\n,\n,\n1,2\n,\n", [1, 0, 1, 1, 0, 1]),
        (",\n1.5,2\n,\n1.5,2\n", [1, 0, 1, 0]),
        ("a,b\n,\n", [1]),
        ("Pets,\n,\na,b\n1,2\n,\n,\nSource: a survey,\n", [0, 1]),
        (workbook([["a", "b"], [1, 2], [], [], [1, 2], ["", ""]]), [0, 1, 1, 0, 1]),
    ],
)
def test_a_row_with_no_value_is_answered_if_every_value_may_be_missing(content, empty):
    assert np.isnan(read(content, MAY_BE_EMPTY).X).all(axis=1).tolist() == empty


@pytest.mark.parametrize("empty", ['""', ""])
def test_an_empty_row_of_one_column(empty):
    schema = Schema(MAY_BE_EMPTY.features[:1], ("no", "yes"))
    np.testing.assert_array_equal(read(f"a\n1\n{empty}\n2\n\n", schema).X, [[1], [np.nan], [2]])


def test_any_other_line_within_the_table_is_listed():
    rows = read("a,b,c\n,,\n1,2,3\n\n1,2,3\na,b,c\n1,2,3\n,,\n\n")
    assert (len(rows.X), rows.skipped_lines) == (
        3,
        [
            "(an empty first row)",
            "(an empty row after row 1)",
            "(the header again after row 2)",
            "(an empty row after row 3)",
        ],
    )
    assert read(SAME["doubled line ends"]).skipped_lines == []


def test_one_row_of_known_categories_is_no_header():
    features = Feature("a", categories=("blue", "red")), Feature("b", categories=("flat", "round"))
    assert read("red,flat", Schema(features, ("no", "yes"))).X.tolist() == [[1, 0]]


@pytest.mark.parametrize("name", ['box "B" , top', 'box "B" \nlid "C" , top', 'a," ,b'])
def test_quoted_text_comes_back_as_written(name):
    assert read('id,a,b,c\n"' + name.replace('"', '""') + '" ,1,2,3').ids == [name]


def test_rows_are_counted_across_chunks_and_faults_are_capped():
    faults = refusal("a,b,c\n" + "1,2,3\n" * 9000 + "1,2,x\n" * 50).faults
    assert [fault.row for fault in faults] == list(range(9001, 9021))


def test_categories_and_missing_values():
    town = Feature("town", categories=("Malmö", "NA", "None"), nullable=True)
    schema = Schema((town, Feature("size", nullable=True)), ("no", "yes"))
    rows = read("size,town\n1,Malmo\u0308\n?, None\n3,NA\n4,\n5,Oslo\n6,null", schema)
    expected = [[0, 1], [2, np.nan], [1, 3], [np.nan, 4], [UNSEEN, 5], [np.nan, 6]]
    np.testing.assert_array_equal(rows.X, expected)


def test_an_empty_last_cell_without_a_header_shifts_nothing():
    schema = Schema((Feature("a"), Feature("b", nullable=True)), ("no", "yes"))
    np.testing.assert_array_equal(read("1.5,", schema).X, [[1.5, np.nan]])
    np.testing.assert_array_equal(read("P17,1.5,", schema).X, [[1.5, np.nan]])


@pytest.mark.parametrize("first", ["red,,", "green,5,"])
def test_a_first_row_with_missing_values_is_no_title(first):
    numbers = (Feature(name, nullable=True) for name in "ab")
    schema = Schema((Feature("colour", categories=("red", "green")), *numbers), ("no", "yes"))
    assert len(read(f"{first}\nred,1,2\nred,3,4", schema).X) == 3


def test_other_columns_are_listed_and_the_best_id_is_echoed():
    rows = read(",patient_id,a,b,c,,outcome\n0,P1,1,2,3,x,yes\n1,,1,2,3,y,no")
    assert (rows.ids, rows.ignored_columns) == (["P1", None], ["column 1", "column 6", "outcome"])


def test_one_column_of_decimal_commas_is_not_split_into_an_id_and_a_value():
    assert refusal("a\n1,5\n2,5\n3,5", Schema((Feature("a"),), ("no", "yes"))).faults[0].row == 1
