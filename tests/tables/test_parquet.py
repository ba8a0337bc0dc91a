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
from tests.tables.samples import read, refusal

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


def test_a_stored_index_is_the_id():
    assert read(pd.DataFrame({"a": 1, "b": 2, "c": 3}, ["x", "y"]).to_parquet()).ids == ["x", "y"]


def test_a_gap_names_its_cell():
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
    monkeypatch.delitem(sys.modules, "paceptron.tables.parquet.file", raising=False)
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
