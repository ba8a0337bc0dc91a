"""A Parquet file as a typed table. The byte limit counts its pages unpacked, and its cells spelled out."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from paceptron.errors import TooLarge, Unreadable, Unsupported, quoted
from paceptron.limits import Limits
from paceptron.tables.grid import Source
from paceptron.tables.numbers import Numbers
from paceptron.tables.parquet.pages import pages
from paceptron.tables.table import check_row_count
from paceptron.tables.typed import Columns, TypedTable, typed_column

_DAMAGE = (pa.ArrowException, OSError, ValueError, LookupError, TypeError, ArithmeticError)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_MAX_PAGE, _MAX_BATCH_BYTES, _BUFFER = 2**28, 2**25, 2**16
_FOOTER_SHARE = 8  # a footer takes many times its size in memory
_BYTES_A_CELL, _BYTES_A_PAGE = 2, 512  # the least that each counts for, since each takes time


def parquet_table(source: Source, limits: Limits, decimal: str | None) -> TypedTable:
    with _opened(source) as file:
        file.seek(-8, io.SEEK_END)
        footer_size, signature = file.read(4), file.read(4)
        if signature != b"PAR1":
            raise ValueError("the file is cut short")
        _check_size(_FOOTER_SHARE * int.from_bytes(footer_size, "little"), limits)
        parquet = pq.ParquetFile(file)
        fields, metadata = parquet.schema_arrow, parquet.metadata
        for field in fields:
            if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
                raise Unsupported(
                    f"Expected one value in each cell, but the column {quoted(field.name)} holds lists or "
                    "records. Leave it out, or give each of its parts a column."
                )
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        row_count = sum(max(group.num_rows, 0) for group in groups)
        check_row_count(row_count, limits)
        _check_size(_BYTES_A_CELL * row_count * len(fields), limits)
        longest = _check_pages(file, groups, len(fields), limits)
        widths = [max(metadata.schema.column(index).length, 0) for index in range(len(fields))]
        _check_size(row_count * sum(widths), limits)

    # An index that pandas stored goes first and has no name, as in its CSV.
    order = sorted(range(len(fields)), key=lambda index: not _PANDAS_INDEX.fullmatch(fields[index].name))
    header = ["" if _PANDAS_INDEX.fullmatch(fields[index].name) else fields[index].name for index in order]
    # Read as a dictionary, a long text that many rows share takes its room only once.
    options = {"metadata": metadata, "read_dictionary": [i for i, size in enumerate(longest) if not size]}
    most_rows = max(1, _MAX_BATCH_BYTES // max(sum(longest) + sum(widths), 1))
    batches = partial(_batches, source, options, order, most_rows, limits)
    return TypedTable(header, len(header), row_count, batches, limits, decimal)


@contextmanager
def _opened(source: Source) -> Iterator[BinaryIO]:
    with source() as file:
        try:
            yield file
        except _DAMAGE:
            raise Unreadable(
                "The Parquet file is damaged. Write it again, or save the table as CSV."
            ) from None


def _check_size(unpacked: int, limits: Limits) -> None:
    if unpacked > limits.max_bytes:
        raise TooLarge(f"Unpacked, the Parquet file is over {limits.max_bytes:,} bytes. Send it in parts.")


def _check_pages(file: BinaryIO, groups: Sequence[Any], width: int, limits: Limits) -> list[int]:
    """For each column of text that is stored as differences, the most bytes that a value can have. Else 0."""
    longest, total = [0] * width, 0
    for group in groups:
        for index in range(width):
            chunk = group.column(index)
            start = chunk.data_page_offset
            if 0 < (chunk.dictionary_page_offset or 0) < start:
                start = chunk.dictionary_page_offset
            values = 0
            for page in pages(file, start, start + chunk.total_compressed_size) if group.num_rows else ():
                if page.size > _MAX_PAGE:
                    raise TooLarge(
                        f"The Parquet file has a page of over {_MAX_PAGE:,} bytes. Write it again."
                    )
                total += max(page.size, _BYTES_A_PAGE)
                _check_size(total, limits)
                values += page.values
                if page.has_deltas:
                    longest[index] = max(longest[index], page.size)
            if not values == chunk.num_values == group.num_rows:
                raise ValueError("the pages do not hold the rows that the footer claims")
    return longest


def _batches(
    source: Source, options: dict[str, Any], order: list[int], most_rows: int, limits: Limits, rows: int
) -> Iterator[Columns]:
    characters = 0
    with _opened(source) as file:
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False, **options)
        for batch in parquet.iter_batches(min(rows, most_rows), use_threads=False):
            batch.validate(full=True)
            columns = [_cells(batch.column(index)) for index in order]
            characters += sum(sum(map(len, cells)) for cells in columns if not isinstance(cells, Numbers))
            _check_size(characters, limits)
            yield columns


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
