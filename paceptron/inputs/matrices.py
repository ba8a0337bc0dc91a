"""Shortcuts to the matrix for rows that are nothing but numbers.

Each gives None for anything else, and the plain reader then answers it or says what is wrong.
"""

import re
import struct
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain, compress, starmap
from typing import Any

import numpy as np

from paceptron.arrays import Floats

HAS_SIMDJSON = find_spec("simdjson") is not None  # it has no wheels for the newest Pythons
# Below this, simdjson saves less than it costs to set up.
FEWEST_BYTES = 4096
# Each thread keeps a parser for texts up to this size, since fresh memory costs as much as the parsing.
KEPT_PARSER_BYTES = 2**20

_kept = threading.local()
_OPENS_LISTS = re.compile(rb'\s*(\{\s*"instances"\s*:\s*)?\[\s*\[').match


def matrix_of_lists(rows: Sequence[Any], width: int) -> Floats | None:
    """The matrix of JSON values that are each a list of `width` numbers."""
    try:
        # Unlike numpy, struct refuses text, null and a wrong length, and is faster too.
        packed = b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
    except (struct.error, TypeError):
        return None
    X = np.frombuffer(packed).reshape(-1, width)
    # It does take true and false, which can hide only where the matrix has a 1 or a 0.
    suspects = compress(rows, ((X == 0) | (X == 1)).any(axis=1).tolist()) if len(rows) > 4 else rows
    return None if bool in set(map(type, chain.from_iterable(suspects))) else X


def _parser(size: int) -> Any:
    """A simdjson parser for so many bytes. It is imported at need, so that it adds nothing to start-up."""
    import simdjson

    if size > KEPT_PARSER_BYTES:
        return simdjson.Parser()
    if not hasattr(_kept, "parser"):
        _kept.parser = simdjson.Parser()
    return _kept.parser


def matrix_of_json(text: bytes, width: int, most_rows: int) -> Floats | None:
    """The matrix of `[rows]` or `{"instances": [rows]}`, with no Python object made for a number."""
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
            if len(document) != 1:  # which counts a repeated key too
                return None
            rows = document["instances"]
        if len(rows) != row_count or set(map(len, rows)) != {width}:
            return None
        return np.frombuffer(rows.as_buffer(of_type="d")).reshape(row_count, width)
    except (ValueError, TypeError, RuntimeError):  # broken JSON; a value that is no number; deep nesting
        return None
