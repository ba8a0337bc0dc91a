"""Labelled cases by name and value, so that any version can read them, and not only the one that took them."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import orjson

from paceptron.errors import Fault, InvalidInput, TooLarge, quoted
from paceptron.model import cells
from paceptron.model.rows import Dataset, Value
from paceptron.model.schema import MAX_TEXT_LENGTH, Schema

MAX_ID_LENGTH = 200
# A long number, as a spreadsheet or a float leaves it. Many ids come out as the same one.
_ROUNDED_NUMBER = re.compile(r"-?\d[.,]\d+[eE]\+\d\d").fullmatch
# With MAX_TEXT_LENGTH, this keeps a case well inside what a table may hold in a cell and in a row.
MAX_CASE_BYTES = 500_000


class Stored(NamedTuple):
    """One case, without its id."""

    names: tuple[str, ...]
    record: bytes


class Context(NamedTuple):
    """What is known of a case beside its features and its label. These are columns of `paceptron_cases`."""

    time: str | None = None  # of its prediction: a date by ISO 8601, or a plain number
    subject: str | None = None  # its group
    version: str | None = None  # the one that answered it
    by_answer: int = 0  # 1 if the answer decided which rows got labels

    def over(self, old: "Context") -> "Context":
        """What to store when a case comes again. It keeps whatever this does not say."""
        version = self.version if self.time and self.time != old.time else old.version
        return Context(self.time or old.time, self.subject or old.subject, version, self.by_answer)


CONTEXT = ", ".join(Context._fields)


def moment_of(time: str | None) -> float | None:
    """The seconds since 1970 of a case's time. A plain number is taken for those only if it is of about our era."""
    if time is None:
        return None
    if cells.is_number(time):
        return float(time) if 1e9 <= float(time) < 4e9 else None
    return datetime.fromisoformat(time).timestamp()


@dataclass(frozen=True)
class Cases:
    """The cases of one request. A record is a JSON list: the label as text, then a value for each of `names`."""

    names: tuple[str, ...]
    ids: Sequence[str]
    records: Sequence[bytes]
    schema: Schema | None = None  # which knows how other versions may spell the names
    contexts: Sequence[Context] = ()
    # By place, the names of a case whose features were recorded by a version with other ones.
    other_names: Mapping[int, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset) -> "Cases":
        """A row that lacks its features has an empty record."""
        if data.ids is None:
            raise InvalidInput(
                "Expected a column named id, by which a case that comes again counts once.",
                advice="If it has another name, give that with {id}.",
            )
        if any(_id_faults(data.ids)):
            raise InvalidInput.of(_id_faults(data.ids))
        ids, nothing = list(map(str, data.ids)), [None] * len(data.ids)
        if data.id_is_guessed and (distinct := len(set(map(cells.case_id, ids)))) < len(ids):
            raise InvalidInput(
                f"{quoted(data.id_column)} was taken for the cases' ids, but it has only {distinct:,} values in "
                f"{len(ids):,} rows, so cases would replace each other. Give each case an id of its own.",
                advice="Call that column id, or name it with {id}.",
            )
        contexts = list(
            map(Context, data.time_texts or nothing, map(subject_of, data.group_texts or nothing))
        )
        return cls(data.schema.names, ids, list(_records(data)), data.schema, contexts)

    def each(self) -> Iterator[tuple[str, Stored, Context]]:
        for place, (case, record) in enumerate(zip(self.ids, self.records, strict=True)):
            stored = Stored(self.other_names.get(place, self.names), record)
            yield case, stored, self.contexts[place] if self.contexts else Context()

    def revised(self, new: Stored, old: Stored) -> tuple[Stored, bool]:
        """What to store when `new` comes under the id of `old`, and whether their features differ.

        Values that this request's version does not read are kept, unless the two are plainly different cases.
        """
        old_names, (_, *old_values) = old.names, orjson.loads(old.record)
        label, *values = orjson.loads(new.record)
        places = _places(new.names, old_names, self.schema if new.names == self.names else None)
        shared = [(old_values[at], values[place]) for at, place in enumerate(places) if place is not None]
        differing = sum(not _same(*pair) for pair in shared)
        if differing > max(1, len(shared) / 2):
            return new, True
        added = sorted(set(range(len(values))).difference(places))
        merged = [
            value if place is None or _same(value, values[place]) else values[place]
            for value, place in zip(old_values, places, strict=True)
        ]
        names = (*old_names, *(new.names[place] for place in added))
        return Stored(names, _packed([label, *merged, *(values[place] for place in added)])), differing > 0


