"""Parquet: however it is written, however much it claims to hold, and however it is damaged."""

import io
import random
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paceptron.errors import PaceptronError, TooLarge, Unsupported
from tests.readers.samples import read, refusal

ROWS = {"id": [2**62, None, 5], "c": [3, 6, 9], "b": pa.array([2, 5, 8], pa.float32()), "a": [1.234, 4, 7]}
WAYS = [
    {"compression": "none"},
    {"compression": "zstd", "data_page_version": "2.0", "row_group_size": 2, "write_page_checksum": True},
    {"use_dictionary": False, "column_encoding": {"id": "DELTA_BINARY_PACKED", "a": "BYTE_STREAM_SPLIT"}},
]


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


@pytest.mark.parametrize("options", WAYS)
def test_values_and_ids_are_exact(options):
    rows = read(parquet(ROWS, **options))
    assert rows.X.tolist() == [[1.234, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert rows.ids == [str(2**62), None, "5"]


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.RangeIndex(101, 104, name="id"), ["101", "102", "103"]),
        (pd.RangeIndex(3, name="customer_id"), ["0", "1", "2"]),
        (pd.RangeIndex(9, 0, -3), ["9", "6", "3"]),
        (pd.RangeIndex(3), None),
    ],
)
def test_consecutive_ids_are_read_from_pandas_metadata(index, ids):
    assert read(pd.DataFrame({"a": 1, "b": 2, "c": 3}, index).to_parquet()).ids == ids


def test_consecutive_ids_follow_their_rows_and_are_dropped_once_they_no_longer_fit():
    frame = pd.DataFrame({"a": range(9000), "b": 2, "c": 3}, pd.RangeIndex(5, 9005, name="id"))
    rows = read(frame.to_parquet(row_group_size=700))
    assert list(map(int, rows.ids)) == (rows.X[:, 0] + 5).tolist()
    assert read(parquet(pa.Table.from_pandas(frame).slice(10))).ids is None


@pytest.mark.parametrize(
    "field",
    [
        b"\x05\xc8\x01\x02",  # field 100, a number
        b"\x08\xff\xff\x01\x03abc",  # the field that the format reserves for extensions
        b"\x0a\xc8\x01\x25\x02\x04",  # a set of two numbers
        b"\x0b\xc8\x01\x01\x85\x01k\x02",  # a map of one text to a number
    ],
)
def test_fields_that_a_writer_adds_to_the_footer_are_passed_over(field):
    plain = parquet(ROWS)
    size = int.from_bytes(plain[-8:-4], "little") + len(field)
    extended = plain[:-9] + field + b"\x00" + size.to_bytes(4, "little") + b"PAR1"
    assert pq.read_table(io.BytesIO(extended)).num_rows == 3
    assert read(extended).X.tolist() == read(plain).X.tolist()


def test_a_stored_index_is_the_id():
    assert read(pd.DataFrame({"a": 1, "b": 2, "c": 3}, ["x", "y"]).to_parquet()).ids == ["x", "y"]


def test_a_missing_value_names_its_cell():
    fault = refusal(parquet(ROWS | {"a": [1.5, None, 2]})).faults[0]
    assert (fault.row, fault.field) == (2, "a")


def numbers(rows):
    return dict.fromkeys("abc", np.zeros(rows))


LONG = "x" * 2**17
BOMBS = {
    "rows": lambda: parquet(numbers(10**5)),
    "cells": lambda: parquet(numbers(10**4) | {f"k{n}": np.zeros(10**4) for n in range(60)}),
    "a page": lambda: parquet(numbers(1) | {"id": [LONG * 16]}, compression="zstd"),
    "a shared text": lambda: parquet(
        numbers(10**4) | {"id": pa.DictionaryArray.from_arrays(np.zeros(10**4, "i4"), [LONG])},
        compression="zstd",
        store_schema=False,
    ),
    "texts as differences": lambda: parquet(
        numbers(100) | {"id": [LONG] * 100},
        compression="zstd",
        use_dictionary=False,
        column_encoding={"id": "DELTA_BYTE_ARRAY"},
    ),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_the_limits_count_what_is_unpacked(kind):
    content = BOMBS[kind]()
    assert len(content) < 2**16
    assert isinstance(refusal(content, max_bytes=2**20), TooLarge)


def test_a_column_of_lists_is_refused():
    refused = refusal(parquet(ROWS | {"tags": [[1], [], [2, 3]]}))
    assert (type(refused), "lists" in str(refused)) == (Unsupported, True)


def test_without_pyarrow_the_refusal_names_the_extra(monkeypatch):
    content = parquet(ROWS)
    monkeypatch.delitem(sys.modules, "paceptron.readers.parquet", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "paceptron[parquet]" in str(refusal(content))


def test_damage_gives_all_the_rows_or_our_error():
    rng, files, outcomes = random.Random(0), [parquet(ROWS, **options) for options in WAYS], Counter()
    for _ in range(500):
        content = bytearray(rng.choice(files))
        content[rng.randrange(4, len(content))] = rng.randrange(256)
        try:
            outcomes[len(read(bytes(content)).X)] += 1
        except PaceptronError:
            outcomes["refused"] += 1
    assert outcomes.keys() == {3, "refused"}
