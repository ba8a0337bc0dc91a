"""JSON in a file: one document in any of the forms, or JSON Lines with a row to a line."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from paceptron.errors import Fault, InvalidInput, TooLarge, Unreadable, Unsupported
from paceptron.limits import Limits, check_row_count
from paceptron.model.schema import Schema
from paceptron.readers.files import MAX_COLUMNS, MAX_EMPTY_ROWS, MAX_LINE, Source
from paceptron.readers.json import FORMS, JsonRows, listed_rows, parse_json, read_document, refuse_strays
from paceptron.readers.records import Records, described
from paceptron.readers.tables.table import TypedTable

# A document is parsed whole, into several times its size. JSON Lines are read as they are needed.
MAX_DOCUMENT_BYTES = 2**29

_VALUE = rb'(?:"(?:[^"\\\n]|\\.)*+"|-?[\d.][\d.eE+-]*+|null|true|false|NaN)'
_OPENS_OBJECT_OR_LISTS = re.compile(rb'\{\s*["}]|\[\s*[\[{]').match
# A table may start with a bracket too, as in `[0,10)`. So a list must fill its line, or go on past the head.
_WHOLE_LIST = rb"(?:%b\s*,\s*)*+(?:%b\s*)?\][ \t\r]*(?:\n|\Z)" % (_VALUE, _VALUE)
_CUT_LIST = rb'(?:%b\s*,\s*)++(?:".*|[\w.+-]*)\Z' % _VALUE
_OPENS_VALUES = re.compile(rb"\[\s*(?:%b|%b)" % (_WHOLE_LIST, _CUT_LIST)).match


def is_json(head: bytes) -> bool:
    """Whether a file's first bytes are those of JSON."""
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    return bool(_OPENS_OBJECT_OR_LISTS(head) or _OPENS_VALUES(head))


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number."""
    blanks = 0
    with source() as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), b""), 1):
            if len(line) > MAX_LINE:
                raise TooLarge(f"Line {number:,} is over the limit of {MAX_LINE:,} bytes for a row.")
            if not line.isspace():
                yield number, line
            elif (blanks := blanks + 1) > max(MAX_EMPTY_ROWS, number - blanks):
                raise TooLarge(f"Expected a row to a line, got over {MAX_EMPTY_ROWS:,} blank lines.")


def _row(number: int, line: bytes, limits: Limits) -> Any:
    return parse_json(line, limits, f"line {number:,}")


class JsonLines(Records):
    def __init__(self, source: Source, schema: Schema, limits: Limits) -> None:
        count = sum(1 for _ in islice(_lines(source), limits.max_rows + 1))
        check_row_count(count, limits)
        if not count:
            raise InvalidInput("Expected at least one row, got none.")
        super().__init__(range(count), schema)
        self._source, self._limits = source, limits

    def parts(self, most_rows: int) -> Iterator[Sequence[Any]]:
        rows, size = [], 0
        for number, line in _lines(self._source):
            rows.append(_row(number, line, self._limits))
            size += len(line)
            if len(rows) == most_rows or size > MAX_LINE:
                yield rows
                rows, size = [], 0
        if rows:
            yield rows


def _is_lone_row(value: object) -> bool:
    if isinstance(value, dict) and not any(isinstance(value.get(form), list | dict) for form in FORMS):
        value = list(value.values())
    return isinstance(value, list) and bool(value) and not any(isinstance(v, list | dict) for v in value)


def _has_lines(source: Source, limits: Limits) -> bool:
    """Whether the first line is a whole value, and is followed by more or is a row by itself."""
    try:
        first, *more = (line for _, line in islice(_lines(source), 2))
        value = parse_json(first, limits)
    except (TooLarge, Unreadable):
        return False
    return bool(more) or _is_lone_row(value)


def _document(source: Source, limits: Limits, what: str = "the file") -> JsonRows:
    with source() as file:
        text = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(text) > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"The JSON is over the limit of {MAX_DOCUMENT_BYTES:,} bytes. Write it as JSON Lines.")
    document = parse_json(text, limits, what)
    if isinstance(document, dict) and "cases" in document:
        refuse_strays(document, ("cases",))
        return replace(listed_rows(document["cases"], "cases"), are_cases=True)
    found = read_document(document)
    if isinstance(found, tuple):
        raise Unsupported("Expected rows, got a picture in JSON. Give the picture's own file.")
    return replace(found, is_batch=True)


def json_input(source: Source, schema: Schema, limits: Limits) -> Records:
    if _has_lines(source, limits):
        return JsonLines(source, schema, limits)
    return _document(source, limits).for_model(schema, limits)


def json_rows(source: Source, limits: Limits, is_body: bool = False) -> JsonRows:
    """All of a file's rows, as they came. A request's body is one document, and a file may have a row to a line."""
    if not is_body and _has_lines(source, limits):
        lines = islice(_lines(source), limits.max_rows + 1)
        found = listed_rows([_row(number, line, limits) for number, line in lines])
    else:
        found = _document(source, limits, "the body" if is_body else "the file")
    check_row_count(len(found.rows), limits)
    first = found.rows[0]
    found.are_cases |= isinstance(first, dict) and isinstance(first.get("features"), list | dict)
    return found


def json_table(found: JsonRows, limits: Limits, decimal: str | None) -> TypedTable:
    return TypedTable.of_values(json_columns(found, limits), limits, decimal)


def json_columns(found: JsonRows, limits: Limits) -> dict[str, list[Any]]:
    """The rows' values by column. Unnamed columns are 0, 1, 2 and so on."""
    first = found.rows[0]
    names = found.names or (tuple(map(str, range(len(first)))) if isinstance(first, list) else None)
    if names is not None and len(set(names)) < len(names):
        raise InvalidInput("Expected each name once in columns, got one of them again. Rename it.")
    columns: dict[str, list[Any]] = {}
    for at, row in enumerate(found.rows):
        for name, value in _members(row, names, at + 1):
            if isinstance(value, list | dict):
                raise InvalidInput.of(
                    [Fault(at + 1, name[:60], f"expected one value, got {described(value)}")]
                )
            if name not in columns:
                _check_size(len(found.rows), len(columns) + 1, limits)
                columns[name] = [None] * len(found.rows)
            columns[name][at] = value
    if found.ids and found.names:
        columns.setdefault("id", found.ids)
    return columns


def _members(row: object, names: tuple[str, ...] | None, number: int) -> Iterator[tuple[str, Any]]:
    if names is None and isinstance(row, dict):
        return iter(row.items())
    if names is not None and isinstance(row, list) and len(row) == len(names):
        return zip(names, row, strict=True)
    expected = "an object of values by name" if names is None else f"a list of {len(names)} values"
    came = f"a list of {len(row)}" if isinstance(row, list) else described(row)
    raise InvalidInput.of([Fault(number, None, f"expected {expected}, got {came}")])


def _check_size(rows: int, columns: int, limits: Limits) -> None:
    """Refuse a table with too many cells. Rows that each have keys of their own make one far larger than the file."""
    most_cells = min(limits.max_bytes, MAX_DOCUMENT_BYTES) // 2
    if columns > MAX_COLUMNS or rows * columns > most_cells:
        raise TooLarge(f"The rows make a table of over {MAX_COLUMNS:,} columns or {most_cells:,} cells.")
