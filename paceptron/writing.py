"""Answers as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from paceptron.model import Answers

Value = TypeVar("Value", bound=Hashable)

ANSWER_FIELDS = ("prediction", "confidence", "prediction_set", "warnings")

# Some spreadsheets look past spaces and control characters, and take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[-+=@\uff0d\uff0b\uff1d\uff20]")
# A signed number is no formula, and nor are signs with nothing to work on, such as the labels + and -, or their set.
_HARMLESS = re.compile(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?|[-+][-+/|]*", re.ASCII)
# A spreadsheet that splits at semicolons or tabs does not see our quotes, and starts a cell after each.
_INNER_START = re.compile(r'([;\t\n][\s\x00-\x1f"]*+)([-+=@\uff0d\uff0b\uff1d\uff20])?')
_NESTED = frozenset({"explanation", "probabilities", "digits"})


def to_csv(records: Iterable[dict[str, Any]], with_ids: bool) -> str:
    """One or more of `Answers.records()` under a header."""
    flat = map(flattened, records)
    first = next(flat)
    names = [field for field in first if field != "id"]
    if with_ids:
        names.insert(0, "id")
    return csv_lines(
        chain([names], ([record.get(name) for name in names] for record in chain([first], flat)))
    )


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return out.getvalue()


def answer_lines(answers: Answers, fields: Sequence[str], constants: Mapping[str, object]) -> str:
    """What `csv_lines` makes of those fields of the answers' flattened records, a column at a time.

    It is for answers to rows of a table, with no explanations.
    """
    warnings: list[tuple[str, ...]] = [()] * len(answers)
    for row, cautions in answers.warnings.items():
        warnings[row] = tuple(caution["code"] for caution in cautions)
    repeating: dict[str, Sequence[Any]] = {
        "prediction": answers.predictions,
        "prediction_set": answers.sets,
        "warnings": warnings,
    }
    numbers = {"confidence": answers.confidences}
    if answers.probabilities is not None:
        numbers |= zip(
            [f"probabilities.{label}" for label in answers.classes],
            answers.probabilities.T.tolist(),
            strict=True,
        )

    def column(field: str) -> Sequence[str]:
        if field in numbers:
            return list(map(repr, numbers[field]))
        if field == "id" and answers.ids:
            return [text if text and text.isalnum() else _written(text) for text in answers.ids]
        values = (repeating | answers.extras).get(field)
        return each_once(_written, values) if values else [_written(constants.get(field))] * len(answers)

    return "\n".join(map(",".join, zip(*map(column, fields), strict=True))) + "\n"


def each_once(write: Callable[[Value], str], values: Sequence[Value]) -> list[str]:
    """`map(write, values)`, for values that mostly repeat."""
    written = {value: write(value) for value in set(values)}
    return list(map(written.__getitem__, values))


def _written(value: Any) -> str:
    return csv_lines([[value, ""]])[:-2]  # A lone empty cell would be quoted.


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A record with columns like `probabilities.benign`. Of a picture's `digits`, only their `text` stays."""
    if _NESTED.isdisjoint(record):
        return record
    flat: dict[str, Any] = {}
    for field, value in (record | record.get("explanation", {})).items():
        if field in ("explanation", "digits"):
            continue
        if isinstance(value, dict):
            flat |= {f"{field}.{key}": part for key, part in value.items()}
        else:
            flat[field] = value
    return flat


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        value = "|".join([item["code"] if isinstance(item, dict) else str(item) for item in value])
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    if value.isalnum():
        return value
    if _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        value = "'" + value
    # Before Python 3.13, a lone carriage return may go unquoted and start a row.
    return _INNER_START.sub(_guarded, value.replace("\r\n", "\n").replace("\r", "\n"))


def _guarded(start: re.Match[str]) -> str:
    return f"{start[1]}'{start[2]}" if start[2] else start[0]
