"""Properties of the readers of JSON bodies."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paceptron.errors import InvalidInput
from paceptron.inputs.json_text import parse_json
from paceptron.inputs.records import Records
from paceptron.limits import Limits
from paceptron.model.schema import Feature, Schema

SCHEMA = Schema((Feature("a"), Feature("b")), ("no", "yes"))
NUMBERS = st.integers(-(2**63), 2**64 - 1) | st.floats(-1e30, 1e30)
KEYS = st.sampled_from(["a", "b", "id", ":", '"'])
SCALARS = NUMBERS | st.booleans() | st.none() | KEYS | st.just("1")
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)


def read_rows(schema, rows):
    X = np.vstack([block.X for block in Records(rows, schema).sound_blocks(most_rows=4)])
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
    st.sampled_from(["%s", '{"features": %s}', '{"instances": [[], %s]}']),
)
def test_a_repeated_key_is_always_refused_and_nothing_else_is(pairs, frame):
    text = frame % ("{" + ", ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in pairs) + "}")
    if len(dict(pairs)) == len(pairs):
        assert parse_json(text.encode(), Limits()) == json.loads(text)
    else:
        with pytest.raises(InvalidInput, match="each key once"):
            parse_json(text.encode(), Limits())


def test_truth_values_match_a_column_that_was_trained_on_them_however_it_was_spelt():
    schema = Schema((Feature("paid", categories=("FALSE", "TRUE")),), ("no", "yes"))
    assert read_rows(schema, [[True], [False], ["True"], ["false"]]).ravel().tolist() == [1, 0, 1, 0]
