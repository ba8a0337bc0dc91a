"""Strict JSON: no key twice in an object, no infinity and no endless nesting. A bare NaN reads as null."""

import codecs
import json
from collections import Counter
from typing import Any

import orjson

from paceptron.errors import Fault, InvalidInput, TooLarge, Unreadable
from paceptron.limits import Limits

# A row opens at most this many lists and objects: a grid is a list of eight lists.
CONTAINERS_PER_ROW = 9
SPARE_CONTAINERS = 1000


def parse_json(text: bytes, limits: Limits, what: str = "the body") -> Any:
    """The value that UTF-8 `text` spells. `what` names the text in an error."""
    text = text.removeprefix(codecs.BOM_UTF8)
    most = CONTAINERS_PER_ROW * max(limits.max_rows, Limits.max_rows) + SPARE_CONTAINERS
    if len(text) > 2 * most and text.count(b"[") + text.count(b"{") > most:
        # Parsed, each two bytes of "[]" would take thirty times the memory.
        raise TooLarge(f"The JSON holds more than the limit of {limits.max_rows:,} rows. Send it in parts.")
    try:
        return _parsed(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"Expected JSON, but {what} is not: {error}.") from None
    except RecursionError:
        raise Unreadable("The JSON is nested too deeply. Send rows as flat lists or objects.") from None


def _parsed(text: bytes) -> Any:
    """orjson is quick and strict, but knows no NaN and lets a repeated key pass. Python's parser sees both."""
    if b"N" in text and b"NaN" in text:  # one byte is found many times faster than three
        orjson.loads(text.replace(b"NaN", b" 0 "))  # which refuses all else that Python's would let through
        return json.loads(text.decode(), object_pairs_hook=_object, parse_constant=_null)
    document = orjson.loads(text)
    # Each key has a colon, so where the counts agree no key was lost.
    if text.count(b":") != _fewest_keys(document):
        json.loads(text.decode(), object_pairs_hook=_check_keys, parse_float=_null, parse_int=_null)
    return document


def _null(_spelling: str) -> None:
    return None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidInput.of(
            [Fault(None, key[:60], "expected each key once in an object, got this one again")]
        )
    return members


def _check_keys(pairs: list[tuple[str, Any]]) -> None:
    _object(pairs)


def _fewest_keys(value: object) -> int:
    """How many keys a value has at least. For speed, a list is taken to be like its first item."""
    if isinstance(value, dict):
        return len(value) + sum([_fewest_keys(item) for item in value.values() if type(item) in (dict, list)])
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return 0
    if dict in map(type, value[0].values()):
        return sum(map(_fewest_keys, value))
    return sum(len(item) for item in value if isinstance(item, dict))
