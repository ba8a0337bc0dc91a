"""Any bytes give an answer or one of our errors, and any way of saving a table gives its matrix back."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paceptron.errors import PaceptronError
from paceptron.learning.table import load_table
from paceptron.model.schema import Feature
from paceptron.writing import to_csv
from tests.readers.samples import ABC, read, repacked, text, workbook

PIECES = [
    *"abc,,,;\t|\n\n\n\r\"' .-e01259",
    "a,b,c\n",
    "1,2,3\n",
    "id",
    "NA",
    "sep=",
    "1.234",
    "é",
    "V1",
    "1e999",
    "# ",
    "--",
]
BOOK = workbook([["id", "a", "b", "c"], ["x", 1.5, 2, True]])
PARTS = [
    "xl/worksheets/sheet1.xml",
    "xl/workbook.xml",
    "xl/styles.xml",
    "xl/_rels/workbook.xml.rels",
    "_rels/.rels",
]


def spliced(whole, place, length, piece):
    at = place % len(whole)
    return whole[:at] + piece + whole[at + length :]


places, lengths = st.integers(0, 10_000), st.integers(0, 3)
anything = st.one_of(
    st.binary(max_size=200),
    st.lists(st.sampled_from(PIECES), max_size=60).map(lambda pieces: "".join(pieces).encode()),
    st.builds(spliced, st.just(BOOK), places, lengths, st.binary(max_size=3)),
    st.builds(
        lambda part, *edit: repacked(BOOK, part, lambda xml: spliced(xml, *edit)),
        st.sampled_from(PARTS),
        places,
        lengths,
        st.text('a9-"/<>', max_size=3),
    ),
)


@given(anything)
def test_any_bytes_give_valid_rows_or_our_error(content):
    try:
        rows = read(content)
    except PaceptronError:
        return
    ABC.check(rows.X)
    assert rows.ids is None or len(rows.ids) == len(rows.X)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "table"


@given(content=anything, target=st.sampled_from(["1", "3", "a"]))
def test_any_bytes_give_a_valid_data_set_or_our_error(path, content, target):
    path.write_bytes(content)
    try:
        data = load_table(path, target)
    except PaceptronError:
        return
    assert not any(data.schema.faults(data.X))
    assert len(data.X) == len(data.y)


numbers = st.one_of(
    st.integers(-5000, 5000), st.floats(-1e6, 1e6), st.integers(0, 10**5).map(lambda n: n / 1000)
)
ids = st.text("0123456789abéÜ ,;.'\"|-", min_size=1, max_size=8).filter(lambda id: id == id.strip())


@given(
    rows=st.lists(st.tuples(ids, numbers, numbers, numbers), max_size=6),
    order=st.permutations(range(4)),
    delimiter=st.sampled_from(",;\t "),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Results of the second run\n", "Clinic 4, March; draft\n\n"]),
)
def test_any_dialect_gives_the_same_matrix(rows, order, delimiter, mark, quoting, ending, encoding, title):
    rows = [*rows, ("last", 0.5, 100.5, 2)]
    cells = [
        ["ID", "A", "b", "c"],
        *([id, *(str(n).replace(".", mark) for n in values)] for id, *values in rows),
    ]
    body = text(
        ([row[i] for i in order] for row in cells),
        delimiter=delimiter,
        quoting=quoting,
        lineterminator=ending,
    )
    found = read((title + body).encode(encoding))
    assert found.X.tolist() == [list(row[1:]) for row in rows]
    assert found.ids == [row[0] for row in rows]


@given(st.text(min_size=1, alphabet="=+-@\t\r\n 1a,;\"'"))
def test_no_reply_cell_is_a_formula(id):
    reply = to_csv([{"prediction": "a", "id": id}], with_ids=True)
    _, row = csv.reader(io.StringIO(reply, newline=""))
    assert row[0].lstrip()[:1] not in tuple("=+-@") or row[0][1:].isdigit() or set(row[0]) <= set("+-/|")
    assert row[0].replace("'", "") == id.replace("\r\n", "\n").replace("\r", "\n").replace("'", "")
    # As a spreadsheet would split it that goes by semicolons or tabs.
    for piece in re.split("[;\t\n]", row[0])[1:]:
        assert piece.lstrip(' "')[:1] not in tuple("=+-@")


def test_a_signed_number_is_no_formula_and_a_guard_is_read_back():
    labels = ("+1", "-1", "+", "a;=1+1;")
    _, *cells = to_csv([{"prediction": label} for label in labels], with_ids=False).splitlines()
    assert cells == ["+1", "-1", "+", "a;'=1+1;"]
    assert list(map(Feature("sign", categories=labels).code, cells)) == [0, 1, 2, 3]


def test_probabilities_become_columns_and_a_picture_keeps_its_text():
    record = {"prediction": 1, "probabilities": {"0": 0.25, "1": 0.75}, "text": "19", "digits": [{}, {}]}
    assert (
        to_csv([record], with_ids=False)
        == "prediction,probabilities.0,probabilities.1,text\n1,0.25,0.75,19\n"
    )


def test_a_reply_has_the_api_s_fields():
    warnings = [{"code": "far", "message": ""}, {"code": "odd", "message": ""}]
    records = [
        {
            "prediction": "-1",
            "prediction_set": ("-1", "1"),
            "warnings": warnings,
            "explanation": {"base": -0.5, "scores": {"1": 2}},
        },
        {"prediction": "1", "prediction_set": ("1",), "warnings": (), "id": "007"},
    ]
    assert to_csv(records, with_ids=True).splitlines() == [
        "id,prediction,prediction_set,warnings,base,scores.1",
        ",-1,'-1|1,far|odd,-0.5,2",
        "007,1,1,,,",
    ]