@lru_cache(8)
def _places_by_name(names: tuple[str, ...]) -> dict[str, int]:
    return {name: place for place, name in enumerate(names)}


def _places(names: tuple[str, ...], old_names: tuple[str, ...], schema: Schema | None) -> list[int | None]:
    """For each of the old names, its place among the new ones."""
    exact = list(map(_places_by_name(names).get, old_names))
    if schema is None or None not in exact:
        return exact
    spelt = {place: column for column, place in schema.sole_positions(old_names).items()}
    return [spelt.get(at) if place is None else place for at, place in enumerate(exact)]


def _same(one: Value, other: Value) -> bool:
    """Whether two values are equal, though one version may hold as a category what another holds as a number."""
    if type(one) is type(other) or one is None or other is None:
        return one == other
    return cells.spelling_key(cells.as_text(one)) == cells.spelling_key(cells.as_text(other))


def spellings(case: str) -> list[str]:
    """The ids under which a case may be stored. Release 1.1 stored a whole number as it was written."""
    plain = cells.case_id(case)
    written = [f"{plain}.0", f"{plain}.00", f"{plain},0", f"{plain},00", f"{plain[:1]}e+{len(plain) - 1:02}"]
    return list(dict.fromkeys([case, plain, *(text for text in written if cells.case_id(text) == plain)]))


def is_id(text: str | None) -> bool:
    return text is not None and 0 < len(text.strip()) <= len(text) <= MAX_ID_LENGTH and "\0" not in text


def key_of(text: str) -> str:
    """An id or a group in one spelling, however it was written and whether it came in a table or in JSON."""
    return text if text.isalnum() and text.isascii() else cells.case_id(cells.canonical(text))


def subject_of(group: str | None) -> str | None:
    """A group as it is stored. One that could be no id is kept as a hash."""
    if not (group and (key := key_of(group))):
        return None
    return key if is_id(key) else hashlib.sha256(key.encode()).hexdigest()


def labelled(label: str, features: bytes) -> bytes:
    """A case's record, from a JSON list of its values."""
    return b"[" + orjson.dumps(label) + b"," + features[1:]


def _id_faults(ids: Sequence[str | None]) -> Iterator[Fault]:
    expected = f"expected an id of 1 to {MAX_ID_LENGTH} characters, not all spaces and none of them NUL"
    for row, text in enumerate(ids, 1):
        if not is_id(text):
            yield Fault(row, "id", expected)
        elif _ROUNDED_NUMBER(text or ""):
            yield Fault(
                row, "id", f"expected an id with all its digits, got {quoted(text)}; write it as text"
            )


def _records(data: Dataset) -> Iterator[bytes]:
    schema = data.schema
    for (row, column), text in data.unseen.items():
        _check_text(text, row, schema.names[column])
    for row, label in enumerate(data.labels):
        if "\0" in label:
            _check_text(label, row, "label")
        lacks_features = data.lacks_features is not None and data.lacks_features[row]
        record = b"" if lacks_features else _packed([label, *data.values(row)])
        if len(record) > MAX_CASE_BYTES:
            raise TooLarge(f"Row {row + 1} is over the limit of {MAX_CASE_BYTES:,} bytes for a case.")
        yield record


def _check_text(text: str, row: int, name: str) -> None:
    """Refuse a text that would keep the export from being read as a table."""
    if len(text) > MAX_TEXT_LENGTH:
        raise TooLarge(
            f"Row {row + 1}, {name}: the text is over the limit of {MAX_TEXT_LENGTH:,} characters."
        )
    if "\0" in text:
        raise InvalidInput.of([Fault(row + 1, name, "expected text with no NUL character")])


def _packed(record: list[Value]) -> bytes:
    """A record as JSON, with null for a missing value. The copy frees the spare memory in orjson's bytes."""
    return bytes(memoryview(orjson.dumps(record)))


def parsed(records: Sequence[bytes]) -> list[list[Value]]:
    rows: list[list[Value]] = orjson.loads(b"[" + b",".join(records) + b"]")
    return rows
