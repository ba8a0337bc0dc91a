"""A Python program's own objects get the answers that the same values get over HTTP."""

import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import paceptron
from paceptron.errors import InvalidInput
from tests.samples import DIGITS, TUMORS

NAMES = ["Weight (g)", "a.b", "Meta", "skin"]
ROWS = [[100, 0.5, 0, "red"], [None, 2, 2.25, None]]
FRAME = pd.DataFrame(ROWS, columns=NAMES)


@pytest.fixture(scope="module")
def orchard(orchard_store):
    return paceptron.load("orchard", models=orchard_store)


@pytest.fixture(scope="module")
def expected(orchard_server):
    answers = orchard_server.post("/predict/orchard", json=ROWS).json()["predictions"]
    return [answer | {"confidence": pytest.approx(answer["confidence"])} for answer in answers]


def as_sent(answers):
    return json.loads(json.dumps(answers.records()))


BATCHES = {
    "lists": ROWS,
    "tuples": tuple(map(tuple, ROWS)),
    "an object array": np.array(ROWS, object),
    "numpy scalars": [
        [np.int16(100), np.float32(0.5), Decimal(0), np.str_("red")],
        [np.float64("nan"), np.uint8(2), np.float16(2.25), pd.NA],
    ],
    "dicts with NaN": FRAME.to_dict("records"),
    "dicts with NA": [dict(row) for _, row in FRAME.convert_dtypes().iterrows()],
    "Series": [row for _, row in FRAME.iterrows()],
    "a dict of lists": FRAME.to_dict("list"),
    "a dict of Series": FRAME.set_axis([7, 3]).convert_dtypes().to_dict("series"),
    "a dict of arrays": {name: FRAME[name].to_numpy() for name in reversed(NAMES)},
    "a structured array": FRAME.to_records(index=False),
}


@pytest.mark.parametrize("rows", BATCHES.values(), ids=BATCHES)
def test_a_batch_in_any_shape(orchard, expected, rows):
    assert as_sent(orchard.predict(rows)) == expected


@pytest.mark.parametrize(
    "row", [ROWS[1], np.array(ROWS[1], object), FRAME.iloc[1], dict(FRAME.iloc[1]), pd.Series(ROWS[1])]
)
def test_one_row_need_not_be_in_a_list(orchard, expected, row):
    assert as_sent(orchard.predict(row)) == expected[1:]


def test_grids_and_generators():
    digit = paceptron.load("digit")
    for grid in DIGITS.images[3], DIGITS.images[3].tolist():
        assert digit.predict(grid).predictions == [3]
    for rows in DIGITS.images[:8], DIGITS.data[:8].astype(np.uint8), iter(DIGITS.data[:8]):
        assert digit.predict(rows).predictions == digit.predict(DIGITS.data[:8]).predictions


def test_a_masked_value_is_a_gap():
    rows = np.ma.masked_array(TUMORS.data[:2], np.arange(60).reshape(2, 30) == 31)
    with pytest.raises(InvalidInput, match="row 2, mean_texture"):
        paceptron.load("tumor").predict(rows)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (None, "got NoneType"),
        (np.array(1.0), "got ndarray"),
        ([], "got none"),
        ({}, "got none"),
        ({"a.b": [], "Meta": []}, "got none"),
        ({"a.b": [1, 2], "Meta": [1]}, "columns of one length"),
        (FRAME.to_dict(), "orient"),
        (pd.Series([1, 2, 3], ["a.b", "Meta", "Meta"]), "each name once"),
        ([1, "2", 3, "red"], "a_b: expected a number"),
        ([1, 10**400, 3, "red"], "a_b: expected a number"),
        ([1, np.inf, 3, "red"], "got inf"),
        ([1, 2j, 3, "red"], "the type complex"),
        ([1, np.datetime64("2024-03-17", "ns"), 3, "red"], "the type datetime64"),
        ([1, 2, 3, datetime.date(2024, 3, 17)], "the type date"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_earns_our_own_error(orchard, rows, words):
    with pytest.raises(InvalidInput, match=words):
        orchard.predict(rows)
