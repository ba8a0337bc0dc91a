"""A Parquet file as a typed table. The byte limit counts its pages unpacked, and its cells spelled out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from paceptron.errors import InvalidInput, Unreadable
from paceptron.limits import Limits
from paceptron.tables.grid import Source
from paceptron.tables.numbers import Numbers
from paceptron.tables.parquet.sizes import Sizes, check_size, checked_sizes
from paceptron.tables.typed import Columns, TypedTable, typed_column

_DAMAGE = (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_MAX_BATCH_BYTES, _BUFFER = 2**25, 2**16


def parquet_table(source: Source, limits: Limits, decimal: str | None) -> TypedTable:
    with _opened(source) as file:
        sizes = checked_sizes(file, limits)
        parquet = pq.ParquetFile(file)
        names = parquet.schema_arrow.names
        ranges = _range_indexes(parquet.schema_arrow.metadata or {}, sizes.rows)
    if not names:
        raise InvalidInput("Expected at least one column of data, got none.")
    ranges = [(name, values) for name, values in ranges if name not in names]
    names += [name for name, _ in ranges]
    # An index that pandas stored with no name goes first, as in its CSV.
    order = sorted(range(len(names)), key=lambda index: not _PANDAS_INDEX.fullmatch(names[index]))
    header = ["" if _PANDAS_INDEX.fullmatch(names[index]) else names[index] for index in order]
    # Read as a dictionary, a long text that many rows share takes its room only once.
    as_dictionaries = [index for index, longest in enumerate(sizes.longest_deltas) if not longest]
    options = {"metadata": parquet.metadata, "read_dictionary": as_dictionaries}

    def batches(rows: int) -> Iterator[Columns]:
        start = 0
        for columns in _batches(source, options, sizes, limits, rows):
            end = start + len(columns[0])
            columns += [typed_column(values[start:end]) for _, values in ranges]
            yield [columns[index] for index in order]
            start = end

    return TypedTable(header, len(header), sizes.rows, batches, limits, decimal)


def _range_indexes(metadata: dict[bytes, bytes], rows: int) -> list[tuple[str, range]]:
    """pandas writes an index of evenly spaced numbers as a range in the metadata, with no column.

    Its default index is left out, and so is one that no longer fits because another tool has dropped rows.
    """
    for index in orjson.loads(metadata.get(b"pandas", b"{}")).get("index_columns", ()):
        if isinstance(index, dict) and index["kind"] == "range":
            values, name = range(index["start"], index["stop"], index["step"]), index["name"]
            if len(values) == rows and (name is not None or values != range(rows)):
                return [("__index_level_0__" if name is None else str(name), values)]
    return []


@contextmanager
def _opened(source: Source) -> Iterator[BinaryIO]:
    with source() as file:
        try:
            yield file
        except _DAMAGE:
            raise Unreadable(
                "The Parquet file is damaged. Write it again, or save the table as CSV."
            ) from None


def _batches(
    source: Source, options: dict[str, Any], sizes: Sizes, limits: Limits, rows: int
) -> Iterator[list[Sequence[str]]]:
    most_rows = max(1, _MAX_BATCH_BYTES // (sum(sizes.longest_deltas) + sizes.fixed_row_bytes + 1))
    characters = count = 0
    with _opened(source) as file:
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False, **options)
        for batch in parquet.iter_batches(min(rows, most_rows), use_threads=False):
            batch.validate(full=True)
            columns = list(map(_cells, batch.columns))
            characters += sum(sum(map(len, cells)) for cells in columns if not isinstance(cells, Numbers))
            check_size(characters, limits)
            count += batch.num_rows
            yield columns
        if count != sizes.rows:
            raise ValueError("the pages do not hold the rows that they claim")


def _cells(array: Any) -> Sequence[str]:
    """Only through buffers and lists: `to_numpy` would import pandas, where that is installed."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        places = array.indices.to_pylist()
        used = list(set(places) - {None})
        texts = dict(
            zip(used, typed_column([array.dictionary[place].as_py() for place in used]), strict=True)
        )
        return [texts.get(place, "") for place in places]
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not array.null_count):
        letter = "f" if pa.types.is_floating(kind) else "u" if pa.types.is_unsigned_integer(kind) else "i"
        values = np.frombuffer(array.buffers()[1], f"{letter}{kind.byte_width}", array.offset + len(array))
        values = values[array.offset :]
        return Numbers(np.where(array.is_null().to_pylist(), np.nan, values) if array.null_count else values)
    if pa.types.is_temporal(kind):
        array = array.cast(pa.string())
    return typed_column(array.to_pylist())
