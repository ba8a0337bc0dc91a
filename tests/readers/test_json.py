"""Properties of the readers of JSON bodies."""

import io
import json

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paceptron.errors import InvalidInput, PaceptronError, Unreadable
from paceptron.limits import Limits
from paceptron.model import Answers
from paceptron.model.schema import Feature, Schema
from paceptron.readers.bare_numbers import FEWEST_BYTES, HAS_SIMDJSON, matrix_of_json
from paceptron.readers.json import parse_json
from paceptron.readers.json_files import is_json, json_columns, json_rows
from paceptron.readers.records import Records
from service.api.predict import FEW_ROWS, encoded

SCHEMA = Schema((Feature("a"), Feature("b")), ("no", "yes"))
NUMBERS = st.integers(-(2**63), 2**64 - 1) | st.floats(-1e30, 1e30)
KEYS = st.sampled_from(["a", "b", "id", ":", '"'])
SCALARS = NUMBERS | st.booleans() | st.none() | KEYS | st.just("1")
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)


def read_rows(schema, rows):
    X = np.vstack([block.X for block in Records(rows, schema).valid_blocks(most_rows=4)])
    schema.check(X)
    return X


@given(
    st.lists(st.lists(SCALARS, min_size=2, max_size=2), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([0, 9]),
)
def test_rows_are_read_exactly_if_all_are_numbers_and_otherwise_refused(rows, by_name, padding):
    rows = [[2, 3]] * padding + rows
    sent = [{"b": b, "a": a} for a, b in rows] if by_name else rows
    if all(type(value) in (int, float) for row in rows for value in row):
        assert read_rows(SCHEMA, sent).tolist() == [[float(value) for value in row] for row in rows]
    else:
        with pytest.raises(InvalidInput):
            read_rows(SCHEMA, sent)


def is_a_row(value):
    if isinstance(value, dict) and value.keys() - {"id"} == {"a", "b"}:
        row_id = value.get("id")
        whole = type(row_id) is float and row_id.is_integer() and abs(row_id) < 2**53
        return is_a_row([value["a"], value["b"]]) and (whole or type(row_id) in (str, int, type(None)))
    return isinstance(value, list) and len(value) == 2 and all(type(item) in (int, float) for item in value)


@given(st.lists(VALUES | st.lists(NUMBERS, min_size=2, max_size=2), min_size=1, max_size=3))
def test_any_json_is_read_if_it_is_rows_and_otherwise_refused(rows):
    if all(map(is_a_row, rows)):
        X = read_rows(SCHEMA, rows)
        assert X.shape == (len(rows), 2)
        assert np.isfinite(X).all()
    else:
        with pytest.raises(InvalidInput):
            read_rows(SCHEMA, rows)


@given(
    st.lists(st.tuples(KEYS, VALUES), max_size=4),
    st.sampled_from(
        ["%s", "[%s]", "[NaN, %s]", '[{"a": {}}, {"a": %s}]', '{"features": %s}', '{"instances": [[], %s]}']
    ),
)
def test_a_repeated_key_is_always_refused_and_nothing_else_is(pairs, frame):
    text = frame % ("{" + ", ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in pairs) + "}")
    if len(dict(pairs)) == len(pairs):
        assert parse_json(text.encode(), Limits()) == json.loads(text.replace("NaN", "null"))
    else:
        with pytest.raises(InvalidInput, match="each key once"):
            parse_json(text.encode(), Limits())


def test_truth_values_match_a_column_that_was_trained_on_them_however_it_was_spelt():
    schema = Schema((Feature("paid", categories=("FALSE", "TRUE")),), ("no", "yes"))
    assert read_rows(schema, [[True], [False], ["True"], ["false"]]).ravel().tolist() == [1, 0, 1, 0]


TRICKY_TEXT = st.lists(st.sampled_from(["NaN", "N", "\\", '"', "Infinity", ":"])).map("".join)


@given(st.lists(TRICKY_TEXT | NUMBERS | st.just(float("nan"))))
def test_a_bare_nan_is_null_and_text_is_left_alone(values):
    expected = [None if value != value else value for value in values]
    assert parse_json(json.dumps(values).encode(), Limits()) == expected


@pytest.mark.parametrize(
    "item", ["Infinity", "-Infinity", "1e999", "-NaN", "1NaN", "NaNa", '"\\ud800"', '"\\NaN"']
)
def test_a_nan_lets_nothing_else_through(item):
    with pytest.raises(Unreadable):
        parse_json(f"[NaN, {item}]".encode(), Limits())


LONG_DIGITS = st.integers(0, 10**24)
SPELT_NUMBERS = (
    NUMBERS.map(json.dumps)
    | LONG_DIGITS.map(str)
    | st.builds("-{}.{}E{}".format, LONG_DIGITS, LONG_DIGITS, st.integers(-400, 400))
)
SPELT_ODDLY = st.sampled_from(
    [
        "true",
        "null",
        "NaN",
        '"1"',
        '"ab"',
        "[]",
        "[1]",
        "[1,2]",
        "{}",
        '{"a":1,"b":2}',
        "01",
        "1.",
        "1e999",
        "",
    ]
)
SPELT_ROWS = st.lists(SPELT_NUMBERS | SPELT_ODDLY, max_size=3).map(lambda cells: f"[{','.join(cells)}]")
SOUND_ROWS = st.tuples(SPELT_NUMBERS, SPELT_NUMBERS).map(lambda cells: f"[{', '.join(cells)}]")
FRAMES = ["[%s]", ' { "instances" :\n[%s] }']
ODD_FRAMES = [
    '{"instances": [%s], "instances": 1}',
    '{"instances": [%s], "id": 1}',
    "[%s] 1",
    "[[%s]]",
    "[%s",
]


def by_the_plain_reader(text):
    try:
        document = parse_json(text, Limits())
        rows = document if isinstance(document, list) else document.pop("instances")
        if document and isinstance(document, dict):
            return None
        (block,) = Records(rows, SCHEMA).blocks(len(rows))
    except PaceptronError:
        return None
    all_numbers = all(type(row) is list and all(type(cell) in (int, float) for cell in row) for row in rows)
    return block.X if all_numbers and set(map(len, rows)) == {2} else None


@pytest.mark.skipif(not HAS_SIMDJSON, reason="pysimdjson has no wheel for this Python")
class TestTheShortcutFromBytes:
    @given(
        st.lists(SOUND_ROWS, max_size=2),
        st.lists(SPELT_ROWS | SPELT_ODDLY, max_size=2),
        st.sampled_from(FRAMES * 5 + ODD_FRAMES),
    )
    def test_it_gives_the_plain_readers_matrix_or_nothing(self, sound, odd, frame):
        text = (frame % ",".join(["[1,2]", *sound, *odd])).encode().ljust(FEWEST_BYTES)
        X = matrix_of_json(text, 2, 100)
        assert X is None or np.array_equal(X, by_the_plain_reader(text))

    @pytest.mark.parametrize(
        "rows", ["[1,2],[3],[4,5,6]", "[1,2],[[3],4]", "[1,2],[[],[3,4]]", '[1,2],"[a"', "[1,2],3,[[4],5]"]
    )
    def test_it_is_not_fooled_by_counts_that_add_up(self, rows):
        assert matrix_of_json(f"[{rows}]".encode().ljust(FEWEST_BYTES), 2, 100) is None

    @pytest.mark.parametrize("frame", FRAMES)
    def test_it_takes_numbers_and_keeps_them_past_its_next_use(self, frame):
        first, second = (
            matrix_of_json((frame % rows).encode().ljust(FEWEST_BYTES), 2, 2)
            for rows in ("[1,2.5]", "[3,4],[5,6]")
        )
        assert (first.tolist(), second.tolist()) == ([[1, 2.5]], [[3, 4], [5, 6]])


LABELS = st.sampled_from([0, 7, "7", 'a,"b"', "é%s\n"])


@given(
    st.lists(
        st.tuples(LABELS, st.floats(0, 1), st.lists(LABELS, max_size=3).map(tuple)), min_size=1, max_size=4
    ),
    st.dictionaries(st.integers(0, FEW_ROWS - 1), st.just([{"code": "a", "message": "b, c"}]), max_size=3),
)
def test_answers_put_together_from_pieces_are_their_records(rows, warnings):
    answers = Answers(*map(list, zip(*rows * FEW_ROWS, strict=True)), warnings)
    assert b"[" + encoded(answers) + b"]" == orjson.dumps(answers.records())


@pytest.mark.parametrize(
    "head", [b"[mm],[kg]\n", b"[1],[2],[3]\n", b"{guid},size\n", b"[2024] sales,n\n", b"[0,10)\t[10,20)\n"]
)
def test_a_table_that_starts_with_a_bracket_is_not_taken_for_json(head):
    assert not is_json(head)


@given(st.lists(SCALARS, min_size=2, max_size=2), st.integers(60, 256))
def test_a_line_of_values_is_known_for_json_wherever_its_head_is_cut(values, size):
    assert is_json(json.dumps(values * 99).encode()[:size])


@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 1}, {"b": "x", "a": NaN}]',
        '{"a": 1}\n{"b": "x"}\n',
        '{"columns": ["a", "b"], "data": [[1, null], [null, "x"]]}',
    ],
)
def test_a_file_gives_its_typed_columns(text):
    rows = json_rows(lambda: io.BytesIO(text.encode()), Limits())
    assert json_columns(rows, Limits()) == {"a": [1, None], "b": [None, "x"]}
