"""Rows of nothing but numbers to a matrix, by simdjson."""

import re
import threading
from importlib.util import find_spec
from typing import Any

import numpy as np

from paceptron.arrays import Floats

is_bare = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", re.ASCII).fullmatch  # as JSON writes a number
HAS_SIMDJSON = find_spec("simdjson") is not None  # it has no wheels for the newest Pythons
# Below this, simdjson saves less than it costs to set up.
FEWEST_BYTES = 4096
# Each thread keeps a parser for texts up to this size, since fresh memory costs as much as the parsing.
KEPT_PARSER_BYTES = 2**20

_kept = threading.local()
_OPENS_LISTS = re.compile(rb'\s*(\{\s*"instances"\s*:\s*)?\[\s*\[').match


def _parser(size: int) -> Any:
    """A simdjson parser for so many bytes. It is imported at need, so that it adds nothing to start-up."""
    import simdjson

    if size > KEPT_PARSER_BYTES:
        return simdjson.Parser()
    if not hasattr(_kept, "parser"):
        _kept.parser = simdjson.Parser()
    return _kept.parser


def matrix_of_json(text: bytes, width: int, most_rows: int) -> Floats | None:
    """The matrix of `[rows]` or `{"instances": [rows]}`, with no Python object made for a number.

    This is a shortcut for rows of nothing but numbers. Anything else gives None, and is left to the plain reader.
    """
    opening = len(text) >= FEWEST_BYTES and _OPENS_LISTS(text)
    if not opening or not HAS_SIMDJSON:
        return None
    # as_buffer flattens any nesting, so the brackets must be the rows' own and the one around them.
    row_count = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("["))) - 1
    if row_count > most_rows:
        return None
    try:
        rows = document = _parser(len(text)).parse(text)
        if opening[1]:
            if len(document) != 1:  # simdjson counts a repeated key too
                return None
            rows = document["instances"]
        if len(rows) != row_count or set(map(len, rows)) != {width}:
            return None
        return np.frombuffer(rows.as_buffer(of_type="d")).reshape(row_count, width)
    except (ValueError, TypeError, RuntimeError):  # broken JSON; a value that is no number; deep nesting
        return None
